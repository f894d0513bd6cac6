#pragma once

#include <bandit_pca/bandit/beamformer/grid_readings.hpp>
#include <bandit_pca/bandit/beamformer/pattern_player.hpp>
#include <bandit_pca/bandit/beamformer/sector_search.hpp>
#include <bandit_pca/beam/common_phase.hpp>
#include <bandit_pca/detector/response_test.hpp>
#include <bandit_pca/readings/loss_estimate.hpp>

namespace bandit_pca::detail {

/// Learns what structure the gains have on a grid, before the elements are learned one by one.
///
/// It searches for the light, and then fits plane waves. Each batch of probes is the best pattern
/// plus draws of its error. It ends once the waves gain less than the elements' own toggles would.
class GridStage {
 public:
  using Field = Aperture::Field;

  GridStage(Grid grid, bool in_use)
      : aperture_(grid),
        in_use_(in_use),
        readings_(aperture_.elements()),
        search_(aperture_),
        gains_(Field::Zero(aperture_.elements())) {}

  /// Fewer elements are learned as soon without.
  static constexpr Index least_elements = 16;

  [[nodiscard]] bool over() const { return over_; }
  /// Whether it has found the light.
  [[nodiscard]] bool found() const { return fit_.has_value(); }
  /// Whether probes that were aimed at it have been seen to outshine random ones between them.
  [[nodiscard]] bool responds() const { return response_.responds(); }
  /// Turned so that the beam arrives at phase 0. Their scale means nothing.
  [[nodiscard]] const Field& gains() const { return gains_; }
  /// At most this share of the power is missed, going by how the last probes were foreseen.
  [[nodiscard]] double error() const { return error_; }
  [[nodiscard]] LossEstimate best_loss() const { return best_loss_; }

  /// Whether `advance` must be called before the next `issue`, and whether it had best be now.
  [[nodiscard]] bool exhausted() const { return !readings_.queued(); }
  [[nodiscard]] bool answered() const { return exhausted() && !readings_.awaited(); }
  [[nodiscard]] Index patterns() const { return readings_.size(); }

  /// Writes the next pattern, and gives its number.
  template <ComplexScalar Scalar>
  Index issue(const Hardware& hardware, Pattern<Scalar>& pattern) {
    const Index number = readings_.issue();
    for (Index k = 0; k < aperture_.elements(); ++k)
      pattern.set(k, hardware, hardware.nearest(Complex(readings_.patterns()(k, number))));
    return number;
  }

  void end(Index number, std::optional<double> loss) {
    const std::optional<double> power = readings_.end(number, loss);
    if (!power) return;
    fresh_ = true;
    const bool proven = window_.energy > 0;
    if (!proven) search_.add(aperture_.spectrum(readings_.patterns().col(number)), *power);
    if (!fit_) return;
    const double expected = readings_.expected(number);
    if (expected <= 0) return;
    const double miss = std::clamp(
        (*power - light().offset) / light().scale - fit_->offset() - expected, -1e9, 1e9);
    window_.add(expected, miss);
    response_.add(
        expected + miss,
        {.deviation = std::sqrt(fit_->noise(0)), .excess = expected, .range = 2 * expected});
    const bool far = std::abs(miss) > (miss < 0 ? far_below : far_above) * expected +
                                          3 * std::sqrt(fit_->noise(expected));
    far_run_ = far ? far_run_ + 1 : 0;
    if (far_run_ < most_far_run * repeats_) return;
    // Either the rig has changed, and what was learned before is worth more than a fit to both, or
    // the light was never there.
    over_ = over_ || proven;
    if (!proven) search_again();
  }

  /// Learns from the readings so far, and lays out more probes unless the stage is over.
  void advance(const Hardware& hardware, Random& random) {
    if (over_) return;
    const bool fresh = std::exchange(fresh_, false);
    const bool full = readings_.size() >= most_patterns();
    if (full && !fresh) return readings_.replay(readings_.size());
    const bool searching = !fit_;
    if (searching && fresh) search(hardware);
    if (fit_) {
      const int later_steps = readings_.size() < quick_fits ? 2 : 1;
      refit(hardware, !searching ? later_steps : full ? only_steps : first_steps, random);
    }
    if (!fit_ && !over_ && !readings_.queued() && !full)
      readings_.add_pattern(search_.probe(aperture_, hardware, random));
    over_ = over_ || full;
  }

