#pragma once

#include <bandit_pca/bandit/beamformer/beam_model.hpp>
#include <bandit_pca/bandit/beamformer/trend.hpp>
#include <bandit_pca/beam/walsh.hpp>
#include <numeric>

namespace bandit_pca::detail {

/// Turns a block's readings into one measurement for each toggled element, in O(B log B).
///
/// With the reference field R and the toggles' fields xⱼ = pⱼgⱼ, a row reads |R + Σ±xⱼ|². Once the
/// believed part is taken off, a Walsh transform leaves 2·Re(R̄xⱼ) in column j. The unknown part of
/// the square term is *crosstalk*: the product of two toggles lands on the xor of their columns.
class Decoder {
 public:
  /// With room for blocks of this size.
  explicit Decoder(Index size = 0) : trend_(size) {
    fields_.reserve(size);
    rows_.reserve(size);
    sound_.reserve(size);
    for (auto* values : {&signals_, &crosstalk_, &work_}) values->reserve(size);
  }

  /// Teaches `model` the block, which may lack readings. Returns false, with the gains untouched,
  /// if the rig is no longer the one that the model knows.
  bool decode(const Block& block, BeamModel& model) {
    Pass pass{&block, &model, phasor(block.reference + model.direct)};
    sound_.assign(block.answered.begin(), block.answered.end());
    rows_.resize(block.issued);
    for (Index place = 0; place < block.issued; ++place) rows_[place] = block.row(place);
    all_sound_ = take_first_readings(pass);
    if (!all_sound_) return true;
    predict(pass);
    const bool fine = model.detector.changes().step() < scatter(pass);
    all_sound_ = !Ceiling::spoils(model.ceiling.screen(block, fine), block);
    if (!all_sound_) {
      leave_out_stuck(block, model.ceiling);
      return !model.ceiling.give_up();
    }
    if (at_ceiling(pass)) return true;
    if (!check(pass)) return false;
    if (!all_sound_ && !take_first_readings(pass)) return true;
    if (!screen(pass)) return false;
    if (pass.used < least_readings) return true;
    transform(pass);
    if (too_quiet(pass)) return false;
    model.record.add(pass.level);
    // The unknown power is known only by its prior, to within a third, and by chance.
    const double doubt = 0.1 + 1 / static_cast<double>(1 + block.toggles());
    const Power read{
        pass.level - pass.toggles.unknown,
        model.unsteadiness() + pass.noise / pass.used + doubt * std::pow(pass.toggles.unknown, 2)};
    const Power power = model.level.power(pass.reference, read);
    measure_noise(pass, power.mean);
    model.add_slope(power, measure_gains(pass, fit_reference(pass, power)));
    model.level.add(pass.reference, read);
    model.last_slope = pass.slope;
    return true;
  }

  /// Of the last block: whether the reading in this place was learned from, and whether all were.
  [[nodiscard]] bool sound(Index place) const { return sound_[place] != 0; }
  [[nodiscard]] bool all_sound() const { return all_sound_; }

 private:
  static constexpr std::size_t sample = 15;
  static constexpr int least_readings = 3;
  /// In deviations of a whole reading. Lower drops smaller glitches, and more of the signal.
  static constexpr double outlying = 4;
  /// The share of the noise law that counts against an outlier, as outliers swell that law. Less
  /// drops more of them, and more sound readings.
  static constexpr double trusted_noise = 0.25;
  /// Of the light: how far a block's level may always be off. Less starts again on rigs with next
  /// to no noise.
  static constexpr double level_doubt = 0.02;
  /// In empty columns: the weight of the noise law against one block's own noise.
  static constexpr double curve_weight = 4;

  /// What is known so far of the block at hand.
  struct Pass {
    const Block* block = nullptr;
    BeamModel* model = nullptr;
    /// The reference's believed phase, in which all fields here are given.
    Complex phase;
    double slope = 1;
    /// The reference as it was believed, and the amplitude with which the rows are predicted.
    FieldPower reference{};
    double amplitude = 0;
    /// The toggles' total power, and the variance of their fields along the reference.
    FieldPower toggles{};
    double along = 0;
    /// The first readings, their median, and their rows.
    std::array<double, sample> powers{};
    double centre = 0;
    std::array<std::uint32_t, sample> rows{};
    std::size_t sampled = 0;
    /// The readings that count, and their mean and variance less the toggles' believed part.
    double used = 0;
    double level = 0;
    double variance = 0;
    /// The variance of a reading's noise, and what the missing readings add to it.
    double noise = 0;
    double missing = 0;
  };

