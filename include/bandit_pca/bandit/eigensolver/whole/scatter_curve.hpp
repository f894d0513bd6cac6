#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/bandit/eigensolver/variance_curve.hpp>
#include <bandit_pca/bandit/eigensolver/whole/tally.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// A `VarianceCurve` that is fitted to the scatter of repeated probes, by maximum likelihood.
///
/// Near a null, shot noise and flicker are a millionth of what they are elsewhere. So the scatter
/// is kept in bins that halve in width towards both ends.
class ScatterCurve : public VarianceCurve {
 public:
  [[nodiscard]] double operator()(double gain) const { return variance(height(gain)); }

  /// The same, on average over a gain that has this variance.
  [[nodiscard]] double around(double gain, double variance) const {
    const double deviation = std::sqrt(variance);
    return ((*this)(gain - deviation) + (*this)(gain + deviation)) / 2;
  }

  /// Whether little scatter has been seen near this gain.
  [[nodiscard]] bool extrapolates(double gain) const {
    double freedom = 0;
    for (const Bin& known : known_) {
      if (known.freedom > 0 && std::abs(height(known.gain()) - height(gain)) < 0.25)
        freedom += known.freedom;
    }
    return freedom < chance / 2;
  }

  void add(double gain, const Scatter& scatter) {
    fresh_[bin(gain)].add({scatter.freedom, scatter.squares, scatter.freedom * gain}, 1);
  }

  /// Joins what was added to what was known. `step` is that of a counter, or 0: one that showed no
  /// count might have shown one.
  void refit(double step) {
    double freedom = 0;
    double explained = 0;
    double highest = 0;
    for (const Bin& fresh : fresh_) {
      if (fresh.freedom == 0) continue;
      freedom += fresh.freedom;
      highest = (std::max)(highest, (fresh.squares + step * step) / fresh.freedom);
      explained += (fresh.squares + step * step / bins) / (*this)(fresh.gain());
    }
    if (freedom == 0) return;
    const double ratio = explained / freedom;
    const double rise = 1 + chance / std::sqrt(freedom);
    const bool changed = !fitted_ || ratio > 2 * rise || least_fall * rise * rise * ratio < 1;
    for (int n = 0; n < bins; ++n) {
      known_[n].add(fresh_[n], changed ? 0 : (fresh_[n].freedom > 0 ? fading : 1));
      fresh_[n] = {};
    }
    for (double& coefficient : coefficients_) {
      if (changed) coefficient = bounded((std::min)(coefficient * ratio, 4 * highest));
    }
    for (int pass = 0; pass < (changed ? 10 : 1) * passes; ++pass) improve(step);
    fitted_ = true;
  }

 private:
  static constexpr int halvings = 20;
  static constexpr int bins = 2 * halvings;
  /// New scatter replaces the old if it is over twice as large, times 1 + this over the root of its
  /// freedom. A heavy tail often gives far too little, so a fall must be larger still. Otherwise a
  /// bin keeps this share of its old scatter.
  static constexpr double chance = 16;
  static constexpr double least_fall = 16;
  static constexpr double fading = 0.95;
  /// Of `improve`, for each fit.
  static constexpr int passes = 3;
  /// In degrees of freedom: what a fall must overcome.
  static constexpr double prior = 1;

  struct Bin {
    double freedom = 0;
    double squares = 0;
    double gains = 0;

    [[nodiscard]] double gain() const { return gains / freedom; }

    void add(const Bin& more, double kept) {
      *this = {kept * freedom + more.freedom, kept * squares + more.squares,
               kept * gains + more.gains};
    }

    void fields(Archive& archive) {
      archive(freedom, squares, gains);
      archive.require(freedom >= 0 && squares >= 0);
    }
  };

  /// Keeps every ratio of variances finite.
  static double bounded(double variance) {
    return variance > 1e-70 ? (std::min)(variance, 1e70) : 1e-70;
  }

  [[nodiscard]] int bin(double gain) const {
    const double x = std::clamp(height(gain), 1e-9, 1 - 1e-9);
    return halvings + std::clamp(std::ilogb(x / (1 - x)), -halvings, halvings - 1);
  }

  /// One step for each coefficient. It rises by Fisher scoring, which can lift it from nothing. It
  /// falls only as far as its term has counted, so that an end with few readings stays high.
  void improve(double step) {
    for (int a = 0; a < 3; ++a) {
      double found = 0;
      double expected = 0;
      double information = 0;
      double highest = 0;
      for (const Bin& known : known_) {
        if (known.freedom == 0) continue;
        const Triple at = terms(height(known.gain()));
        const double inverse = 1 / dot(at, coefficients_);
        const double slope = at[a] * inverse;
        found += slope * (known.squares + step * step) * inverse;
        expected += slope * known.freedom;
        information += slope * slope * known.freedom;
        highest = (std::max)(highest, (known.squares + step * step) / known.freedom);
      }
      double& own = coefficients_[a];
      own = bounded(
          found > expected
              ? (std::max)(own, (std::min)(4 * highest, own + (found - expected) / information / 2))
              : own * (own * found + prior) / (own * expected + prior));
    }
  }

  friend class Archive;
  void fields(Archive& archive) {
    VarianceCurve::fields(archive);
    archive(known_, fitted_);
  }

  std::array<Bin, bins> known_{};
  /// Empty between fits.
  std::array<Bin, bins> fresh_{};
  bool fitted_ = false;
};

}  // namespace bandit_pca::detail
