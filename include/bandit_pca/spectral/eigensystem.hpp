#pragma once

#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/core/arguments.hpp>
#include <bandit_pca/core/loops.hpp>
#include <bandit_pca/kernels/add_scaled.hpp>
#include <bandit_pca/kernels/column_kernels.hpp>
#include <bandit_pca/spectral/compose.hpp>
#include <bandit_pca/spectral/pair_rotation.hpp>
#include <cmath>

namespace bandit_pca {

/// A Hermitian matrix kept as U·diag(values)·U*, with the eigenvalues in no order.
///
/// Adding a `PairTerm` touches one 2×2 block in the eigenbasis, so it costs one rotation of two
/// columns: O(d), with no allocation. The eigenvalues are doubles whatever `Scalar` is.
template <AnyScalar Scalar = double>
class Eigensystem {
 public:
  using Real = RealOf<Scalar>;

  /// `value` times the identity.
  explicit Eigensystem(Index dimension, double value = 0)
      : values_(detail::filled(detail::require_dense_dimension(dimension),
                               detail::require_finite("value", value))),
        vectors_(dimension, dimension) {
    std::fill_n(detail::parts(vectors_.data()), reals() * dimension, Real{0});
    for (Index k = 0; k < dimension; ++k) vectors_(k, k) = 1;
  }

  [[nodiscard]] Index dimension() const { return values_.size(); }
  [[nodiscard]] const Vector<double>& values() const { return values_; }
  [[nodiscard]] const Matrix<Scalar>& vectors() const { return vectors_; }

  /// For updates made elsewhere, which must keep the sizes, and the vectors orthonormal.
  Vector<double>& values() { return values_; }
  Matrix<Scalar>& vectors() { return vectors_; }

  /// Column k of `vectors()`, by value.
  [[nodiscard]] Vector<Scalar> vector(Index k) const {
    detail::require_count("k", k, 0, dimension() - 1);
    Vector<Scalar> result(dimension());
    std::copy_n(&vectors_(0, k), dimension(), result.data());
    return result;
  }

  /// U·diag(weights)·U*, in O(d³).
  [[nodiscard]] Matrix<Scalar> compose(const Vector<double>& weights) const {
    detail::require_count("the size of weights", weights.size(), dimension(), dimension());
    return detail::compose(vectors_, weights);
  }

  [[nodiscard]] Matrix<Scalar> matrix() const { return compose(values_); }

  /// Sets `out` to a·uᵢ + b·v, or to uᵢ if i = j.
  void combine(const Pair& pair, double a, double b, Vector<Scalar>& out) const {
    require_valid(pair);
    out.resize(dimension());
    const auto second = static_cast<Real>(pair.phase.sign() * b);
    if (pair.i == pair.j) {
      std::copy_n(&vectors_(0, pair.i), dimension(), out.data());
    } else if (ComplexScalar<Scalar> && pair.phase.imaginary()) {
      detail::combine<true, Real>(reals(), a, column(pair.i), second, column(pair.j),
                                  detail::parts(out.data()));
    } else {
      detail::combine<false, Real>(reals(), a, column(pair.i), second, column(pair.j),
                                   detail::parts(out.data()));
    }
  }

  /// Adds `term`, and returns the rotation that this took. Columns keep their phase:
  /// uᵢ ← cos·uᵢ − s·sin·uⱼ and uⱼ ← cos·uⱼ + s̄·sin·uᵢ.
  PairRotation add(const PairTerm& term) {
    return add(term, [](const PairRotation&) {});
  }

