#pragma once

#include <array>
#include <bandit_pca/kernels/lanes.hpp>

/// The two halves of a Householder reflection, in double precision, on a block whose height is a
/// whole number of slabs. In a small matrix the ends of loops would otherwise take most of the
/// time.
namespace bandit_pca::detail {

using Slab = Eigen::Array<double, (std::max)(8, 2 * lanes<double>), 1>;

/// The rows that are worked on together.
template <AnyScalar Scalar>
inline constexpr Index slab_rows = Slab::SizeAtCompileTime / real_parts<Scalar>;

/// result ← factor·A·x.
template <AnyScalar Scalar>
[[gnu::flatten]] void slab_multiply(const Eigen::Block<Matrix<Scalar>>& a, const Scalar* x,
                                    Scalar factor, Scalar* result) {
  for (Index row = 0; row < a.rows(); row += slab_rows<Scalar>) {
    Slab straight = Slab::Zero(), to_turn = straight;
    for (Index j = 0; j < a.cols(); ++j) {
      const auto entries =
          Slab::Map(reinterpret_cast<const double*>(a.data() + row + j * a.outerStride()));
      const Scalar weight = factor * x[j];
      straight += entries * std::real(weight);
      if constexpr (ComplexScalar<Scalar>) to_turn += entries * weight.imag();
    }
    auto* sums = reinterpret_cast<double*>(result + row);
    if constexpr (ComplexScalar<Scalar>) {
      times_i(to_turn.data(), to_turn.size(), sums);
      straight += Slab::Map(sums);
    }
    Slab::Map(sums) = straight;
  }
}

/// A ← A − Σ xₙyₙ*, in one pass over A.
template <AnyScalar Scalar, int Terms>
[[gnu::flatten]] void slab_subtract_outer(Eigen::Block<Matrix<Scalar>> a,
                                          const std::array<const Scalar*, Terms> x,
                                          const std::array<const Scalar*, Terms> y) {
  const Index columns = a.cols();
  const Index stride = a.outerStride();
  for (Index row = 0; row < a.rows(); row += slab_rows<Scalar>) {
    Slab straight[Terms], turned[Terms];
#pragma GCC unroll 2
    for (int n = 0; n < Terms; ++n) {
      const auto* from = reinterpret_cast<const double*>(x[n] + row);
      straight[n] = Slab::Map(from);
      if constexpr (ComplexScalar<Scalar>) times_i(from, Slab::SizeAtCompileTime, turned[n].data());
    }
    Scalar* top = a.data() + row;
    for (Index j = 0; j < columns; ++j) {
      auto entries = Slab::Map(reinterpret_cast<double*>(top + j * stride));
      Slab difference = entries;
#pragma GCC unroll 2
      for (int n = 0; n < Terms; ++n) {
        difference -= straight[n] * std::real(y[n][j]);
        if constexpr (ComplexScalar<Scalar>) difference += turned[n] * y[n][j].imag();
      }
      entries = difference;
    }
  }
}

}  // namespace bandit_pca::detail
