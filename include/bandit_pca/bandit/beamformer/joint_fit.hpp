#pragma once

#include <Eigen/Cholesky>
#include <bandit_pca/bandit/beamformer/beam_model.hpp>
#include <bandit_pca/bandit/beamformer/early_readings.hpp>

namespace bandit_pca::detail {

/// Fits the gains, the dark level and the source's fading to all of `EarlyReadings` at once, by
/// Gauss–Newton steps.
///
/// With few elements a reference is never much brighter than its own error, so decoding block by
/// block wastes a good part of the readings. This fit also uses the warm-up, each block's mean and
/// empty columns, and the square terms.
class JointFit {
 public:
  explicit JointFit(Index dimension)
      : beliefs_(dimension <= EarlyReadings::most_elements ? dimension : 0),
        precision_(size(), size()),
        slopes_(size(), panel),
        step_(size()) {}

  /// Replaces the model's evidence, if the readings are all that it has and its rig seems plain.
  void refine(const EarlyReadings& readings, BeamModel& model) {
    if (!readings.complete() || model.slope.exponent() != 0 || model.gains.drift() > 0) return;
    for (Index k = 0; k < elements(); ++k) beliefs_[k] = model.gains.belief(k);
    dark_ = {model.level.dark(), 0};
    fading_ = 0;
    for (int k = 0; k < steps; ++k) {
      start(model);
      linearise(readings, model);
      if (!solve()) return;
    }
    if (!model.guessed()) model.gains.limit_amplitude(0);
    // If the readings miss the fit by more than their noise, they tell so much less.
    const double freedom = used_ - (std::min)(static_cast<double>(size()), most_fitted * used_);
    const double excess = (std::max)(1.0, misfit_ / (freedom + 1e-9));
    for (Index k = 0; k < elements(); ++k)
      model.gains.replace(k, beliefs_[k].discounted(excess, model.gains.prior(k).variance));
    model.level.set_dark(dark_);
  }

 private:
  static constexpr int steps = 3;
  /// The share of the gains by which a step may move them. More is faster, and may diverge.
  static constexpr double trust = 0.5;
  /// Columns at a time, which keeps Eigen's workspaces on the stack.
  static constexpr Index panel = 32;
  /// In variances. A reading further off counts as if it were just so far: in the fit, and in the
  /// measure of its misfit. Lower resists more faults, and learns less from sound readings.
  static constexpr double doubtful = 5;
  static constexpr double outlying = 16;

  /// Of the fading. Lower follows a target that bleaches, and costs a steady one readings.
  static constexpr double fading_precision = 1e5;
  static constexpr double most_fading = 0.03;
  /// The most unknowns that a reading is taken to fix. The prior has the rest.
  static constexpr double most_fitted = 0.7;

  [[nodiscard]] Index elements() const { return std::ssize(beliefs_); }
  /// The unknowns: each gain's two parts, the fading, and the dark level.
  [[nodiscard]] Index size() const { return 2 * elements() + 2; }

  /// The prior. A start at random is among the readings, so it has no mean then.
  void start(const BeamModel& model) {
    precision_.setZero();
    double power = 1e-30;
    for (Index k = 0; k < elements(); ++k) {
      const Prior prior = model.gains.prior(k);
      const Complex mean = beliefs_[k].mean;
      const Complex pull = ((model.guessed() ? prior.mean : 0) - mean) / prior.variance;
      precision_(2 * k, 2 * k) = precision_(2 * k + 1, 2 * k + 1) = 1 / prior.variance;
      set(step_.data(), k, pull);
      set(slopes_.data(), k, {-mean.imag(), mean.real()});
      power += squared(mean);
    }
    precision_(size() - 1, size() - 1) = 1;
    // The warm-up's spread is also its height above the dark. A prior about the last fit's dark
    // level would let the fits wander off.
    step_[size() - 1] = -1 - dark_.mean;
    precision_(size() - 2, size() - 2) = fading_precision;
    step_[size() - 2] = -fading_precision * fading_;
    slopes_(size() - 2, 0) = 0;
    // No reading tells the common phase, so it is pinned where it is.
    slopes_(size() - 1, 0) = 0;
    add_slopes(1, 1e3 * precision_(0, 0) / power);
  }

  static void set(double* unknowns, Index k, Complex value) {
    unknowns[2 * k] = value.real();
    unknowns[2 * k + 1] = value.imag();
  }

  void add_slopes(Index count, double weight) {
    precision_.selfadjointView<Eigen::Lower>().rankUpdate(slopes_.leftCols(count), weight);
  }

