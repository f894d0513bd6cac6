#pragma once

#include <Eigen/Jacobi>
#include <bandit_pca/core/random.hpp>
#include <cmath>
#include <numbers>

namespace bench {

namespace bp = bandit_pca;

/// The least that a bandit round can do: pick two columns, form w from them, and rotate them by a
/// given angle. It is plain Eigen on real columns, and shares no kernel with the library.
template <bp::AnyScalar Scalar>
class Floor {
 public:
  explicit Floor(bp::Index dimension)
      : basis_(bp::Matrix<Real>::Ones(dimension * bp::real_parts<Scalar>, dimension)),
        action_(basis_.rows()) {}

  void operator()(double cos = 0.8, double sin = 0.6) {
    const bp::Index i = random_.index(basis_.cols());
    bp::Index j = random_.index(basis_.cols() - 1);
    j += j >= i ? 1 : 0;
    action_ = std::numbers::sqrt2_v<Real> / 2 * (basis_.col(i) + basis_.col(j));
    basis_.applyOnTheRight(i, j, Eigen::JacobiRotation<Real>(cos, sin));
  }

 private:
  using Real = bp::RealOf<Scalar>;

  bp::Random random_;
  bp::Matrix<Real> basis_;
  bp::Vector<Real> action_;
};

/// `Floor` with a round's scalar work, as a textbook has it: the estimate and one Jacobi rotation.
/// If `Chained`, also one step for β, which the next round's probabilities wait for.
template <bp::AnyScalar Scalar, bool Chained>
class RoundFloor {
 public:
  explicit RoundFloor(bp::Index dimension) : columns_(dimension) {}

  void operator()() {
    const double entry = 0.1 * (first_ + shift_) * (second_ + shift_);
    const double cotangent = (second_ - first_) / (2 * entry);
    const double tangent = 1 / (cotangent + std::sqrt(1 + cotangent * cotangent));
    const double cos = 1 / std::sqrt(1 + tangent * tangent);
    if constexpr (Chained) shift_ = 1 / (1 + 1 / (second_ + tangent * entry));
    columns_(cos, cos * tangent);
  }

 private:
  Floor<Scalar> columns_;
  double first_ = 1;
  double second_ = 2;
  double shift_ = 1;
};

}  // namespace bench
