#pragma once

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

/// What stands before the fields.
struct Header {
  static constexpr std::uint64_t our_magic = 0x0A0D'4143'5042'1A89;  // "\x89\x1a" "BPCA\r\n"
  static constexpr std::uint64_t our_version = 2;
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

/// What opens the fields from format 2 on. The learned section follows, then the working one.
struct Contents {
  static constexpr std::size_t words = 6;

  Versions versions;
  std::uint64_t working_words = 0;

  void fields(Archive& archive) { archive(versions.learned, versions.working, working_words); }
};

/// A state whose checksum has vouched for it.
struct State {
  Header header;
  Versions versions;
  ByteReader learned;
  ByteReader working;
};

/// Reads exactly one state, of a learner of this `type` whose learned version is at most `newest`.
inline State read_state(std::istream& in, std::string_view type, std::uint64_t newest) {
  ByteReader head(in, Header::words);
  const auto header = Archive(head).read<Header>();
  if (header.magic != Header::our_magic) {
    fail<std::runtime_error>("load: not a saved learner (is the stream binary?)");
  }
  if (header.version < 1 || header.version > Header::our_version) {
    fail<std::runtime_error>("load: the format version must be 1 to ", Header::our_version,
                             ", but is ", header.version, " (is the state from a newer release?)");
  }
  if (header.type() != type) {
    fail<std::runtime_error>("load: expected a ", type, ", but found a ", header.type());
  }
  const std::uint64_t opening_words = header.version == 1 ? 0 : Contents::words;
  ByteReader opening(in, opening_words, head.sum());
  Archive archive(opening);
  const auto [versions, working_words] = opening_words > 0 ? archive.read<Contents>() : Contents{};
  archive.require(header.field_words >= opening_words &&
                  header.field_words - opening_words >= working_words && versions.learned >= 1);
  ByteReader learned(in, header.field_words - opening_words - working_words, opening.sum());
  ByteReader working(in, working_words, learned.sum());
  if (ByteReader tail(in, 2); Archive(tail).read<std::uint64_t>() != working.sum()) {
    fail<std::runtime_error>("load: the checksum does not match; the state is corrupt");
  }
  if (versions.learned > newest) {
    fail<std::runtime_error>("load: this ", type, " was saved by a newer release: its version is ",
                             versions.learned, ", and this release reads up to ", newest);
  }
  return {header, versions, std::move(learned), std::move(working)};
}

/// Gives the learner `L` its `save` and `load`. `L` befriends this class and `Archive`, and has:
///
///     static constexpr std::string_view saved_name;
///     static constexpr Versions saved_versions;
///     Shape shape() const;
///     static std::int64_t least_saved(Shape);  // the fewest numbers that its learned section
///     holds static L blank(Shape);  // for 1 <= rank <= dimension; allocates O(least_saved) void
///     fields(Archive&);
template <class L>
class Saveable {
 public:
  /// Writes the whole state, pending probes included. Open files with `std::ios::binary`.
  void save(std::ostream& out) const {
    // An archive that is not loading only reads.
    auto& learner = const_cast<L&>(static_cast<const L&>(*this));
    constexpr Versions versions = L::saved_versions;
    // One pass counts the bytes, and one writes each section, so that nothing is buffered.
    const auto pass = [&](ByteWriter* learned, ByteWriter* working) {
      Archive archive({.writer = learned}, {.writer = working}, versions.learned);
      archive(learner);
      return Words{archive.size() / 4, archive.working_size() / 4};
    };
    const Words words = pass(nullptr, nullptr);
    Header header{.shape = learner.shape(),
                  .field_words = Contents::words + words.learned + words.working};
    header.set_type(type());
    Contents contents{versions, words.working};
    ByteWriter writer(out);
    Archive envelope(writer);
    envelope(header, contents);
    pass(&writer, nullptr);
    if (words.working > 0) pass(nullptr, &writer);
    std::uint64_t sum = writer.flush();
    envelope(sum);
    writer.flush();
    if (!out.flush()) fail<std::runtime_error>("save: the stream could not be written");
  }

  /// Reads one state and leaves the stream just after it. Within a release, the run continues bit
  /// for bit.
  [[nodiscard]] static L load(std::istream& in) {
    State state = read_state(in, type(), L::saved_versions.learned);
    const Shape shape = state.header.shape;
    const bool rebuilding = state.versions.working != L::saved_versions.working;
    ByteReader& working = state.header.version == 1 ? state.learned : state.working;
    Archive body({.reader = &state.learned}, {.reader = &working}, state.versions.learned,
                 rebuilding);
    body.require(shape.rank >= 1 && shape.rank <= shape.dimension &&
                 shape.dimension <= max_dimension);
    body.require(body.could_hold(L::least_saved(shape)));
    L learner = L::blank(shape);
    body(learner);
    body.require(state.learned.left() == 0 && (rebuilding || working.left() == 0));
    body.require(learner.shape().rank == shape.rank);
    // What is derived from forged fields may overflow.
    if (rebuilding || state.versions.learned < L::saved_versions.learned)
      Archive::check(learner, L::saved_versions.learned);
    return learner;
  }

 private:
  struct Words {
    std::uint64_t learned;
    std::uint64_t working;
  };

  static std::string type() {
    const std::string real = std::same_as<RealOf<typename L::Scalar>, float> ? "float" : "double";
    const bool complex = ComplexScalar<typename L::Scalar>;
    return std::string(L::saved_name) + '<' + (complex ? "complex<" + real + '>' : real) + '>';
  }
};

}  // namespace bandit_pca::detail
