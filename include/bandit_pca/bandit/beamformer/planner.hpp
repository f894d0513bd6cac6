#pragma once

#include <bandit_pca/bandit/beamformer/beam_model.hpp>
#include <bandit_pca/bandit/beamformer/design_search.hpp>
#include <bandit_pca/bandit/beamformer/pattern_player.hpp>
#include <bandit_pca/bandit/beamformer/ranking.hpp>

namespace bandit_pca::detail {

/// Lays out the next block: every element holds its best setting, but for those with most to gain.
class Planner {
 public:
  Planner(const Hardware& hardware, Index dimension, bool in_use)
      : in_use_(in_use), common_phase_(hardware.any_phase() ? 0 : dimension), ranking_(dimension) {
    restart();
  }

  /// The first block has about 2√d readings, whose gains about double the first reference.
  void restart() {
    most_order_ = (std::max)(2, std::ilogb(2 * std::sqrt(elements())));
    design_ = {.order = most_order_, .precision = 10 * elements()};
    usual_calibration_ = 1;
    planned_ = framed_ = 0;
  }

  /// Fills `block`, and sets `player` to its row 0. `flying` are the blocks that still await
  /// readings. `joint` is whether a `JointFit` will follow the decoding.
  template <ComplexScalar Scalar>
  void plan(const Hardware& hardware, BeamModel& model, std::span<const Block> flying, bool joint,
            Block& block, PatternPlayer<Scalar>& player, Random& random) {
    anticipate(flying, model.direct);
    find_frame(hardware, model);
    const Complex frame = probing_frame(hardware, model, random);
    double dimming = 0;
    double start = 0;
    const auto prospect = [&](Index k) {
      const Belief belief = model.gains.belief(k);
      return Prospect(hardware, awaited_.empty() ? belief : belief.after(awaited_[k]),
                      is_dimmed(k, dimming, start) ? -frame : frame);
    };
    const auto hold_all = [&] {
      block.reference = block.reference_variance = 0;
      FieldPower gains;
      for (Index k = 0; k < dimension(); ++k) {
        const Prospect element = prospect(k);
        player.pattern().set(k, hardware, element.held());
        ranking_.set(k, element.gain(design_.precision));
        add_to_reference(block, element, element.held().value, 1);
        gains.known += element.stake() * element.stake();
        gains.unknown += element.belief().covariance.trace();
      }
      return gains;
    };

    player.start();
    const FieldPower gains = hold_all();
    ranking_.sort(random);
    Outlook outlook = look_out(hardware, model, modulus(block.reference + model.direct), gains);
    if (joint) outlook.crosstalk = joint_crosstalk;
    design_ = search_.best(outlook, design_, [&](Index rank) { return prospect(ranking_[rank]); });
    most_order_ = (std::max)(most_order_, design_.order + 1);
    planned_ += static_cast<double>(design_.size());
    if (design_.dimming > 0) {
      dimming = design_.dimming;
      start = random.uniform();
      hold_all();
    }

    for (const std::int32_t k : ranking_.take(design_.toggles)) {
      const Prospect element = prospect(k);
      std::optional<Toggle> toggle = element.toggle(hardware, design_.precision, design_.price);
      if (!toggle) continue;
      if (random.bits() % 2 == 0) std::swap(toggle->first, toggle->second);
      player.add_toggle(k, hardware, toggle->first, toggle->second);
      block.columns.push_back({k, std::complex<float>(toggle->half_step())});
      add_to_reference(block, element, element.held().value, -1);
      add_to_reference(block, element, toggle->middle(), 1);
    }
    block.reference_variance = (std::max)(block.reference_variance, 0.0);
    block.precision = design_.precision;
    block.resize(design_.size());
    if (in_use_) get_used_to(outlook, block);
  }

  /// The believed fields grew by this factor, which the calibration gave up.
  void rescale(double growth) {
    usual_calibration_ = std::clamp(usual_calibration_ / (growth * growth), 1e-6, 1e6);
  }

  [[nodiscard]] bool in_use() const { return in_use_; }

  /// Its workspace, lent so that starting again allocates nothing.
  [[nodiscard]] CommonPhase& common_phase() { return common_phase_; }

  void fields(Archive& archive) {
    archive(in_use_, planned_);
    archive.working([&] {
      archive(design_, most_order_);
      if (archive.version() == 1) archive.drop<Complex>();
      archive(framed_, usual_calibration_);
    });
    archive.require(most_order_ >= 2 && most_order_ <= 30 && planned_ >= 0);
  }

 private:
  /// A block lasts at most this share of τ.
  static constexpr double most_staleness = 0.125;
  /// The share of the crosstalk that a `JointFit` leaves.
  static constexpr double joint_crosstalk = 0.02;
  /// An error at the present common phase. Higher seeks a better one sooner, and delays the first
  /// focus.
  static constexpr double focused = 0.2;
  /// Times d readings. Fewer finds a drift on two settings sooner, and delays a small `error()`.
  static constexpr double young = 10;
  /// For a beam in use, factors on the two horizons. Higher ones probe harder.
  static constexpr double drift_horizon = 0.7;
  static constexpr double steady_horizon = 0.75;
  /// A beam in use may dim by this share, as sources do, before it is probed for the cause.
  static constexpr double usual_dimming = 0.05;

