#pragma once

#include <algorithm>
#include <bandit_pca/bandit/eigensolver/whole/epoch.hpp>
#include <bandit_pca/bandit/eigensolver/whole/matrix_estimate.hpp>
#include <bandit_pca/bandit/eigensolver/whole/octaves.hpp>
#include <bandit_pca/bandit/eigensolver/whole/scatter_curve.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// What the epochs have shown of the detector: its noise, its steps, and whether it rounds.
template <AnyScalar Scalar>
class EpochNoise {
 public:
  static constexpr int parts = real_parts<Scalar>;

  [[nodiscard]] const ScatterCurve& curve() const { return curve_; }
  /// Of a detector whose readings often tie. Otherwise 0.
  [[nodiscard]] double step() const { return step_; }

  /// Fits the scatter of an epoch, and gives its entries their new noise. `step` stands in for the
  /// detector's if no entry's readings changed.
  void fit(const MatrixEstimate<Scalar>& matrix, Epoch<parts>& epoch, double step, bool first) {
    if (first) start(matrix, epoch);
    find_step(matrix, epoch, step, first);
    Octaves ratios;
    for_each_scatter(epoch, [&](const Entry& entry, const Scatter& scatter) {
      ratios.add(scatter.squares / scatter.freedom / entry.noise);
    });
    const double typical = (std::max)(ratios.quantile(0.75), first ? 0.0 : 1.0);
    for_each_scatter(epoch, [&](const Entry& entry, Scatter scatter) {
      // A glitch may pass among a few readings, or where their forecast is poor.
      const double most = scatter.explained_by(typical * entry.noise + step_ * step_);
      const bool poor =
          !first && matrix.forecast_variance(entry.i, entry.j, entry.tilt) > entry.noise;
      if (scatter.freedom < few || poor) scatter.squares = (std::min)(scatter.squares, most);
      curve_.add(level(matrix, entry), scatter);
    });
    curve_.refit(step_);
    for (Entry& entry : epoch.entries()) {
      const double doubt = first ? 0 : matrix.forecast_variance(entry.i, entry.j, entry.tilt);
      entry.noise = curve_.around(level(matrix, entry), doubt) + entry.least_variance;
    }
    if (first) assumed_ = curve_;
  }

  /// Where the noise has proved higher than was assumed, old readings count for that much less.
  /// While they are all the `first` epoch's, they were taken at about the mean gain.
  void reweigh(MatrixEstimate<Scalar>& matrix, bool first) {
    if (curve_.resembles(assumed_)) return;
    double mean = 0;
    for (Index i = 0; i < matrix.dimension(); ++i) mean += matrix.gain(i);
    mean /= static_cast<double>(matrix.dimension());
    for (Index i = 0; i < matrix.dimension(); ++i) {
      for (Index j = i; j < matrix.dimension(); ++j) {
        const double old = matrix.variance(i, j);
        const double own = reweighed(old, matrix.blend(i, j, 0.5));
        matrix.set_variance(i, j, first ? (std::max)(own, reweighed(old, mean)) : own);
      }
    }
    assumed_ = curve_;
  }

  /// Whether there is too little noise to smooth out the detector's steps.
  /// Single shots have up to a quarter of a squared step, and need no smoothing.
  [[nodiscard]] bool coarse(const MatrixEstimate<Scalar>& matrix) const {
    if (!(2 * step_ < matrix.range())) return 6 * curve_.variance(0.5) < step_ * step_;
    return 3 * (std::min)(curve_.variance(0.5), curve_(matrix.gain(matrix.rank()))) < step_ * step_;
  }

  /// What that leaves in any gain.
  [[nodiscard]] double rounding_variance(const MatrixEstimate<Scalar>& matrix) const {
    return coarse(matrix) && step_ < matrix.range() ? step_ * step_ / 12 : 0;
  }

  /// Follows the gains of a newly diagonalised `matrix`, and says how to play its entries.
  typename Epoch<parts>::Style style_for(const MatrixEstimate<Scalar>& matrix) {
    curve_.set_range(matrix.gain(matrix.dimension() - 1), matrix.gain(0));
    const double step = (std::max)(step_, std::sqrt(12 * curve_(matrix.gain(matrix.rank()))));
    return {.dither = coarse(matrix) || rounds(matrix),
            .lean = rounds(matrix) ? (std::min)(0.5, 2 * step / matrix.range()) : 0};
  }

