#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/core/archive.hpp>
#include <cstdint>
#include <istream>
#include <ostream>
#include <string>
#include <string_view>

/// The envelope around a learner's fields. docs/saved-state.md gives the format.
namespace bandit_pca::detail {

/// The sizes that a learner is built with: d, and k or m where it has one.
struct Shape {
  Index dimension = 1;
  Index rank = 1;
};

/// FNV-1a over words. Each step is a bijection, so a change to any one word always shows.
inline std::uint64_t checksum(const Archive::Words& words,
                              std::uint64_t hash = 0xCBF29CE484222325) {
  for (const std::uint32_t word : words) hash = (hash ^ word) * 0x100000001B3;
  return hash;
}

inline constexpr std::size_t words_a_block = 1024;

inline void write_words(std::ostream& out, const Archive::Words& words) {
  std::array<char, 4 * words_a_block> block{};
  for (auto word = words.begin(); word != words.end();) {
    std::size_t size = 0;
    for (; word != words.end() && size < block.size(); ++word) {
      for (const unsigned shift : {0U, 8U, 16U, 24U})
        block[size++] = static_cast<char>(*word >> shift);
    }
    out.write(block.data(), static_cast<std::streamsize>(size));
  }
}

/// Reads block by block, so that a false `count` allocates no more than the stream holds.
inline Archive::Words read_words(std::istream& in, std::uint64_t count) {
  Archive::Words words;
  std::array<char, 4 * words_a_block> block{};
  while (words.size() < count) {
    const std::size_t size = 4 * (std::min<std::uint64_t>)(count - words.size(), words_a_block);
    if (!in.read(block.data(), static_cast<std::streamsize>(size))) {
      fail<std::runtime_error>("load: the stream is unreadable, or ends before the state does");
    }
    for (std::size_t k = 0; k < size;) {
      std::uint32_t word = 0;
      for (const unsigned shift : {0U, 8U, 16U, 24U}) {
        word |= std::uint32_t{static_cast<unsigned char>(block[k++])} << shift;
      }
      words.push_back(word);
    }
  }
  return words;
}

/// What stands before the fields.
struct Header {
  static constexpr std::uint64_t our_magic = 0x0A0D'4143'5042'1A89;  // "\x89\x1a" "BPCA\r\n"
  static constexpr std::uint64_t our_version = 1;
  static constexpr std::size_t words = 22;

  std::uint64_t magic = our_magic;
  std::uint64_t version = our_version;
  /// The learner and its scalar type in ASCII, padded with zeros.
  std::array<std::uint64_t, 6> name{};
  Shape shape;
  std::uint64_t field_words = 0;

  void set_type(std::string_view type) {
    for (std::size_t k = 0; k < type.size(); ++k) {
      name.at(k / 8) |= std::uint64_t{static_cast<unsigned char>(type[k])} << (8 * (k % 8));
    }
  }

  [[nodiscard]] std::string type() const {
    std::string text;
    for (std::size_t k = 0; k < 8 * name.size(); ++k) {
      const auto letter = static_cast<char>(name[k / 8] >> (8 * (k % 8)));
      if (letter != 0) text += letter >= ' ' && letter <= '~' ? letter : '?';
    }
    return text;
  }

  void fields(Archive& archive) {
    archive(magic, version, name, shape.dimension, shape.rank, field_words);
  }
};

inline void write_state(std::ostream& out, std::string_view type, Shape shape,
                        const Archive& body) {
  Header header;
  header.set_type(type);
  header.shape = shape;
  header.field_words = body.words().size();
  Archive head;
  head(header);
  std::uint64_t sum = checksum(body.words(), checksum(head.words()));
  Archive tail;
  tail(sum);
  write_words(out, head.words());
  write_words(out, body.words());
  write_words(out, tail.words());
  if (!out.flush()) fail<std::runtime_error>("save: the stream could not be written");
}

/// Reads exactly one state, and returns its fields once the checksum has vouched for them.
inline std::pair<Shape, Archive> read_state(std::istream& in, std::string_view type) {
  Archive head(read_words(in, Header::words));
  const std::uint64_t head_sum = checksum(head.words());
  Header header;
  head(header);
  if (header.magic != Header::our_magic) {
    fail<std::runtime_error>("load: not a saved learner (is the stream binary?)");
  }
  if (header.version != Header::our_version) {
    fail<std::runtime_error>("load: the format version must be ", Header::our_version, ", but is ",
                             header.version);
  }
  if (header.type() != type) {
    fail<std::runtime_error>("load: expected a ", type, ", but found a ", header.type());
  }
  Archive body(read_words(in, header.field_words));
  std::uint64_t sum = 0;
  Archive(read_words(in, 2))(sum);
  if (sum != checksum(body.words(), head_sum)) {
    fail<std::runtime_error>("load: the checksum does not match; the state is corrupt");
  }
  return {header.shape, std::move(body)};
}

/// Gives the learner `L` its `save` and `load`. `L` befriends this class and `Archive`, and has:
///
///     static constexpr std::string_view saved_name;
///     Shape shape() const;
///     static Index least_saved(Shape);  // how many numbers such a state holds at the least
///     static L blank(Shape);            // for 1 <= rank <= dimension; allocates O(least_saved)
///     void fields(Archive&);
template <class L>
class Saveable {
 public:
  /// Writes the whole state, pending probes included. Open files with `std::ios::binary`.
  void save(std::ostream& out) const {
    const auto& learner = static_cast<const L&>(*this);
    Archive body;
    body(const_cast<L&>(learner));  // An archive that is saving only reads.
    write_state(out, type(), learner.shape(), body);
  }

  /// Reads one state and leaves the stream just after it. The run continues bit for bit.
  [[nodiscard]] static L load(std::istream& in) {
    auto [shape, body] = read_state(in, type());
    body.require(shape.rank >= 1 && shape.rank <= shape.dimension &&
                 shape.dimension <= max_dimension);
    body.require(std::cmp_less_equal(L::least_saved(shape), body.words().size()));
    L learner = L::blank(shape);
    body(learner);
    body.require(body.words().empty() && learner.shape().rank == shape.rank);
    return learner;
  }

 private:
  static std::string type() {
    const std::string real = std::same_as<RealOf<typename L::Scalar>, float> ? "float" : "double";
    const bool complex = ComplexScalar<typename L::Scalar>;
    return std::string(L::saved_name) + '<' + (complex ? "complex<" + real + '>' : real) + '>';
  }
};

}  // namespace bandit_pca::detail