  [[nodiscard]] Index dimension() const { return ranking_.size(); }
  [[nodiscard]] double elements() const { return static_cast<double>(dimension()); }

  static void add_to_reference(Block& block, const Prospect& element, Complex setting,
                               double sign) {
    block.reference += sign * times(setting, element.belief().mean);
    block.reference_variance += sign * squared(setting) * element.belief().covariance.trace();
  }

  /// Counts the precision that the readings in flight will bring, so that none is sought twice.
  void anticipate(std::span<const Block> flying, Complex direct) {
    awaited_.clear();
    for (const Block& block : flying) {
      if (!block.open || block.toggles() == 0) continue;
      awaited_.resize(dimension());
      const double share = 1 - static_cast<double>(block.ended) / static_cast<double>(block.size());
      const Complex phase = phasor(block.reference + direct);
      for (const auto& [element, half_step] : block.columns)
        awaited_[element].add(times(phase, std::conj(Complex(half_step))), share * block.precision);
    }
  }

  /// The common phase of a table's settings. It moves slowly, and costs a sort.
  void find_frame(const Hardware& hardware, BeamModel& model) {
    const double memory = 1 / (model.gains.drift() + 1 / (planned_ + 1));
    if (planned_ - framed_ < memory / 4) return;
    model.find_frame(hardware, common_phase_);
    framed_ = planned_;
  }

  /// Two settings show only the part of each gain that is in phase with the beam, and another
  /// common phase may be better. Once that is the greater doubt, the beam is formed a quarter turn
  /// away.
  Complex probing_frame(const Hardware& hardware, BeamModel& model, Random& random) const {
    if (hardware.corners() != 2 || in_use_ || !model.warmed_up()) return model.frame;
    const BeamModel::Shortfall shortfall = model.shortfall(hardware);
    const double error = BeamModel::Shortfall{shortfall.amplitude, shortfall.settings}.error();
    if (shortfall.phase <= shortfall.settings || error > focused) return model.frame;
    // A drift shows only at the beam's own phase, so in time half of the blocks stay there.
    const double older = planned_ - young * elements();
    if (older > 0 && 2 * random.uniform() * planned_ < older) return model.frame;
    const Complex frame = times(model.frame, Complex(0, 1));
    model.gains.break_symmetry(
        times(frame, phasor(hardware.corner(0).value - hardware.corner(1).value)), random);
    return frame;
  }

  [[nodiscard]] Outlook look_out(const Hardware& hardware, const BeamModel& model, double amplitude,
                                 FieldPower gains) const {
    const double drift = model.gains.drift();
    const double longest = (std::min)(static_cast<double>(most_block_size(dimension())),
                                      (std::max)(8.0, most_staleness / (drift + 1e-30)));
    // Empty columns cost most where there is least noise, and matter least there.
    const double empty_share =
        (0.2 + 3 * design_.noisiness) * (0.01 + 1 / std::sqrt(planned_ + 20));
    Outlook outlook{.hardware = &hardware,
                    .model = &model,
                    .dimension = dimension(),
                    .amplitude = amplitude,
                    .calibration = model.level.calibration(),
                    .gain = model.last_slope * model.last_slope,
                    .empty_share = empty_share,
                    .most_order = (std::min)(most_order_, std::ilogb(longest))};
    if (!in_use_) return outlook;
    // What is learned now pays until later readings, or the drift, have made it needless. The
    // latter is the time constant of the filter's variance.
    const double age = planned_ + 4 * elements();
    const double forgetting = drift * (1 + 2 * gains.known / (gains.unknown + 1e-100));
    outlook.horizon = 1 / (forgetting / drift_horizon + 1 / (steady_horizon * age));
    outlook.allowance = unexplained_loss(outlook.calibration);
    return outlook;
  }

  /// A beam that is hardly probed shows a drift first in its power. So as much may be spent on
  /// probes as has been lost without a reason.
  [[nodiscard]] double unexplained_loss(double calibration) const {
    return std::clamp(1 - calibration / usual_calibration_ - usual_dimming, 0.0, 0.5);
  }

  /// A loss becomes usual only as fast as probes are spent on finding its reason.
  void get_used_to(const Outlook& outlook, const Block& block) {
    const double rise = outlook.calibration - usual_calibration_;
    const double spent =
        (std::min)(outlook.allowance, static_cast<double>(block.toggles()) / elements());
    const double rate = (rise > 0 ? 0.25 : spent) * static_cast<double>(block.size()) / elements();
    usual_calibration_ += rise * (std::min)(1.0, rate);
  }

  bool in_use_;
  Design design_;
  /// A block is at most twice as long as any before.
  int most_order_ = 2;
  /// The readings planned since the start, and up to the last search for the frame.
  double planned_ = 0;
  double framed_ = 0;
  double usual_calibration_ = 1;
  DesignSearch search_;
  CommonPhase common_phase_;
  Ranking ranking_;
  /// For each element, the precision that is in flight. Empty if there is none.
  std::vector<Symmetric<float>> awaited_;
};

}  // namespace bandit_pca::detail
