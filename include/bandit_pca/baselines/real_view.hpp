#pragma once

#include <bandit_pca/core/types.hpp>

/// Complex vectors as arrays of reals, on which compilers do far better than on Eigen's expressions
/// that scale them.
namespace bandit_pca::detail {

template <AnyScalar Scalar>
Eigen::Map<Vector<RealOf<Scalar>>> real_view(Vector<Scalar>& vector) {
  return {reinterpret_cast<RealOf<Scalar>*>(vector.data()), vector.size() * real_parts<Scalar>};
}

/// `target` += `factor`·`source`.
template <AnyScalar Scalar>
void add_multiple(Vector<Scalar>& target, Scalar factor, const Vector<Scalar>& source) {
  if constexpr (ComplexScalar<Scalar>) {
    auto* to = reinterpret_cast<RealOf<Scalar>*>(target.data());
    const auto* from = reinterpret_cast<const RealOf<Scalar>*>(source.data());
    for (Index k = 0; k < 2 * source.size(); k += 2) {
      const auto real = from[k];
      const auto imaginary = from[k + 1];
      to[k] += factor.real() * real - factor.imag() * imaginary;
      to[k + 1] += factor.real() * imaginary + factor.imag() * real;
    }
  } else {
    target += factor * source;
  }
}

}  // namespace bandit_pca::detail
