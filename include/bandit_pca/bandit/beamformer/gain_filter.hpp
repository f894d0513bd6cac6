#pragma once

#include <bandit_pca/bandit/beamformer/belief.hpp>
#include <bandit_pca/bandit/beamformer/drift_rate.hpp>

namespace bandit_pca::detail {

/// Re(`probe`·g) of one element, as a block measured it.
struct Measurement {
  Complex probe;
  double value = 0;
  double variance = 0;
};

/// A Kalman filter for each element's gain, under a prior that is fitted to them all.
///
/// The prior's mean lies along the starting pattern, as far as that was seen to be bright. Its
/// variance has a common scale, and differs between elements as far as their gains are seen to.
class GainFilter {
 public:
  explicit GainFilter(Index dimension) : elements_(dimension), drift_(dimension) {}

  /// Forgets everything. Gain k is expected along `direction(k)`, which may still read its belief.
  template <std::invocable<Index> Direction>
  void restart(Direction direction) {
    for (Index k = 0; k < dimension(); ++k)
      elements_[k] = {.direction = std::complex<float>(direction(k))};
    drift_ = DriftRate(dimension());
    unevenness_ = 0;
  }

  /// The gains sum to `amplitude` along their directions, and have this total `power` about that.
  void set_prior(double amplitude, double power) {
    mean_ = amplitude / size();
    variance_ = power / (2 * size());
  }
  void limit_amplitude(double most) { mean_ = (std::min)(mean_, most / size()); }

  [[nodiscard]] Complex direction(Index k) const { return Complex(elements_[k].direction); }
  [[nodiscard]] Prior prior(Index k) const { return prior(elements_[k]); }
  [[nodiscard]] Belief belief(Index k) const { return elements_[k].evidence.belief(prior(k)); }

  /// The mean power of a pattern of random phases, by the prior.
  [[nodiscard]] double speckle() const { return size() * (2 * variance_ + mean_ * mean_); }
  /// The variance of the elements' prior variances, over their mean squared.
  [[nodiscard]] double unevenness() const { return unevenness_; }
  [[nodiscard]] double drift() const { return drift_.rate(); }
  [[nodiscard]] Index dimension() const { return std::ssize(elements_); }

  /// How much likelier the readings are than if the gains were just the prior's mean, as a log.
  [[nodiscard]] double log_odds() const {
    double sum = 0;
    for (const Element& element : elements_) sum += element.evidence.log_odds(prior(element));
    return sum;
  }

  /// Takes in a measurement of gain k, of which `belief` is the belief so far. Gives its score for
  /// the log of the variance of what had not been measured before.
  Score add(Index k, const Belief& belief, const Measurement& found) {
    Element& element = elements_[k];
    const Prior start = prior(element);
    const double unmeasured = start.variance * squared(found.probe) + 1e-100;
    const double own = belief.variance_of(found.probe);
    const double inverse = 1 / (own + found.variance + 1e-100);
    const double signal_share = own * inverse;
    const double surprise = found.value - times(found.probe, belief.mean).real();
    const double excess = (std::min)(surprise * surprise * inverse, outlying) - 1;

    // A surprise's size tells of drift only as far as it is not noise, whose level is uncertain.
    const Belief recent = element.recent.belief(start);
    const double shift = times(found.probe, recent.mean - belief.mean).real();
    const double widening = (recent.variance_of(found.probe) - own) * inverse;
    drift_.add({surprise * shift * inverse + signal_share * widening * excess / 2,
                shift * shift * inverse + signal_share * widening * widening / 2});

    const double precision = 1 / (found.variance + unmeasured / most_precision);
    const double most = most_precision / start.variance;
    for (Evidence* evidence : {&element.evidence, &element.recent}) {
      evidence->add(found.probe, found.value, precision);
      evidence->limit(most);
    }
    const double fresh = own > untouched * unmeasured && drift() == 0 ? signal_share : 0;
    return {fresh * excess / 2, fresh * fresh / 2};
  }

  /// Puts the result of a better fit to the same readings in place of gain k's evidence. What
  /// seemed a drift was then the error of the fits before.
  void replace(Index k, const Belief& belief) {
    elements_[k].evidence.explain(belief, prior(k));
    elements_[k].recent = elements_[k].evidence;
    drift_ = DriftRate(dimension());
  }

  /// Readings cannot tell gains from their mirror images. So while nothing is known of the parts
  /// Re(`probe`·g), their sum under random signs may be taken to be positive, at its usual size.
  void break_symmetry(Complex probe, Random& random) {
    double known = 0;
    double unknown = 1e-30;
    for (Index k = 0; k < dimension(); ++k) {
      const Belief now = belief(k);
      known += std::abs(times(probe, now.mean).real());
      unknown += now.variance_of(probe);
    }
    if (2 * known > std::sqrt(unknown)) return;
    for (Element& element : elements_) {
      const double value = random.phase<double>().sign() * std::sqrt(unknown);
      for (Evidence* evidence : {&element.evidence, &element.recent})
        evidence->add(probe, value, 1 / unknown);
    }
  }

