#pragma once

#include <algorithm>
#include <bandit_pca/core/types.hpp>
#include <span>

/// Work on whole vectors, through pointers. Each distinct Eigen expression adds about 40 ms to the
/// compilation of every program that uses it, so `BanditPca` and its parts use these instead.
namespace bandit_pca::detail {

template <class Plain>
requires PlainObject<std::remove_const_t<Plain>>
auto entries(Plain& values) {
  return std::span(values.data(), static_cast<std::size_t>(values.size()));
}

template <std::regular T>
Vector<T> filled(Index size, T value) {
  Vector<T> values(size);
  std::fill_n(values.data(), size, value);
  return values;
}

inline double least(const Vector<double>& values) { return values.minCoeff(); }
inline double most(const Vector<double>& values) { return values.maxCoeff(); }

/// The index of the first entry that equals `value`, or else of the last.
inline Index index_of(const Vector<double>& values, double value) {
  return std::find(values.data(), values.data() + values.size() - 1, value) - values.data();
}

inline Index least_index(const Vector<double>& values) { return index_of(values, least(values)); }
inline Index most_index(const Vector<double>& values) { return index_of(values, most(values)); }

/// Complex numbers as twice as many reals.
template <AnyScalar Scalar>
RealOf<Scalar>* parts(Scalar* values) {
  return reinterpret_cast<RealOf<Scalar>*>(values);
}

template <AnyScalar Scalar>
const RealOf<Scalar>* parts(const Scalar* values) {
  return reinterpret_cast<const RealOf<Scalar>*>(values);
}

/// x*y, for `size` entries.
template <AnyScalar Scalar>
[[gnu::noinline]] Scalar dot(Index size, const Scalar* x, const Scalar* y) {
  return Vector<Scalar>::Map(x, size).dot(Vector<Scalar>::Map(y, size));
}

template <AnyScalar Scalar>
RealOf<Scalar> squared_norm(Index size, const Scalar* x) {
  return dot(size * real_parts<Scalar>, parts(x), parts(x));
}

}  // namespace bandit_pca::detail
