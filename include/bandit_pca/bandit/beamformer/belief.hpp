#pragma once

#include <bandit_pca/beam/hardware.hpp>

namespace bandit_pca::detail {

/// A symmetric 2×2 matrix, which acts on a complex number as on a vector in the plane.
template <RealScalar Real>
struct Symmetric {
  Real xx = 0;
  Real xy = 0;
  Real yy = 0;

  [[nodiscard]] Complex operator*(Complex z) const {
    return {xx * z.real() + xy * z.imag(), xy * z.real() + yy * z.imag()};
  }
  [[nodiscard]] double trace() const { return double{xx} + yy; }

  /// Adds weight·vvᵀ.
  void add(Complex v, double weight) {
    xx += static_cast<Real>(weight * v.real() * v.real());
    xy += static_cast<Real>(weight * v.real() * v.imag());
    yy += static_cast<Real>(weight * v.imag() * v.imag());
  }

  /// The determinant of a matrix that is positive semidefinite up to rounding.
  [[nodiscard]] double area() const { return (std::max)(0.0, double{xx} * yy - double{xy} * xy); }

  [[nodiscard]] Symmetric<double> inverse() const {
    const double scale = 1 / (std::max)(area(), 1e-14 * xx * yy + 1e-300);
    return {scale * yy, -scale * xy, scale * xx};
  }

  /// (I + scale·this)⁻¹.
  [[nodiscard]] Symmetric<double> resolvent(double scale) const {
    const double inverse = 1 / (1 + scale * (trace() + scale * area()));
    return {(1 + scale * yy) * inverse, -scale * xy * inverse, (1 + scale * xx) * inverse};
  }
};

/// A Gaussian belief about one element's gain g.
struct Belief {
  Complex mean;
  Symmetric<double> covariance;

  /// The covariance of Re(a·g) with Re(b·g).
  [[nodiscard]] double covariance_of(Complex a, Complex b) const {
    return inner(std::conj(a), covariance * std::conj(b));
  }
  [[nodiscard]] double variance_of(Complex a) const { return (std::max)(0.0, covariance_of(a, a)); }

  /// The mean of `value(g)` by a rule of five points, under 1.5 times the covariance, as a belief
  /// may be too sure.
  template <std::invocable<Complex> Value>
  [[nodiscard]] double expected(Value value) const {
    constexpr double reach = 4.5;
    const double xx = covariance.xx + 1e-100;
    const Complex first = std::sqrt(reach / xx) * Complex(xx, covariance.xy);
    const Complex second(0, std::sqrt(reach * covariance.area() / xx));
    return (2 * value(mean) + value(mean + first) + value(mean - first) + value(mean + second) +
            value(mean - second)) /
           6;
  }

  /// As if the readings had told `factor` times less, after a prior of this variance.
  [[nodiscard]] Belief discounted(double factor, double variance) const {
    const auto [xx, xy, yy] = covariance.inverse();
    const double prior = (1 - 1 / factor) / variance;
    return {mean,
            Symmetric<double>{xx / factor + prior, xy / factor, yy / factor + prior}.inverse()};
  }

  /// With the covariance that it will have once measurements of this precision are in.
  [[nodiscard]] Belief after(const Symmetric<float>& precision) const {
    const auto [xx, xy, yy] = covariance.inverse();
    return {mean,
            Symmetric<double>{xx + precision.xx, xy + precision.xy, yy + precision.yy}.inverse()};
  }
};

/// A round Gaussian, with this variance in each direction.
struct Prior {
  Complex mean;
  double variance = 0;
};

/// All that the readings say of one gain, in information form. It is kept apart from the prior, so
/// that the prior can be fitted afterwards.
class Evidence {
 public:
  /// Takes in that Re(probe·g) was found to be `value`, with a variance of 1/`precision`.
  void add(Complex probe, double value, double precision) {
    precision_.add(std::conj(probe), precision);
    information_ += std::complex<float>(value * precision * std::conj(probe));
  }

  [[nodiscard]] Belief belief(const Prior& prior) const {
    const auto left = precision_.resolvent(prior.variance);
    const double v = prior.variance;
    return {left * (prior.mean + v * Complex(information_)),
            {v * left.xx, v * left.xy, v * left.yy}};
  }

  /// Becomes the evidence that turns `prior` into `belief`.
  void explain(const Belief& belief, const Prior& prior) {
    Symmetric<double> precision = belief.covariance.inverse();
    const Complex information = precision * belief.mean - prior.mean / prior.variance;
    precision.xx -= 1 / prior.variance;
    precision.yy -= 1 / prior.variance;
    set(precision, information);
  }

  /// The log-likelihood under `prior`, less that if the gain were known to be its mean.
  [[nodiscard]] double log_odds(const Prior& prior) const {
    const Complex pull = Complex(information_) - precision_ * prior.mean;
    const auto left = precision_.resolvent(prior.variance);
    return (prior.variance * inner(pull, left * pull) + std::log(left.area() + 1e-300)) / 2;
  }

  /// Carries the evidence to a later time, at which the gain has the correlation `kept` with now.
  /// `variance` is that of a gain in the long run.
  void fade(double kept, double variance) {
    const auto left = precision_.resolvent((1 - kept * kept) * variance);
    const double scale = kept * kept;
    set({scale * (left.xx * precision_.xx + left.xy * precision_.xy),
         scale * (left.xx * precision_.xy + left.xy * precision_.yy),
         scale * (left.xy * precision_.xy + left.yy * precision_.yy)},
        kept * (left * Complex(information_)));
  }

  /// Becomes the evidence for `factor` times the gain.
  void rescale(double factor) {
    const double scale = 1 / (factor * factor);
    set({scale * precision_.xx, scale * precision_.xy, scale * precision_.yy},
        Complex(information_) / factor);
  }

  /// Scales the evidence down to this precision, beyond which rounding would swamp the prior.
  void limit(double most) {
    if (precision_.trace() <= most) return;
    const double scale = most / precision_.trace();
    set({scale * precision_.xx, scale * precision_.xy, scale * precision_.yy},
        scale * Complex(information_));
  }

 private:
  void set(const Symmetric<double>& precision, Complex information) {
    precision_ = {static_cast<float>((std::max)(0.0, precision.xx)),
                  static_cast<float>(precision.xy),
                  static_cast<float>((std::max)(0.0, precision.yy))};
    information_ = std::complex<float>(information);
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(precision_.xx, precision_.xy, precision_.yy, information_);
    archive.require(precision_.xx >= 0 && precision_.yy >= 0);
  }

  Symmetric<float> precision_;
  std::complex<float> information_;
};

}  // namespace bandit_pca::detail
