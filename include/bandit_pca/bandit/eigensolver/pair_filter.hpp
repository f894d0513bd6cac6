#pragma once

#include <algorithm>
#include <bandit_pca/bandit/eigensolver/pair_probe.hpp>
#include <bandit_pca/bandit/eigensolver/second_opinion.hpp>
#include <bandit_pca/bandit/eigensolver/slow_noise.hpp>
#include <bandit_pca/bandit/eigensolver/spectrum_estimate.hpp>
#include <bandit_pca/bandit/eigensolver/step.hpp>
#include <cmath>
#include <numbers>

namespace bandit_pca::detail {

/// Takes readings into a `SpectrumEstimate`. One of a pair corrects one entry of the matrix, which
/// one Jacobi rotation then removes.
template <int Parts>
class PairFilter : public SpectrumEstimate<Parts> {
  using Base = SpectrumEstimate<Parts>;
  using Base::curve_, Base::gains_, Base::rows_, Base::table_, Base::units_;
  using Base::least_variance_, Base::range_, Base::resolution_, Base::signal_, Base::forgetting;

 public:
  using Base::Base;
  using Base::dimension, Base::may_surprise, Base::residuals, Base::setting, Base::sweeps;
  using Row = typename Base::Row;

  /// What a probe should read.
  struct Forecast {
    Gains::Blend blend;
    /// Null for a column alone, and for a pair that has lost its row since it was drawn.
    PairEvidence* evidence = nullptr;
    /// Of the reading in the entry.
    double slope = 0;
    double gain = 0;
    double height = 0;
    /// The noise's variance, and the entry's part of the residual's, in units of the row's.
    double noise = 1;
    double entry_doubt = 0;
    /// The gains' part of the residual's variance.
    double gain_doubt = 0;
    /// Whether the first column of the pair ranks after the second.
    bool reversed = false;
    bool imaginary = false;
  };

  [[nodiscard]] const SlowNoise& slow_noise() const { return slow_noise_; }

  void start_anew(const Calibration& found) {
    this->calibrate(found);
    slow_noise_ = {};
    held_ = {};
  }

  /// A held reading names its columns by rank, so it is learned from before ranks change.
  void rerank(Index i) {
    if (const Index better = this->challenger(i); better != i) {
      release_held();
      this->swap_ranks(i, better);
    }
  }

  [[nodiscard]] EIGEN_ALWAYS_INLINE Forecast forecast(const PairProbe& probe) {
    Forecast next;
    const Index first = table_.rank(probe.pair.i);
    const Index second = table_.rank(probe.pair.j);
    next.reversed = first > second;
    next.blend = next.reversed ? Gains::Blend{second, first, probe.cos * probe.cos}
                               : Gains::Blend{first, second, probe.sin * probe.sin};
    const auto [i, j, tilt] = next.blend;
    next.gain = gains_.mean(next.blend);
    next.gain_doubt = gains_.variance(i, 1 - tilt, j, tilt);
    next.height = curve_.height(next.gain);
    next.noise = curve_.variance(next.height);
    next.gain += slow_noise_.next();
    if (i == j || i >= gains_.tracked()) return next;
    next.imaginary = probe.pair.phase.imaginary();
    next.evidence = &table_(i, j)[next.imaginary ? Parts - 1 : 0];
    next.slope = probe.slope();
    // The basis has turned since the probe was drawn, by what other answers told of this entry.
    if (const double late = next.evidence->corrected - probe.corrected; late != 0) {
      next.gain += next.slope * late;
      this->add_unchecked(i, j, late);
    }
    if (!next.evidence->unread()) {
      next.entry_doubt =
          (std::min)(next.noise, next.slope * next.slope / (next.evidence->count + 1e-9));
    }
    return next;
  }