  /// The same, calling `meanwhile` once the eigenvalues are new and before the vectors are. Scalar
  /// work that the next round waits for belongs there: the pass over memory then hides its latency.
  /// `Small` is that of `PairRotation::of`.
  template <int Small = 64, std::invocable<const PairRotation&> Work>
  EIGEN_ALWAYS_INLINE PairRotation add(const PairTerm& term, Work meanwhile) {
    const auto [pair, entry] = term;
    require_valid(pair);
    detail::require_size("the term's entry", entry, largest_entry);
    PairRotation rotation;
    if (pair.i == pair.j) {
      values_[pair.i] += entry;
    } else {
      rotation = PairRotation::of<Small>(values_[pair.i], values_[pair.j], entry);
      values_[pair.i] -= rotation.shift;
      values_[pair.j] += rotation.shift;
    }
    meanwhile(rotation);
    if (rotation.sin != 0) rotate(pair, rotation);
    return rotation;
  }

  /// Turns the two columns of a valid `pair` as `add` does, and leaves the eigenvalues.
  void rotate(const Pair& pair, const PairRotation& rotation) {
    const double sin = pair.phase.sign() * rotation.sin;
    if (ComplexScalar<Scalar> && pair.phase.imaginary()) {
      detail::rotate<true, Real>(reals(), rotation.cos, sin, column(pair.i), column(pair.j));
    } else {
      detail::rotate<false, Real>(reals(), rotation.cos, sin, column(pair.i), column(pair.j));
    }
    if (++unrepaired_ == repair_period) repair(pair);
  }

  /// Exchanges two eigenpairs.
  void swap(Index i, Index j) {
    require_valid({i, j, {}});
    std::swap(values_[i], values_[j]);
    if (i != j) std::swap_ranges(column(i), column(i) + reals(), column(j));
  }

  /// No run is long enough for terms of this size to overflow the eigenvalues.
  static constexpr double largest_entry = 1e280;

 private:
  /// Rotations between repairs. A repair costs about three rotations.
  static constexpr int repair_period = std::same_as<Real, float> ? 64 : 1024;

  void require_valid(const Pair& pair) const {
    if (!pair.within(dimension())) {
      detail::fail("a pair's indices must be in [0, ", dimension(), "), but are ", pair.i, " and ",
                   pair.j);
    }
    if (RealScalar<Scalar> && pair.phase.imaginary()) {
      detail::fail("a pair's phase must be real for real scalars, but is imaginary");
    }
  }

  /// Undoes rounding, in O(d): one Gram–Schmidt step for each column of `pair`, against a column
  /// that moves on every time. So a column is repaired as often as it is rotated, and the error
  /// levels off, at a height that grows with neither d nor the length of the run.
  [[gnu::noinline]] void repair(const Pair& pair) {
    unrepaired_ = 0;
    reference_ = (reference_ + 1) % dimension();
    for (const Index k : {pair.i, pair.j}) {
      Scalar* own = &vectors_(0, k);
      const Scalar* other = &vectors_(0, k != reference_ ? reference_ : pair.i + pair.j - k);
      const Scalar overlap = detail::dot(dimension(), other, own);
      const Real scale = 1 / std::sqrt(detail::squared_norm(dimension(), own));
      detail::add_scaled<Scalar>(dimension(), scale, own, -scale * overlap, other);
    }
  }

  [[nodiscard]] Index reals() const { return dimension() * real_parts<Scalar>; }
  Real* column(Index k) { return detail::parts(&vectors_(0, k)); }
  [[nodiscard]] const Real* column(Index k) const { return detail::parts(&vectors_(0, k)); }

  friend class detail::Archive;
  void fields(detail::Archive& archive) {
    archive(values_, vectors_);
    archive.working([&] { archive(unrepaired_, reference_); });
    archive.require(unrepaired_ >= 0 && unrepaired_ < repair_period);
    archive.require(reference_ >= 0 && reference_ < dimension());
    for (Index k = 0; archive.loading() && k < dimension(); ++k) {
      archive.require(std::abs(values_[k]) < 1e300);
      archive.require(std::abs(detail::squared_norm(dimension(), &vectors_(0, k)) - 1) < 0.01);
    }
  }

  Vector<double> values_;
  Matrix<Scalar> vectors_;
  int unrepaired_ = 0;
  Index reference_ = 0;
};

}  // namespace bandit_pca