  /// The residual that has the same score and information as a reading that is only a lower bound.
  static Power as_bound(Power miss) {
    const double deviation = std::sqrt(miss.variance);
    const double z = std::clamp(miss.mean / deviation, -5.0, 25.0);
    const double hazard =
        std::sqrt(2 / std::numbers::pi) * std::exp(-z * z / 2) / std::erfc(z / std::numbers::sqrt2);
    return {deviation / (hazard - z), miss.variance / (hazard * (hazard - z))};
  }

  /// The unknown part of a pattern's field adds its mean power to the reading, and its square to
  /// the noise.
  void linearise(const EarlyReadings& readings, const BeamModel& model) {
    Index last = readings.size();
    while (last > 0 && !readings.loss(last - 1)) --last;
    Index count = 0;
    used_ = misfit_ = 0;
    for (Index probe = 0; probe < readings.size(); ++probe) {
      const std::optional<double> loss = readings.loss(probe);
      if (!loss) continue;
      Complex field = model.direct;
      double unknown = 0;
      for (Index k = 0; k < elements(); ++k) {
        field += times(readings.setting(k, probe), beliefs_[k].mean);
        unknown += squared(readings.setting(k, probe)) * beliefs_[k].covariance.trace();
      }
      const auto age = static_cast<double>(last - probe);
      const double source = std::exp(fading_ * age);
      unknown *= source;
      const double light = source * squared(field) + unknown;
      const Power miss{
          model.power_of(*loss) - light - dark_.mean,
          model.noise.variance(light) + model.unsteadiness() + unknown * unknown + 1e-5 * light};
      const auto [residual, variance] = model.ceiling.saturates(*loss) ? as_bound(miss) : miss;
      const double surprise = residual * residual / (variance + 2 * squared(field) * unknown);
      ++used_;
      misfit_ += (std::min)(surprise, outlying);
      const double weight = 1 / std::sqrt(variance * (std::max)(1.0, surprise / doubtful));
      for (Index k = 0; k < elements(); ++k)
        set(&slopes_(0, count), k,
            times(2 * weight * source * field, std::conj(readings.setting(k, probe))));
      slopes_(size() - 2, count) = weight * age * light;
      slopes_(size() - 1, count) = weight;
      step_ += weight * residual * slopes_.col(count);
      if (++count == panel) add_slopes(std::exchange(count, 0), 1);
    }
    if (count > 0) add_slopes(count, 1);
  }

  /// Takes the step. The covariance is L⁻ᵀL⁻¹, of which each gain keeps its own 2×2 block.
  bool solve() {
    const Eigen::LLT<Eigen::Ref<Matrix<double>>> factor(precision_);
    if (factor.info() != Eigen::Success) return false;
    for (Index first = 0; first < size(); first += panel) {
      const Index rest = size() - first;
      auto inverse = slopes_.topLeftCorner(rest, (std::min)(panel, rest));
      inverse.setIdentity();
      precision_.bottomRightCorner(rest, rest).triangularView<Eigen::Lower>().solveInPlace(inverse);
      for (Index j = 0; j + 1 < inverse.cols() && first + j < 2 * elements(); j += 2) {
        const auto dot = [&](Index a, Index b) {
          return inverse.col(j + a).dot(inverse.col(j + b));
        };
        beliefs_[(first + j) / 2].covariance = {dot(0, 0), dot(0, 1), dot(1, 1)};
      }
    }
    auto step = slopes_.leftCols(1);
    step = step_;
    factor.solveInPlace(step);
    double energy = 1e-30;
    for (const Belief& belief : beliefs_)
      energy += squared(belief.mean) + belief.covariance.trace();
    const double reach = trust * std::sqrt(energy);
    step *= reach / (std::max)(reach, step.topRows(2 * elements()).norm());
    for (Index k = 0; k < elements(); ++k)
      beliefs_[k].mean += Complex(step(2 * k, 0), step(2 * k + 1, 0));
    fading_ = std::clamp(fading_ + step(size() - 2, 0), -most_fading, most_fading);
    dark_ = {dark_.mean + step(size() - 1, 0), std::pow(precision_(size() - 1, size() - 1), -2)};
    return std::all_of(beliefs_.begin(), beliefs_.end(),
                       [](const Belief& belief) { return squared(belief.mean) < 1e18; });
  }

  std::vector<Belief> beliefs_;
  Power dark_;
  /// The source dims by the factor exp(−`fading_`) a reading.
  double fading_ = 0;
  /// The readings, and their squared residuals over their variances.
  double used_ = 0;
  double misfit_ = 0;
  Matrix<double> precision_;
  /// The derivatives of some readings by the unknowns, over their deviations.
  Matrix<double> slopes_;
  Vector<double> step_;
};

}  // namespace bandit_pca::detail