  /// One toggle, whose field is `probe`·g.
  struct Toggled {
    Belief belief;
    Complex probe;
    Complex field;
  };

  /// R, and the covariance of its error.
  struct Reference {
    Complex field;
    Symmetric<double> covariance;
  };

  static Toggled toggled(const Pass& pass, Index j) {
    const Block::Column& column = pass.block->columns[j];
    const Belief belief = pass.model->gains.belief(column.element);
    const Complex probe = times(pass.slope * std::conj(pass.phase), Complex(column.half_step));
    return {belief, probe, times(probe, belief.mean)};
  }

  bool take_first_readings(Pass& pass) const {
    pass.sampled = 0;
    for (Index place = 0; place < pass.block->issued && pass.sampled < sample; ++place) {
      if (!sound(place)) continue;
      pass.rows[pass.sampled] = rows_[place];
      pass.powers[pass.sampled++] = pass.model->power_of(pass.block->losses[place]);
    }
    pass.centre = median(pass.powers, pass.sampled);
    return pass.sampled >= least_readings;
  }

  /// Finds the toggles' believed field in each row, and the crosstalk's variance in each column.
  void predict(Pass& pass) {
    const BeamModel& model = *pass.model;
    pass.slope = model.slope_at(pass.centre - model.level.dark());
    const double square = pass.slope * pass.slope;
    pass.reference = {square * squared(pass.block->reference + model.direct),
                      square * pass.block->reference_variance};
    pass.amplitude = std::sqrt(model.level.calibration() * pass.reference.known);
    const Index size = pass.block->size();
    fields_.assign(size, 0);
    crosstalk_.assign(size, 0);
    work_.assign(size, 0);
    for (Index j = 0; j < pass.block->toggles(); ++j) {
      const auto [belief, probe, field] = toggled(pass, j);
      const double unknown = squared(probe) * belief.covariance.trace();
      const Index column = pass.block->column(j);
      fields_[column] = std::complex<float>(field);
      crosstalk_[column] = static_cast<float>((std::min)(unknown, most_float));
      work_[column] = static_cast<float>((std::min)(unknown + 2 * squared(field), most_float));
      pass.toggles.known += squared(field);
      pass.toggles.unknown += unknown;
      pass.along += belief.variance_of(probe);
    }
    walsh_transform(fields_.data(), size);
    walsh_transform(crosstalk_.data(), size);
    walsh_transform(work_.data(), size);
    for (Index k = 0; k < size; ++k) crosstalk_[k] *= work_[k] / static_cast<float>(size);
    walsh_transform(crosstalk_.data(), size);
    for (float& variance : crosstalk_) variance = (std::max)(variance, 0.0F);
  }

  [[nodiscard]] double predicted(const Pass& pass, std::uint32_t row) const {
    const Complex field(fields_[row]);
    return squared(field) + 2 * pass.amplitude * field.real();
  }

  /// The variance of a reading, beside its noise, on a reference of this power.
  static double signal_variance(const Pass& pass, double light) {
    return 4 * light * pass.along + pass.toggles.crosstalk();
  }

  /// The deviation of the block's readings about their level and the toggles' believed part.
  static double scatter(const Pass& pass) {
    const double light = pass.amplitude * pass.amplitude;
    return std::sqrt(signal_variance(pass, light) +
                     pass.model->noise.variance(light + pass.toggles.known + pass.toggles.unknown));
  }

  /// Suspects a ceiling whose readings differ, as noise is added after it.
  bool at_ceiling(const Pass& pass) {
    BeamModel& model = *pass.model;
    if (pass.sampled <= sample / 2 || model.ceiling.loss() || !model.response.alarm() ||
        model.slope.exponent() > 0)
      return false;
    const double deviation = spread(pass.powers, pass.centre, pass.sampled);
    if (!model.record.flattened(pass.centre, deviation * deviation, std::pow(scatter(pass), 2)))
      return false;
    model.suspect_ceiling(pass.centre, deviation);
    leave_out(0, pass.block->issued);
    return true;
  }

