#pragma once

#include <Eigen/Core>
#include <complex>
#include <concepts>

static_assert(EIGEN_VERSION_AT_LEAST(3, 4, 0), "bandit_pca needs Eigen 3.4 or later");

namespace bandit_pca {

using Index = Eigen::Index;

template <class T>
concept RealScalar = std::same_as<T, float> || std::same_as<T, double>;

template <class T>
concept ComplexScalar =
    std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

/// The four types that learners compute in.
template <class T>
concept AnyScalar = RealScalar<T> || ComplexScalar<T>;

/// The type of a scalar's real part.
template <AnyScalar Scalar>
using RealOf = typename Eigen::NumTraits<Scalar>::Real;

/// The double-precision type over the same field.
template <AnyScalar Scalar>
using DoubleOf = std::conditional_t<ComplexScalar<Scalar>, std::complex<double>, double>;

/// The real numbers in one scalar (ν).
template <AnyScalar Scalar>
inline constexpr int real_parts = ComplexScalar<Scalar> ? 2 : 1;

template <class T>
using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;

/// Column-major whatever Eigen's default is: the kernels rely on contiguous columns.
template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor>;

namespace detail {
template <class Derived>
void as_dense(const Eigen::DenseBase<Derived>&);
}  // namespace detail

/// Any dense Eigen object or expression.
template <class T>
concept Expression = requires(const T& value) {
  detail::as_dense(value);
};

/// An expression whose entries convert to `Scalar` without dropping an imaginary part.
template <class T, class Scalar>
concept ExpressionOf = Expression<T> &&
    (ComplexScalar<Scalar> || !ComplexScalar<typename T::Scalar>);

/// An Eigen object that owns its entries.
template <class T>
concept PlainObject = std::derived_from<T, Eigen::PlainObjectBase<T>>;

}  // namespace bandit_pca