  /// The gains are `factor` times what they were taken to be.
  void rescale(double factor) {
    mean_ *= factor;
    variance_ = std::clamp(variance_ * factor * factor, 1e-12 / size(), 1e12);
    for (Element& element : elements_) {
      element.evidence.rescale(factor);
      element.recent.rescale(factor);
    }
  }

  /// Lets `rounds` pass, and fits the prior to all the evidence. In O(d).
  void refit(double rounds) {
    drift_.refit(rounds);
    fade(rounds);
    fit_prior();
  }

 private:
  /// Of an element's evidence, over the prior's. It leaves a phase error of 0.003 rad.
  static constexpr double most_precision = 1e5;
  /// In variances. A larger surprise tells no more of the prior or the drift.
  static constexpr double outlying = 16;
  /// A part of a gain counts as not measured while it has this share of its prior variance.
  static constexpr double untouched = 0.8;
  /// Unevenness counts from this many standard errors, and up to this much.
  static constexpr double uneven_significance = 2;
  static constexpr double most_unevenness = 10;

  struct Element {
    Evidence evidence{};
    /// See `DriftRate`.
    Evidence recent{};
    std::complex<float> direction;
    /// Of its prior variance, over the common one.
    float scale = 1;

    void fields(Archive& archive) {
      archive(evidence, recent, direction, scale);
      archive.require(scale > 0);
    }
  };

  /// An element's score for the log of the prior's variance. If the elements' variances had the
  /// relative variance κ, its square would exceed its information by κ·`spread` on average.
  struct Fit : Score {
    double spread = 0;
  };

  [[nodiscard]] double size() const { return static_cast<double>(elements_.size()); }

  [[nodiscard]] Prior prior(const Element& element) const {
    return {mean_ * Complex(element.direction), variance_ * element.scale};
  }

  void fade(double rounds) {
    const double kept = std::exp(-drift_.rate() * rounds);
    const double recent_kept = std::exp(-drift_.short_memory_rate() * rounds);
    for (Element& element : elements_) {
      const double long_run = variance_ * element.scale + mean_ * mean_ / 2;
      if (kept < 1) element.evidence.fade(kept, long_run);
      element.recent.fade(recent_kept, long_run);
    }
    variance_ += (1 - kept * kept) * mean_ * mean_ / 2;
    mean_ = mean_ > 1e-30 ? kept * mean_ : 0;
  }

  [[nodiscard]] Fit fit_of(const Element& element) const {
    const Complex expected = mean_ * Complex(element.direction);
    const auto [mean, covariance] = element.evidence.belief({expected, variance_});
    const double inverse = 1 / variance_;
    const Symmetric<double> learned{1 - covariance.xx * inverse, -covariance.xy * inverse,
                                    1 - covariance.yy * inverse};
    const double area = learned.area();
    const double information = learned.trace() * learned.trace() / 2 - area;
    return {{(squared(mean - expected) * inverse - learned.trace()) / 2, information},
            3 * information * information - area * area};
  }

  /// Empirical Bayes: a Fisher step on the common variance, moments for the unevenness, and a
  /// linear estimate of each element's own variance.
  void fit_prior() {
    Fit sum;
    double excess = 0;
    for (const Element& element : elements_) {
      const Fit fit = fit_of(element);
      sum += fit;
      sum.spread += fit.spread;
      excess += fit.score * fit.score - fit.information;
    }
    if (sum.information <= 1e-9) return;

    // A variance that is lost in the noise is taken to lie just under it, and not at 0.
    const double likeliest = 1 + sum.score / (sum.information + 1);
    const double positive =
        (likeliest + std::sqrt(likeliest * likeliest + 2 / (sum.information + 1))) / 2;
    const double factor = (std::min)((std::max)(1.0, likeliest), positive);
    variance_ = std::clamp(variance_ * factor, 1e-12 / size(), 1e12);

    const double common = sum.score / sum.information;
    const double uneven =
        (excess - uneven_significance * std::sqrt(sum.spread)) / (sum.spread + 1) -
        common * (2 + common);
    const bool was_even = unevenness_ == 0;
    unevenness_ = std::clamp(uneven / (factor * factor + 1e-100), 0.0, most_unevenness);
    if (was_even && unevenness_ == 0) return;
    for (Element& element : elements_) {
      const Fit fit = fit_of(element);
      const double scale = 1 + unevenness_ * fit.score / (1 + unevenness_ * fit.information);
      element.scale = static_cast<float>(std::clamp(scale, 1 / (1 + unevenness_), size() + 1));
    }
  }

  friend class Archive;
  void fields(Archive& archive) {
    for (Element& element : elements_) archive(element);
    archive(mean_, variance_, unevenness_, drift_);
    archive.require(variance_ > 0 && unevenness_ >= 0);
  }

  std::vector<Element> elements_;
  /// Of the prior: its mean over an element's direction, and its common variance.
  double mean_ = 0;
  double variance_ = 1;
  double unevenness_ = 0;
  DriftRate drift_;
};

}  // namespace bandit_pca::detail
