#pragma once

#include <array>
#include <bandit_pca/core/arguments.hpp>
#include <bandit_pca/core/bytes.hpp>
#include <bit>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace bandit_pca::detail {

/// The layouts of a learner's two sections. Raise `learned` when its fields change, with a
/// migration from every released one. Raise `working` when the fields inside `Archive::working`
/// change. The states of format 1 have both at 1.
struct Versions {
  std::uint64_t learned = 1;
  std::uint64_t working = 1;
};

/// Turns fields into bytes, or bytes back into fields.
///
/// A class lists its state once, for both directions, with what must hold of it for the class to be
/// safe to use:
///
///     friend class detail::Archive;
///     void fields(detail::Archive& archive) {
///       archive(values_, cursor_);
///       archive.require(cursor_ >= 0 && cursor_ < values_.size());
///       archive.working([&] { archive(sum_); });
///       if (archive.rebuilding()) sum_ = values_.sum();
///     }
///
/// Loading overwrites a newly built object of the saved dimensions. So an Eigen field must have the
/// shape that it has there, and workspaces need not be listed. Every real must be finite.
class Archive {
 public:
  /// Where the bytes of a section go to or come from. With neither, they are only counted.
  struct Section {
    ByteWriter* writer = nullptr;
    ByteReader* reader = nullptr;
    std::size_t size = 0;
  };

  Archive() = default;
  explicit Archive(ByteWriter& writer) : section_{.writer = &writer} {}
  explicit Archive(ByteReader& reader) : section_{.reader = &reader} {}
  Archive(Section learned, Section working, std::uint64_t version, bool rebuilding = false)
      : section_(learned), working_(working), version_(version), rebuilding_(rebuilding) {}

  /// Refuses an `object` that could be saved at this learned `version`, but not loaded again.
  template <class T>
  static void check(T& object, std::uint64_t version) {
    Archive archive({}, {}, version);
    archive.checking_ = true;
    archive(object);
  }

  template <class... Fields>
  void operator()(Fields&... fields) {
    (visit(fields), ...);
  }

  /// The fields that `block` visits are working state: caches and monitors, in a section of their
  /// own. The block is skipped if that section is another release's. Format 1 has no such section,
  /// so there the block always runs, and reads its fields in line.
  template <std::invocable Block>
  void working(Block block) {
    if (in_working_ || (loading() && working_.reader == section_.reader)) return block();
    if (rebuilding_) return;
    std::swap(section_, working_);
    in_working_ = true;
    block();
    in_working_ = false;
    std::swap(section_, working_);
  }

  /// Whether the working state being loaded is another release's, and so must be made anew.
  [[nodiscard]] bool rebuilding() const { return rebuilding_; }

  /// The learned version of the fields being visited. It is this release's unless loading.
  [[nodiscard]] std::uint64_t version() const { return version_; }

  /// For migrations: loads a field that no member holds. Its Eigen objects take any saved shape.
  template <std::default_initializable T>
  [[nodiscard]] T read() {
    T value{};
    const bool before = std::exchange(any_shape_, true);
    visit(value);
    any_shape_ = before;
    return value;
  }

  /// For migrations: passes over one field of each type.
  template <std::default_initializable... Ts>
  void drop() {
    ((void)read<Ts>(), ...);
  }

  /// For migrations: passes over what `range` saved.
  template <std::default_initializable T>
  void drop_range(std::int64_t count) {
    for (std::int64_t k = 0; k < count; ++k) drop<T>();
  }

  /// Visits the first `used` columns of a matrix with room to spare, widening it if need be.
  template <AnyScalar Scalar>
  void columns(Matrix<Scalar>& matrix, Index& used) {
    visit(used);
    require(used >= 0 && could_hold(used, matrix.rows()));
    if (used > matrix.cols()) matrix.setZero(matrix.rows(), used);
    range(matrix.data(), matrix.rows() * used);
  }

  /// Visits `count` adjacent entries, such as the part of a vector or of a column that is in use.
  template <std::regular T>
  void range(T* values, Index count) {
    if constexpr (AnyScalar<T> && std::endian::native == std::endian::little) {
      if (count > 0) transfer(values, count * sizeof(T));
      if (strict()) require(all_finite(count, values));
    } else if (std::integral<T> && section_.writer == nullptr && !loading()) {
      section_.size += count * sizeof(std::uint64_t);
    } else {
      for (Index k = 0; k < count; ++k) visit(values[k]);
    }
  }