  /// Leaves out the readings of an outage. They are held against the level that was expected, and
  /// not the block's own. Returns false if the outage has lasted too long to be one.
  bool check(const Pass& pass) {
    const Block& block = *pass.block;
    BeamModel& model = *pass.model;
    const Power level = model.level.predict(pass.reference);
    const double light = pass.amplitude * pass.amplitude;
    const double varying = scatter(pass);
    const double deviation = std::sqrt(level.variance + model.unsteadiness() + varying * varying +
                                       std::pow(level_doubt * light, 2));
    if (!is_finite(deviation) || deviation > 1e25) return false;
    Index held = 0;
    for (Index place = 0; place < block.issued; ++place) {
      if (!sound(place)) continue;
      const double power = model.power_of(block.losses[place]);
      const double expected = level.mean + pass.toggles.unknown + predicted(pass, rows_[place]);
      const auto verdict = model.detector.check(
          -power, {.loss = -expected, .deviation = deviation, .variation = varying});
      if (verdict == Detector::Verdict::recalibrate) return false;
      if (verdict == Detector::Verdict::hold) continue;
      if (verdict == Detector::Verdict::skip) leave_out(held, place + 1);
      held = place + 1;
    }
    // The block cannot wait for those that are still held to be settled.
    if (model.detector.out() || model.detector.held() > 1) leave_out(held, block.issued);
    return true;
  }

  void leave_out(Index first, Index end) {
    std::fill(sound_.begin() + first, sound_.begin() + end, 0);
    all_sound_ = false;
  }

  /// A detector that is stuck looks saturated, so a reading counts only after one that is not.
  void leave_out_stuck(const Block& block, const Ceiling& ceiling) {
    for (Index place = 0; place < block.issued; ++place) {
      const std::optional<double> before = place > 0 ? block.loss(place - 1) : std::nullopt;
      if (!before || ceiling.saturates(*before)) sound_[place] = 0;
    }
  }

  /// Drops the glitches, and keeps the other residuals in `work_`, in the order of play. Returns
  /// false if they are out of all range.
  bool screen(Pass& pass) {
    const Block& block = *pass.block;
    BeamModel& model = *pass.model;
    for (std::size_t k = 0; k < pass.sampled; ++k) pass.powers[k] -= predicted(pass, pass.rows[k]);
    const double centre = median(pass.powers, pass.sampled);
    const double light = (std::max)(centre - model.level.dark(), pass.amplitude * pass.amplitude);
    const double signal = signal_variance(pass, light);
    pass.noise = model.noise.variance(light + pass.toggles.known);
    const bool analogue = model.detector.changes().analogue(std::sqrt(signal + pass.noise));
    const double deviation =
        (std::max)(spread(pass.powers, centre, pass.sampled),
                   std::sqrt(signal + (analogue ? trusted_noise : 1) * pass.noise));
    const double scales = std::abs(centre) + deviation + pass.toggles.known + pass.amplitude;
    if (!is_finite(scales) || scales > 1e25) return false;
    work_.clear();
    for (Index place = 0; place < block.issued; ++place) {
      if (!sound(place)) continue;
      const double expected = predicted(pass, rows_[place]);
      const double residual =
          -model.detector.screen(-model.power_of(block.losses[place]),
                                 {.loss = -centre - expected,
                                  .deviation = deviation,
                                  .covariate = expected > pass.toggles.known ? 1.0 : 0.0});
      // An outlier is dropped, unless rare counts may be all the signal there is.
      const bool outlier =
          model.detector.tails().last().capped || std::abs(residual) > outlying * deviation;
      if (outlier && (analogue || signal > pass.noise)) {
        sound_[place] = 0;
        continue;
      }
      work_.push_back(static_cast<float>(residual));
    }
    pass.used = static_cast<double>(work_.size());
    pass.level = centre;
    return true;
  }

  /// Takes the level and the trend off the residuals, and transforms them.
  void transform(Pass& pass) {
    const Block& block = *pass.block;
    const auto average = [&] {
      return std::accumulate(work_.begin(), work_.end(), 0.0) / pass.used;
    };
    const double level = average();
    const double trend = trend_.remove(work_, level);
    pass.model->add_trend(trend, pass.noise, pass.used);
    pass.level += level;
    const double mean = trend > 0 ? average() : level;
    const double share = 1 / pass.used;
    signals_.assign(block.size(), 0);
    for (Index place = 0, k = 0; place < block.issued; ++place) {
      if (!sound(place)) continue;
      const double residual = work_[k++] - mean;
      signals_[rows_[place]] = static_cast<float>(share * residual);
      pass.variance += share * residual * residual;
    }
    pass.missing = (1 - pass.used / static_cast<double>(block.size())) *
                   (std::max)(0.0, pass.variance - pass.noise);
    walsh_transform(signals_.data(), block.size());
  }

  static bool too_quiet(const Pass& pass) {
    BeamModel& model = *pass.model;
    return model.noise_matters(pass.noise, pass.level - model.level.dark()) &&
           model.record.too_quiet(pass.variance / pass.noise, pass.used);
  }