  void fields(Archive& archive) {
    bool fitting = fit_.has_value();
    archive(readings_, search_, gains_, fitting);
    if (fitting && archive.loading()) fit_.emplace(aperture_, 0, 0);
    if (fitting) archive(*fit_);
    archive(window_, response_, best_loss_.mean, best_loss_.standard_error, error_, repeats_,
            far_run_, fresh_, over_);
    archive.require(repeats_ >= 1 && repeats_ <= most_repeats && far_run_ >= 0 &&
                    far_run_ < 1 << 30);
    archive.require(readings_.size() <= 2 * most_patterns() && (!fitting || light().scale > 0));
  }

 private:
  /// Shares of d: the readings that cost little even if they find nothing. Where noise is most of
  /// what they show, the elements would take far longer, and so may this stage.
  static constexpr double search_budget = 0.16;
  static constexpr double fit_budget = 0.15;
  static constexpr double noisy_budget = 0.8;
  static constexpr double least_budget = 8;
  /// The same where noise hides only what was found. More wastes more on gains with no structure.
  static constexpr double faint_budget = 0.4;
  /// About the readings over d in which toggles would learn all the gains.
  static constexpr double toggle_readings = 1.5;
  /// An error at which nothing is left for the waves to find.
  static constexpr double enough = 0.01;
  /// A batch is this share of the patterns before it, and progress is judged over this share of the
  /// readings. Less takes more time, and is surer to be cut short by chance.
  static constexpr double batch_share = 0.08;
  static constexpr double window_share = 0.3;
  static constexpr double least_window = 16;
  /// Steps of the fit at first, and the patterns up to which a second step costs little time.
  static constexpr int first_steps = 3;
  static constexpr Index quick_fits = 100;
  /// Steps of a fit that is also the last, after one long sequence. More take more time.
  static constexpr int only_steps = 16;
  /// The norm of a probe's draw over that of the mean. More learns faster, and plays less power.
  static constexpr double boldness = 0.9;
  static constexpr double boldness_in_use = 0.5;
  /// Repeats of a probe, for noise that is worth the gains' whole energy. More make the patterns
  /// last, and learn less from a reading.
  static constexpr double repeats_a_noise = 2.5;
  static constexpr Index most_repeats = 24;
  /// A fit that keeps less than this share of the energy has failed. Late on, the last one stands.
  static constexpr double least_kept = 0.4;
  /// A reading is far off by these shares of its expected power, and so many in a row are a change.
  static constexpr double far_below = 0.9;
  static constexpr double far_above = 8;
  static constexpr int most_far_run = 6;

  /// How the probes since the last judgement were foreseen, and the gains' energy then.
  struct Window {
    double count = 0;
    double light = 0;
    double misses = 0;
    double energy = 0;

    void add(double expected, double miss) {
      ++count;
      light += expected;
      misses += miss * miss;
    }
    void fields(Archive& archive) { archive(count, light, misses, energy); }
  };

  [[nodiscard]] const SectorSearch::Finding& light() const { return search_.finding(); }
  [[nodiscard]] double elements() const { return static_cast<double>(aperture_.elements()); }
  [[nodiscard]] double spread() const { return in_use_ ? boldness_in_use : boldness; }

  /// A fit takes time as their square, and they take at most 2²⁴ numbers.
  [[nodiscard]] Index most_patterns() const {
    return (std::min<Index>)(400, (Index{1} << 24) / aperture_.elements());
  }

  void search(const Hardware& hardware) {
    search_.refit();
    set_gains(hardware, aperture_.gains(Field::Unit(aperture_.waves(), light().wave)), 0);
    if (readings_.count() >= least_budget && search_.found(aperture_, hardware)) {
      fit_.emplace(aperture_, light().wave, std::pow(light().deviation / light().scale, 2));
      return readings_.forget_noise();
    }
    if (readings_.count() < least_budget + search_budget * elements()) return;
    const std::optional<double> noise = readings_.noise();
    if (!noise) return readings_.replay(GridReadings::least_replays);
    const double share = (std::min)(1.0, *noise / (light().deviation * light().deviation + 1e-300));
    over_ = readings_.count() > least_budget + noisy_budget * share * share * elements();
  }

  void search_again() {
    fit_.reset();
    window_ = {};
    far_run_ = 0;
  }