  /// The forecast as the guard against glitches needs it.
  [[nodiscard]] EIGEN_ALWAYS_INLINE SecondOpinion::Prior prior(const Forecast& next) const {
    const Residuals& row = row_of(next).residuals;
    const auto d = static_cast<double>(dimension());
    double variance = variance_of(next) + next.gain_doubt;
    if (next.evidence != nullptr && next.evidence->unread()) {
      // An unread entry has its share of a spike, and grows as the column rises.
      variance = unread_scale * variance + range_ * range_ / d;
    }
    return {.gain = next.gain,
            .level = gains_.mean(next.blend),
            .deviation = std::sqrt(variance),
            .tails = least_span_ > 0 ? 1 : row.tails(),
            .height = next.height,
            .range = signal_ ? range_ : 0,
            .largest_signal = may_surprise() ? (1 + range_) * d : range_,
            .lenient = may_surprise(),
            .skewed = this->skewed_,
            .surprises = next.evidence != nullptr ? next.evidence->surprises : 0};
  }

  /// Takes in a reading as `detector` has just screened it, and returns the rotation that the
  /// probe's pair must make.
  EIGEN_ALWAYS_INLINE PairRotation learn(const Forecast& next, double gain,
                                         SecondOpinion::Admitted reading,
                                         const Detector& detector) {
    resolution_ = detector.changes().step();
    least_span_ = detector.tails().bursting() && !this->skewed_
                      ? bursts_a_span * detector.tails().rare_spacing()
                      : 0;
    if (next.evidence == nullptr) {
      if (next.blend.i == next.blend.j) learn_alone(next, reading.residual, reading.capped);
      return {};
    }
    rows_[next.blend.i].twins.note(gain);
    const bool twin = held_.blend == next.blend && held_.slope == -next.slope &&
                      held_.imaginary == next.imaginary;
    watch(next, reading.residual, reading.capped);
    if (twin) {
      const double disputed =
          learn_twins(next, held_.residual + reading.restored, reading.residual);
      return correct(next, reading.residual - reading.restored + 2 * disputed);
    }
    release_held();
    if (next.evidence->unread() && sweeps(next.blend.i) <= 1) {
      return correct(next, learn_first(next, reading.residual));
    }
    hold(next, reading.residual);
    return correct(next, reading.residual);
  }

 private:
  /// An entry is settled when its variance is under this share of a reading's.
  static constexpr double settled = 0.4;
  /// The predicted effect of a rotation on the gains is off by chance, with this multiple of the
  /// variance that its entry explains, and by up to this share with a steady sign.
  static constexpr double shift_noise = 8;
  static constexpr double shift_bias = 0.3;
  /// The variance of four repeats is under a quarter of the true one in one run of seven.
  static constexpr double repeat_margin = 4;
  /// Lower keeps more glitches out of a first sweep, and cuts more true entries.
  static constexpr double unread_scale = 4;
  /// A mean spans this many rare true readings.
  static constexpr double bursts_a_span = 30;
  /// Rotations of two rows by a smaller squared sine are not worth O(d) to follow.
  static constexpr double least_mix = 1e-3;

  /// Twins are disputed above this angle, and this multiple of their sum's variance. Less of either
  /// survives more faults, and slows a sound run.
  static constexpr double wide_turn = 0.03;
  static constexpr double unusual_sum = 3;
  /// Squared, over the noise's variance. Under a narrower range one twin may hold all the signal.
  static constexpr double plain_range = 4;

  /// The first of two readings of one probe with opposite signs. None has a slope of 0.
  struct Held {
    Gains::Blend blend;
    bool imaginary = false;
    double slope = 0;
    double residual = 0;
    double variance = 0;
    double corrected = 0;
    /// Negative if the entry is in such doubt that the residual says little about the noise.
    double height = -1;

    void fields(Archive& archive) {
      archive(blend.i, blend.j, blend.tilt, imaginary, slope, residual, variance, corrected,
              height);
      archive.require(height <= 1);
    }
  };

  [[nodiscard]] const Row& row_of(const Forecast& next) const {
    return rows_[(std::min)(next.blend.i, gains_.tracked() - 1)];
  }

  /// Of a reading's residual, were the gains known.
  [[nodiscard]] double variance_of(const Forecast& next) const {
    return row_of(next).residuals.variance() * (next.noise + next.entry_doubt);
  }

