#pragma once

#include <array>
#include <bandit_pca/core/arguments.hpp>
#include <bit>
#include <cstdint>
#include <deque>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace bandit_pca::detail {

/// Turns fields into 32-bit words, or words back into fields.
///
/// A class lists its state once, for both directions, with what must hold of it for the class to be
/// safe to use:
///
///     friend class detail::Archive;
///     void fields(detail::Archive& archive) {
///       archive(values_, cursor_);
///       archive.require(cursor_ >= 0 && cursor_ < values_.size());
///     }
///
/// Loading overwrites a newly built object of the saved dimensions. So an Eigen field must have the
/// shape that it has there, and workspaces need not be listed. Every real must be finite.
class Archive {
 public:
  /// A deque grows without copying and without allocating ahead of what it holds.
  using Words = std::deque<std::uint32_t>;

  /// An archive to save into.
  Archive() = default;
  /// An archive to load from.
  explicit Archive(Words words) : words_(std::move(words)), loading_(true) {}

  template <class... Fields>
  void operator()(Fields&... fields) {
    (visit(fields), ...);
  }

  /// Visits the first `used` columns of a matrix with room to spare, widening it if need be.
  template <AnyScalar Scalar>
  void columns(Matrix<Scalar>& matrix, Index& used) {
    visit(used);
    require(used >= 0 && (!loading_ || std::cmp_less_equal(used, words_.size() / matrix.rows())));
    if (used > matrix.cols()) matrix.setZero(matrix.rows(), used);
    for (Index k = 0; k < matrix.rows() * used; ++k) visit(matrix(k));
  }

  /// Refuses to load a state of which `holds` is false.
  void require(bool holds) const {
    if (loading_ && !holds) fail<std::runtime_error>("load: the saved state is inconsistent");
  }

  [[nodiscard]] bool loading() const { return loading_; }
  [[nodiscard]] const Words& words() const { return words_; }

 private:
  template <class Bits>
  requires std::same_as<Bits, std::uint32_t> || std::same_as<Bits, std::uint64_t>
  void transfer(Bits& bits) {
    Bits loaded = 0;
    for (unsigned shift = 0; shift < 8 * sizeof(Bits); shift += 32) {
      if (loading_) {
        require(!words_.empty());
        loaded |= Bits{words_.front()} << shift;
        words_.pop_front();
      } else {
        words_.push_back(static_cast<std::uint32_t>(bits >> shift));
      }
    }
    if (loading_) bits = loaded;
  }

  /// Saving must not write to a field: the learner is const, and others may be reading it.
  template <std::copyable T>
  void assign(T& field, T value) const {
    if (loading_) field = value;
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
    require(rows == field.rows() && columns == field.cols());
    for (Index k = 0; k < field.size(); ++k) visit(field(k));
  }

  template <std::default_initializable T>
  void visit(std::optional<T>& field) {
    bool present = field.has_value();
    visit(present);
    if (loading_) field = present ? std::optional<T>(std::in_place) : std::nullopt;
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
    if (loading_) field.clear();
    for (std::size_t k = 0; k < size; ++k) visit(loading_ ? field.emplace_back() : field[k]);
  }

  template <class T>
  requires(std::is_class_v<T> && !ComplexScalar<T> && !PlainObject<T>) void visit(T& field) {
    field.fields(*this);
  }

  Words words_;
  bool loading_ = false;
};

/// Whether a loaded count of rounds can go on counting.
inline bool is_count(std::int64_t count) { return count >= 0 && count < (std::int64_t{1} << 62); }

}  // namespace bandit_pca::detail