  /// The empty columns hold only noise and crosstalk. In a folded block, only noise.
  void measure_noise(Pass& pass, double reference_power) {
    const Block& block = *pass.block;
    const Index end = block.toggles() < block.size() / 2 ? block.size() / 2 : block.size() - 1;
    const auto empties = static_cast<double>(end - block.toggles());
    const auto residual = [&](Index j) { return signals_[block.column(j)] * std::sqrt(pass.used); };
    double squares = 0;
    for (Index j = block.toggles(); j < end; ++j) squares += residual(j) * residual(j);

    // If the signals are larger than was believed, so is their crosstalk.
    const double noise = (std::max)(squares / (std::max)(empties, 1.0), pass.noise);
    const double growth = std::clamp(
        (pass.variance - noise) / (4 * reference_power * pass.along + 1e-100), 1.0, 10.0);
    const FieldPower grown{pass.toggles.known, growth * pass.toggles.unknown};
    const auto factor = static_cast<float>(grown.crosstalk() / (pass.toggles.crosstalk() + 1e-100));
    for (float& variance : crosstalk_) variance *= factor;

    NoiseLaw& curve = pass.model->noise;
    const double brightness = reference_power + pass.toggles.known + pass.toggles.unknown;
    for (Index j = block.toggles(); j < end; ++j) {
      const double crosstalk = pass.used * crosstalk_[block.column(j)] + pass.missing;
      curve.add(brightness, residual(j), crosstalk);
      squares -= crosstalk;
    }
    curve.refit(pass.model->detector.changes().step());
    // Too much trust in a block does lasting harm, and too little does not.
    const double usual = curve.variance(brightness);
    pass.noise = usual * (1 + 1 / std::sqrt(curve.count() + 1)) + pass.missing +
                 (std::max)(0.0, squares - empties * usual) / (empties + curve_weight);
  }

  /// Toggle j's 2·Re(R̄x) as it was measured, and the variance of that.
  [[nodiscard]] double signal(const Pass& pass, Index j, Complex field) const {
    return signals_[pass.block->column(j)] + 2 * pass.amplitude * field.real();
  }
  [[nodiscard]] double variance(const Pass& pass, Index j) const {
    return pass.noise / pass.used + crosstalk_[pass.block->column(j)];
  }

  /// The block's mean gives |R|. The toggles whose fields are known refine that, and give its
  /// phase. Most of R's error is shared with the blocks before, and so is no error of the phase.
  [[nodiscard]] Reference fit_reference(const Pass& pass, Power power) const {
    const double amplitude = std::sqrt(power.mean);
    const double along = power.variance / (4 * power.mean) + 1e-4 * power.mean;
    const double across = std::clamp(pass.reference.unknown, 1e-8 * power.mean, power.mean) / 4;
    Symmetric<double> precision{1 / along, 0, 1 / across};
    Complex pull;
    for (Index j = 0; j < pass.block->toggles(); ++j) {
      const auto [belief, probe, field] = toggled(pass, j);
      const double weight = 1 / (variance(pass, j) + 4 * power.mean * belief.variance_of(probe));
      pull += 2 * weight * (signal(pass, j, field) - 2 * amplitude * field.real()) * field;
      precision.add(field, 4 * weight);
    }
    const Symmetric<double> covariance = precision.inverse();
    return {amplitude + covariance * pull, covariance};
  }

  [[nodiscard]] Score measure_gains(const Pass& pass, const Reference& reference) const {
    Score sum;
    for (Index j = 0; j < pass.block->toggles(); ++j) {
      const auto [belief, probe, field] = toggled(pass, j);
      const double blur = 4 * inner(field, reference.covariance * field) +
                          reference.covariance.trace() * squared(probe) * belief.covariance.trace();
      const Measurement found{.probe = 2.0 * times(std::conj(reference.field), probe),
                              .value = signal(pass, j, field),
                              .variance = variance(pass, j) + (std::max)(blur, 0.0)};
      sum += pass.model->gains.add(pass.block->columns[j].element, belief, found);
    }
    return sum;
  }

  /// A product of two sums of 2²⁴ of these fits a float.
  static constexpr double most_float = 1e11;

  /// By row, the toggles' believed field. By column, the residual and the crosstalk's variance.
  std::vector<std::complex<float>> fields_;
  std::vector<float> signals_;
  std::vector<float> crosstalk_;
  std::vector<float> work_;
  Trend trend_;
  /// By place.
  std::vector<std::uint32_t> rows_;
  std::vector<std::uint8_t> sound_;
  bool all_sound_ = true;
};

}  // namespace bandit_pca::detail