  /// `ambiguous` tells that this variance may be the gains' own errors.
  EIGEN_ALWAYS_INLINE void learn_gains(const Gains::Blend& blend, double residual, double variance,
                                       bool ambiguous) {
    if (blend.i < gains_.tracked()) {
      gains_.loosen(blend.i, 1 + 2 * forgetting / (8 + residuals(blend.i).memory()));
    }
    const double chance = ambiguous ? (std::min)(variance, 2 * units_.repeat_variance) : variance;
    gains_.learn(blend, residual, (std::max)(variance, least_variance_), chance);
  }

  [[gnu::noinline]] void learn_alone(const Forecast& next, double residual, bool capped) {
    release_held();
    if (dimension() == 1) watch(next, residual, capped);
    Row& row = rows_[(std::min)(next.blend.i, gains_.tracked() - 1)];
    const double variance = variance_of(next);
    if (row.misfit.add(residual / std::sqrt(variance + next.gain_doubt), row.residuals.memory())) {
      gains_.unsettle(4 * residual * residual);
    }
    // Slow noise reaches a column alone but cancels between twins, and would bend the curve.
    if (next.gain_doubt < variance && !row.twins.sums_dominate()) curve_.add(next.height, residual);
    learn_gains(next.blend, residual, row.twins.for_gains(variance), false);
  }

  /// A reading of a row's first sweep has no twin. Returns the entry's part of its residual.
  [[gnu::noinline]] double learn_first(const Forecast& next, double residual) {
    Row& row = rows_[next.blend.i];
    const double variance = variance_of(next);
    row.twins.add(residual * residual, repeat_margin * units_.repeat_variance, row.residuals);
    learn_gains(next.blend, residual, variance, false);
    return residual * variance / (variance + next.gain_doubt / 2);
  }

  /// Keeps a reading for its twin. The gains wait for that, so that their errors cancel from the
  /// entry.
  EIGEN_ALWAYS_INLINE void hold(const Forecast& next, double residual) {
    Row& row = rows_[next.blend.i];
    PairEvidence& evidence = *next.evidence;
    if (least_span_ == 0 && row.twins.quiet() && evidence.count > row.twins.worth()) {
      evidence.stiffness *= row.twins.worth() / evidence.count;
      evidence.count = row.twins.worth();
      row.residuals.limit_memory(static_cast<double>(Parts * dimension()));
    }
    const bool clean = next.entry_doubt > 0 && next.entry_doubt < settled * next.noise;
    held_ = {.blend = next.blend,
             .imaginary = next.imaginary,
             .slope = next.slope,
             .residual = residual,
             .variance = variance_of(next),
             .corrected = evidence.corrected,
             .height = clean ? next.height : -1};
  }

  /// A fault in one twin gives their sum and their difference the same size. So if the sum is out
  /// of the ordinary, a wide turn goes only by what both show. Returns the rest of the difference.
  [[nodiscard]] EIGEN_ALWAYS_INLINE double dispute(const Forecast& next, double sum,
                                                   double difference) const {
    if (std::abs(difference * next.slope) <= wide_turn * next.noise * next.evidence->stiffness)
      return 0;
    const Row& row = rows_[next.blend.i];
    const double usual = (std::min)(row.twins.sums(), held_.variance / 2) + next.gain_doubt;
    if (sum * sum <= unusual_sum * usual ||
        range_ * range_ <= plain_range * row.residuals.variance())
      return 0;
    return std::copysign((std::min)(std::abs(difference), std::abs(sum)), difference);
  }

  /// Returns what it leaves out of half their difference.
  EIGEN_ALWAYS_INLINE double learn_twins(const Forecast& next, double first, double second) {
    Row& row = rows_[next.blend.i];
    // As it would have been without the first one's rotation.
    second += next.slope * (next.evidence->corrected - held_.corrected);
    const double sum = (first + second) / 2;
    const double disputed = dispute(next, sum, (first - second) / 2);
    const double difference = (first - second) / 2 - disputed;
    row.twins.add(difference * difference, sum * sum, row.residuals);
    const double standard =
        (next.slope > 0 ? -difference : difference) / std::sqrt(held_.variance / 2);
    // Without noise the entries repeat themselves all the way down.
    if (!row.twins.quiet() &&
        row.change.add(standard, next.evidence->recent, row.residuals.memory()))
      contradict(next.blend.i);
    row.twins.quiet() ? slow_noise_.skip() : slow_noise_.add(sum);
    if (held_.height >= 0) curve_.add(held_.height, std::numbers::sqrt2 * difference);
    // Until a column has been read a few times, only the repeats tell its gain from noise.
    learn_gains(next.blend, sum, row.twins.for_gains(row.residuals.variance() * next.noise) / 2,
                row.twins.quiet() || sweeps(next.blend.i) < 6);
    held_ = {};
    return disputed;
  }

