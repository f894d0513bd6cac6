#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/kernels/lanes.hpp>

/// The two halves of a Householder reflection, in double precision, on a block whose height is a
/// whole number of slabs. In a small matrix the ends of loops would otherwise take most of the
/// time.
namespace bandit_pca::detail {

/// The reals that are worked on together.
inline constexpr int slab_size = (std::max)(8, 2 * lanes<double>);

/// result ← factor·A·x.
template <int Size, Expression Block, AnyScalar Scalar>
[[gnu::flatten]] void slab_multiply(const Block& a, const Scalar* x, Scalar factor,
                                    Scalar* result) {
  using Slab = Eigen::Array<double, Size, 1>;
  for (Index row = 0; row < a.rows(); row += Size / real_parts<Scalar>) {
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
template <int Size, std::size_t Terms, Expression Block, AnyScalar Scalar = typename Block::Scalar>
[[gnu::flatten]] void slab_subtract_outer(Block a, const std::array<const Scalar*, Terms> x,
                                          const std::array<const Scalar*, Terms> y) {
  using Slab = Eigen::Array<double, Size, 1>;
  const Index columns = a.cols();
  const Index stride = a.outerStride();
  for (Index row = 0; row < a.rows(); row += Size / real_parts<Scalar>) {
    Slab straight[Terms], turned[Terms];
#pragma GCC unroll 2
    for (std::size_t n = 0; n < Terms; ++n) {
      const auto* from = reinterpret_cast<const double*>(x[n] + row);
      straight[n] = Slab::Map(from);
      if constexpr (ComplexScalar<Scalar>) times_i(from, Size, turned[n].data());
    }
    Scalar* top = a.data() + row;
    for (Index j = 0; j < columns; ++j) {
      auto entries = Slab::Map(reinterpret_cast<double*>(top + j * stride));
      Slab difference = entries;
#pragma GCC unroll 2
      for (std::size_t n = 0; n < Terms; ++n) {
        difference -= straight[n] * std::real(y[n][j]);
        if constexpr (ComplexScalar<Scalar>) difference += turned[n] * y[n][j].imag();
      }
      entries = difference;
    }
  }
}

}  // namespace bandit_pca::detail