  void refit(const Hardware& hardware, int steps, Random& random) {
    const auto batch = 1 + static_cast<Index>(batch_share * static_cast<double>(readings_.size()));
    WaveFit::Patterns errors;
    readings_.lend(light().offset, light().scale, [&](std::span<WaveReading> readings) {
      for (int k = 1; k <= steps; ++k)
        errors =
            fit_->step(aperture_, readings_.patterns(), readings, k == steps ? batch : 0, random);
    });
    const Field mean = aperture_.gains(fit_->amplitudes());
    const float norm = mean.norm();
    if (!is_finite(norm) || norm * norm <= least_kept * window_.energy ||
        !all_finite(errors.size(), errors.data())) {
      over_ = readings_.count() > fit_budget * elements();
      if (!over_) search_again();
      return;
    }
    const Complex direct = fit_->has_direct() ? fit_->direct() : 0;
    const Complex frame = set_gains(hardware, mean, direct);
    const double power = power_of(
        matched_pattern(hardware, mean.size(), [&](Index k) { return Complex(gains_[k]); }), mean);
    judge(norm * norm);
    best_loss_ = {readings_.loss_of(light().offset + light().scale * (fit_->offset() + power)),
                  light().scale * std::sqrt(fit_->noise(power) + error_ * power * power / 4)};
    const auto add_probe = [&](auto target, Index repeats) {
      const Field pattern = matched_pattern(hardware, mean.size(), target);
      readings_.add_pattern(pattern, repeats, power_of(pattern, mean));
    };
    // Probes that are all bright read much the same if the readings are a frame late.
    if (!responds() && !over_) add_probe([&](Index) { return Hardware().any(random).value; }, 1);
    for (Index k = 0; k < batch && !over_ && readings_.size() < most_patterns(); ++k) {
      Field error = aperture_.gains(errors.col(k));
      error -= mean.dot(error) / (norm * norm) * mean;
      const Field target = mean + static_cast<float>(spread()) * norm * error.normalized();
      // With no direct path the common phase is free, and a table's rounding differs with it.
      const Complex turn = direct != 0.0 ? frame : Hardware().any(random).value;
      add_probe([&](Index j) { return times(turn, Complex(target[j])); }, repeats_);
    }
  }

  [[nodiscard]] double power_of(const Field& pattern, const Field& gains) const {
    return squared(fit_->direct() + Complex(pattern.cwiseProduct(gains).sum()));
  }

  /// Gives the frame.
  Complex set_gains(const Hardware& hardware, const Field& gains, Complex direct) {
    const auto gain = [&](Index k) { return Complex(gains[k]); };
    const Complex frame = CommonPhase().find(hardware, gains.size(), gain, direct);
    gains_ = std::complex<float>(frame) * gains;
    return frame;
  }

  /// Decides whether to go on, and how often to play each probe. Unknown gains of energy U give a
  /// probe of power P the variance 2PU, times the draw's share of the probe.
  void judge(double energy) {
    if (window_.count < (std::max)(least_window, window_share * readings_.count())) return;
    const Window last = std::exchange(window_, {.energy = energy});
    const double power = last.light / last.count;
    const double lever = 2 * power * spread() * spread() / (1 + spread() * spread()) + 1e-100;
    error_ = last.misses / (last.misses + last.count * lever * energy);

    const std::optional<double> variance = readings_.noise();
    const double unexplained = fit_->noise(power) / lever;
    const double noise =
        (std::min)(unexplained, variance.value_or(0) / light().scale / light().scale / lever);
    const double progress = (energy - last.energy) / (energy + unexplained - noise);
    const bool pays = readings_.count() < fit_budget * elements() ||
                      progress * toggle_readings * elements() > last.count;
    const double budget = 3 * noise > unexplained ? noisy_budget
                          : noise > energy        ? faint_budget
                                                  : 0;
    const bool noisy = static_cast<double>(readings_.size()) < budget * elements();
    // Only a pattern that is played again tells noise from gains that have no structure.
    over_ = error_ < enough || (variance && !pays && !noisy);
    if (!variance) {
      if (!pays || unexplained > energy) readings_.replay(GridReadings::least_replays);
      return;
    }
    readings_.forget_noise();
    repeats_ = static_cast<Index>(
        std::clamp(repeats_a_noise * noise / energy - 1, 1.0, double{most_repeats}));
  }

  Aperture aperture_;
  bool in_use_;
  GridReadings readings_;
  SectorSearch search_;
  std::optional<WaveFit> fit_;
  Field gains_;
  Window window_;
  ResponseTest response_;
  LossEstimate best_loss_{0, 0};
  double error_ = 1;
  Index repeats_ = 1;
  int far_run_ = 0;
  /// Whether a reading has come since the last `advance`.
  bool fresh_ = false;
  bool over_ = false;
};

}  // namespace bandit_pca::detail