 private:
  using Entry = EpochEntry<parts>;

  /// In degrees of freedom.
  static constexpr double few = 9;
  /// The detector has steps if this share of the readings equal their entry's last.
  static constexpr double tied_share = 0.1;
  /// It has no noise if this share of a column's readings alone do.
  static constexpr double repeated_share = 0.75;
  /// A smaller rise of the noise may be chance, and would add up.
  static constexpr double least_rise = 1.5;

  /// Without noise, all scatter between tilts is rounding. Single shots of a pure state repeat too,
  /// but their one step is the whole range.
  [[nodiscard]] bool rounds(const MatrixEstimate<Scalar>& matrix) const {
    return repeatable_ && 2 * step_ < matrix.range();
  }

  /// The mean gain that the entry's probes read.
  static double level(const MatrixEstimate<Scalar>& matrix, const Entry& entry) {
    const Tally& tally = entry.parts[0];
    const double doubt = tally.count() * matrix.blend_variance(entry.i, entry.j, entry.tilt);
    return matrix.blend(entry.i, entry.j, entry.tilt) +
           (doubt > 0 ? tally.mean() * (doubt / (doubt + entry.noise)) : 0);
  }

  template <std::invocable<const Entry&, Scatter> Visit>
  static void for_each_scatter(const Epoch<parts>& epoch, Visit visit) {
    for (const Entry& entry : epoch.entries()) {
      for (const Tally& tally : entry.tallies()) {
        if (const Scatter scatter = tally.scatter(); scatter.freedom > 0) visit(entry, scatter);
      }
    }
  }

  /// The first epoch reads every column alone.
  void start(const MatrixEstimate<Scalar>& matrix, const Epoch<parts>& epoch) {
    double lowest = level(matrix, epoch.entries()[0]);
    double highest = lowest;
    double balance = 0;
    for (const Entry& entry : epoch.entries()) {
      if (!entry.alone()) continue;
      lowest = (std::min)(lowest, level(matrix, entry));
      highest = (std::max)(highest, level(matrix, entry));
      const Tally& tally = entry.parts[0];
      balance += tally.equal(Tally::same) - repeated_share * tally.follows(Tally::same);
    }
    curve_.set_range(lowest, highest);
    repeatable_ = balance > 0;
  }

  /// Without noise or rounding, twins tie once their entry is 0. Different tilts do not.
  void find_step(const MatrixEstimate<Scalar>& matrix, const Epoch<parts>& epoch, double otherwise,
                 bool first) {
    const Tally::Change change = epoch.style().dither && repeatable_ ? Tally::tilted : Tally::twin;
    Octaves steps;
    double balance = 0;
    for (const Entry& entry : epoch.entries()) {
      if (!matrix.across(entry.i, entry.j)) continue;
      for (const Tally& tally : entry.tallies()) {
        balance += tally.equal(change) - tied_share * tally.follows(change);
        if (tally.step() > 0) steps.add(tally.step());
      }
    }
    const double step = steps.empty() ? otherwise : steps.quantile(0.5);
    // The first epoch has no dither, so it trusts only a step as large as the readings' spread.
    const bool vague = first && repeatable_ && 4 * step * step < epoch.entries()[0].noise;
    step_ = balance > 0 && !vague ? step : 0;
  }

  /// At worst the entry was read once.
  [[nodiscard]] double reweighed(double variance, double gain) const {
    const double then = assumed_.variance(assumed_.height(gain));
    const double now = curve_(gain);
    return now > least_rise * then ? (std::min)(variance * (now / then), variance + now) : variance;
  }

  friend class Archive;
  void fields(Archive& archive) { archive(curve_, assumed_, step_, repeatable_); }

  ScatterCurve curve_;
  /// The curve that the estimate's variances rest on.
  VarianceCurve assumed_;
  double step_ = 0;
  /// Whether a probe that is played again reads exactly the same.
  bool repeatable_ = false;
};

}  // namespace bandit_pca::detail
