#pragma once

#include <bandit_pca/core/random.hpp>
#include <bandit_pca/spectral/column_kernels.hpp>
#include <numbers>

namespace bench {

namespace bp = bandit_pca;

/// The least that a bandit round can do: pick two columns, form w from them, and rotate them by a
/// fixed angle. It uses the library's own kernels, and never an imaginary phase.
template <bp::AnyScalar Scalar>
class Floor {
 public:
  explicit Floor(bp::Index dimension)
      : basis_(random_.normal_matrix<Real>(dimension * bp::real_parts<Scalar>, dimension)),
        action_(basis_.rows()) {}

  void operator()() {
    const bp::Index i = random_.index(basis_.cols());
    const bp::Index other = random_.index(basis_.cols() - 1);
    Real* x = &basis_(0, i);
    Real* y = &basis_(0, other + (other >= i ? 1 : 0));
    const Real half = std::numbers::sqrt2_v<Real> / 2;
    bp::detail::combine<false>(basis_.rows(), half, x, half, y, action_.data());
    bp::detail::rotate<false>(basis_.rows(), Real{0.8}, Real{0.6}, x, y);
  }

 private:
  using Real = bp::RealOf<Scalar>;

  bp::Random random_;
  bp::Matrix<Real> basis_;
  bp::Vector<Real> action_;
};

}  // namespace bench