  /// Learns from a held reading whose twin has not followed it.
  EIGEN_ALWAYS_INLINE void release_held() {
    if (held_.slope != 0) learn_held();
  }

  [[gnu::noinline]] void learn_held() {
    Row& row = rows_[held_.blend.i];
    const double square = held_.residual * held_.residual / 2;
    row.twins.add(square, square, row.residuals);
    slow_noise_.skip();
    if (held_.height >= 0) curve_.add(held_.height, held_.residual);
    learn_gains(held_.blend, held_.residual, held_.variance, false);
    held_ = {};
  }

  /// Row i's residuals repeat themselves, so its evidence is worth less than it seems.
  [[gnu::noinline]] void contradict(Index i) {
    Row& row = rows_[i];
    table_.scale(i, 0.5, 0.5);
    row.residuals.limit_memory(row.residuals.memory() / 2);
    gains_.loosen(i, 2);
    row.doubted_until = row.residuals.seen() + row.residuals.memory() / 2;
  }

  /// Discounts a row's evidence if its residuals have shrunk.
  EIGEN_ALWAYS_INLINE void watch(const Forecast& next, double residual, bool capped) {
    const Index i = next.blend.i;
    Row& row = rows_[i];
    const double standard = residual / std::sqrt(variance_of(next) + next.gain_doubt);
    if (!capped) row.residuals.add_tail(standard);
    const double kept = row.residuals.add(standard, {resolution_, least_variance_, least_span_});
    if (PairEvidence* evidence = next.evidence)
      evidence->surprises = SecondOpinion::count_surprise(evidence->surprises, capped);
    if (kept < 1) table_.scale(i, kept, kept);
  }

  /// Turns the residual into a rotation, and moves the gains and the evidence with it.
  EIGEN_ALWAYS_INLINE PairRotation correct(const Forecast& next, double residual) {
    const auto [i, j, tilt] = next.blend;
    PairEvidence& evidence = *next.evidence;
    const PairSetting pair = setting(i, j);
    // A first residual is noise only as far as a repeated probe varies. The rest is the entry.
    const double trust =
        evidence.unread() ? std::clamp(2 * units_.repeat_variance / pair.variance, 1e-3, 1.0) : 1;
    const double score = next.slope / next.noise;
    const Step step = take_step(evidence, pair, next.slope * score, trust);
    const double angle = score * residual * step.compliance;
    evidence.corrected += angle * (std::max)(step.gap, pair.gap);

    PairRotation rotation = PairRotation::of(0, 1, angle);
    const double turned = rotation.sin * rotation.sin;
    const double shift = rotation.shift * step.gap;
    const double unsure = (std::max)(trust, 0.1);
    const double doubt = unsure * shift_noise * turned * step.entry_variance;
    gains_.move(i, shift, doubt, unsure * shift_bias * shift);
    gains_.move(j, -shift, doubt, unsure * shift_bias * shift);
    rows_[i].rise += shift - rows_[i].rise / static_cast<double>(2 * Parts * dimension());
    table_.mix(i, j, turned, j < gains_.tracked() && turned > least_mix);
    if (!next.reversed) rotation.sin = -rotation.sin;
    return rotation;
  }

  friend class Archive;
  void fields(Archive& archive) {
    Base::fields(archive);
    archive.working([&] { archive(slow_noise_, held_); });
    archive.require(held_.blend.i >= 0 && held_.blend.i < table_.rows() && held_.blend.j >= 0 &&
                    held_.blend.j < dimension());
  }

  SlowNoise slow_noise_;
  Held held_;
  /// While rare true readings carry the variance, the readings that a mean must span. Otherwise 0.
  double least_span_ = 0;
};

}  // namespace bandit_pca::detail