  /// Visits an enumeration whose values run from 0 to `last`.
  template <class Enum>
  requires std::is_enum_v<Enum>
  void choice(Enum& field, Enum last) {
    auto value = static_cast<int>(field);
    visit(value);
    require(value >= 0 && value <= static_cast<int>(last));
    assign(field, static_cast<Enum>(value));
  }

  /// Refuses to load a state of which `holds` is false.
  void require(bool holds) const {
    if (strict() && !holds) fail<std::runtime_error>("load: the saved state is inconsistent");
  }

  [[nodiscard]] bool loading() const { return section_.reader != nullptr; }

  /// The bytes visited so far, outside and inside `working`.
  [[nodiscard]] std::size_t size() const { return section_.size; }
  [[nodiscard]] std::size_t working_size() const { return working_.size; }

  /// Whether what is left to load has room for so many columns of numbers.
  [[nodiscard]] bool could_hold(std::int64_t columns, Index rows = 1) const {
    return !loading() || std::cmp_less_equal(columns, section_.reader->left() / 4 / rows);
  }

 private:
  [[nodiscard]] bool strict() const { return loading() || checking_; }

  void transfer(void* bytes, std::size_t size) {
    section_.size += size;
    if (section_.writer != nullptr) section_.writer->put(static_cast<const char*>(bytes), size);
    if (loading()) {
      require(size <= section_.reader->left());
      section_.reader->take(static_cast<char*>(bytes), size);
    }
  }

  template <std::unsigned_integral Bits>
  [[gnu::flatten]] void transfer(Bits& bits) {
    bits = little_endian(bits);
    transfer(&bits, sizeof bits);
    bits = little_endian(bits);
  }

  /// Saving must not write to a field: the learner is const, and others may be reading it.
  template <std::copyable T>
  void assign(T& field, T value) const {
    if (loading()) field = value;
  }

  template <std::integral T>
  void visit(T& field) {
    auto bits = static_cast<std::uint64_t>(field);
    transfer(bits);
    require(static_cast<std::uint64_t>(static_cast<T>(bits)) == bits);
    assign(field, static_cast<T>(bits));
  }

  template <RealScalar T>
  void visit(T& field) {
    auto bits =
        std::bit_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>(field);
    transfer(bits);
    require(is_finite(std::bit_cast<T>(bits)));
    assign(field, std::bit_cast<T>(bits));
  }

  template <ComplexScalar T>
  void visit(T& field) {
    auto real = field.real();
    auto imaginary = field.imag();
    (*this)(real, imaginary);
    assign(field, T(real, imaginary));
  }

  template <PlainObject T>
  void visit(T& field) {
    Index rows = field.rows();
    Index columns = field.cols();
    (*this)(rows, columns);
    if (any_shape_) {
      require(T::RowsAtCompileTime == Eigen::Dynamic ? rows >= 0 : rows == field.rows());
      require(T::ColsAtCompileTime == Eigen::Dynamic ? columns >= 0 : columns == field.cols());
      require(rows == 0 || could_hold(columns, rows));
      field.resize(rows, columns);
    }
    require(rows == field.rows() && columns == field.cols());
    range(field.data(), field.size());
  }

  template <std::default_initializable T>
  void visit(std::optional<T>& field) {
    bool present = field.has_value();
    visit(present);
    if (loading()) field = present ? std::optional<T>(std::in_place) : std::nullopt;
    if (field) visit(*field);
  }

  template <class T, std::size_t Size>
  void visit(std::array<T, Size>& field) {
    for (T& entry : field) visit(entry);
  }

  template <std::default_initializable T>
  void visit(std::vector<T>& field) {
    std::size_t size = field.size();
    visit(size);
    if (loading()) field.clear();
    for (std::size_t k = 0; k < size; ++k) visit(loading() ? field.emplace_back() : field[k]);
  }

  template <class T>
  requires(std::is_class_v<T> && !ComplexScalar<T> && !PlainObject<T>) void visit(T& field) {
    field.fields(*this);
  }

  Section section_;
  Section working_;
  std::uint64_t version_ = 1;
  bool rebuilding_ = false;
  bool in_working_ = false;
  bool checking_ = false;
  bool any_shape_ = false;
};

/// Whether a loaded count of rounds can go on counting.
inline bool is_count(std::int64_t count) { return count >= 0 && count < (std::int64_t{1} << 62); }

}  // namespace bandit_pca::detail
