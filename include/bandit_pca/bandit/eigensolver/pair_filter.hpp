#pragma once

#include <algorithm>
#include <bandit_pca/bandit/eigensolver/alarms.hpp>
#include <bandit_pca/bandit/eigensolver/drift.hpp>
#include <bandit_pca/bandit/eigensolver/first_readings.hpp>
#include <bandit_pca/bandit/eigensolver/gains.hpp>
#include <bandit_pca/bandit/eigensolver/noise_curve.hpp>
#include <bandit_pca/bandit/eigensolver/pair_probe.hpp>
#include <bandit_pca/bandit/eigensolver/pair_table.hpp>
#include <bandit_pca/bandit/eigensolver/residuals.hpp>
#include <bandit_pca/bandit/eigensolver/second_opinion.hpp>
#include <bandit_pca/bandit/eigensolver/step.hpp>
#include <bandit_pca/bandit/eigensolver/twins.hpp>
#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

namespace bandit_pca::detail {

/// What is known of the matrix, in a basis that is turned so that its estimate stays diagonal.
///
/// Columns go by rank. The first k are the *leaders*. The next few are their *rivals*, of which the
/// last is a scout, and the rest are the bulk. Each leader and rival has a *row*: its pairs with
/// the ranks after it. A reading of a pair corrects one entry, which one Jacobi rotation then
/// removes.
template <int Parts>
class PairFilter {
 public:
  /// What the readings of one row have been like.
  struct Row {
    Residuals residuals;
    Twins twins{};
    CreepAlarm creep{};
    MisfitAlarm misfit{};
    /// How far the column's gain has risen in about the last sweep.
    double rise = 0;

    void fields(Archive& archive) { archive(residuals, twins, creep, misfit, rise); }
  };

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

  /// `precision` is the relative rounding error of a probe.
  PairFilter(Index dimension, Index rank, double precision)
      : rank_(rank),
        precision_(precision),
        table_(dimension, rows_for(dimension, rank + most_rivals)),
        gains_(dimension, rows_for(dimension, rank + 1)),
        rows_(table_.rows()) {}

  [[nodiscard]] Index dimension() const { return table_.dimension(); }
  /// From the lowest gain to the highest.
  [[nodiscard]] double range() const { return range_; }
  [[nodiscard]] const Calibration& units() const { return units_; }
  /// k.
  [[nodiscard]] Index rank() const { return rank_; }
  [[nodiscard]] const Gains& gains() const { return gains_; }
  [[nodiscard]] const Drift& drift() const { return drift_; }
  [[nodiscard]] const NoiseCurve& curve() const { return curve_; }
  [[nodiscard]] const Row& row(Index i) const { return rows_[i]; }
  [[nodiscard]] const Residuals& residuals(Index i) const { return rows_[i].residuals; }
  /// The least recent change of the readings.
  [[nodiscard]] double resolution() const { return resolution_; }
  [[nodiscard]] const PairTable<Parts>& table() const { return table_; }
  PairTable<Parts>& table() { return table_; }

  void start_in_given_basis() { given_basis_ = true; }

  /// Takes the first `columns` as found already, as if by `readings` readings in all.
  void trust(Index columns, double readings) {
    trusted_ = (std::min)(columns, gains_.tracked());
    const double each = readings / static_cast<double>(Parts * dimension() * trusted_);
    for (Index i = 0; i < trusted_; ++i) {
      for (Index j = i + 1; j < dimension(); ++j) {
        for (PairEvidence& part : table_(i, j)) part.count = each;
      }
    }
  }

  /// Starts on a new level and scale. The evidence on the pairs stays. If the noise has clearly
  /// changed, the gaps are taken to have changed with it.
  void calibrate(const Calibration& found) {
    const double conversion =
        std::clamp(units_.unit, 1e-9 * found.unit, 1e9 * found.unit) / found.unit;
    for (Index i = 0; i < table_.rows(); ++i) {
      const double deviation = std::sqrt(residuals(i).variance());
      const bool same = deviation * conversion > 0.25 && deviation * conversion < 4;
      table_.scale(i, 1, same ? conversion : 1 / deviation);
      rows_[i] = {{1, found.kurtosis}};
    }
    units_ = found;
    gains_.reset((std::max<Index>)(trusted_, 1), found.level);
    curve_ = {};
    drift_ = {};
    held_ = {};
    span_gains();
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
    next.gain += drift_.next();
    if (i == j || i >= gains_.tracked()) return next;
    next.imaginary = probe.pair.phase.imaginary();
    next.evidence = &table_(i, j)[next.imaginary ? Parts - 1 : 0];
    next.slope = 2 * probe.pair.phase.sign() * probe.cos * probe.sin;
    // The basis has turned since the probe was drawn, by what other answers told of this entry.
    next.gain += next.slope * (next.evidence->corrected - probe.corrected);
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
            .deviation = std::sqrt(variance),
            .tails = least_span_ > 0 ? 1 : row.tails(),
            .height = next.height,
            .range = signal_ ? range_ : 0,
            // In a basis that is not random, one column may hold d times what has shown.
            .reach = given_basis_ && sweeps(0) < 6 ? (1 + range_) * d : range_,
            .surprises = next.evidence != nullptr ? next.evidence->surprises : 0};
  }

  /// Takes in a reading as `guard` has just screened it, and returns the rotation that the probe's
  /// pair must make.
  EIGEN_ALWAYS_INLINE PairRotation learn(const Forecast& next, SecondOpinion::Screened reading,
                                         const GlitchGuard& guard) {
    resolution_ = guard.resolution().step();
    least_span_ = guard.bursting() ? bursts_a_span * guard.rare_spacing() : 0;
    if (next.evidence == nullptr) {
      if (next.blend.i == next.blend.j) learn_alone(next, reading.residual, guard.capped());
      return {};
    }
    const bool twin = held_.blend == next.blend && held_.slope == -next.slope &&
                      held_.imaginary == next.imaginary;
    watch(next, reading.residual, guard.capped(), twin);
    if (twin) {
      learn_twins(next, held_.residual + reading.restored, reading.residual);
      return correct(next, reading.residual - reading.restored);
    }
    release_held();
    if (next.evidence->unread() && sweeps(next.blend.i) <= 1) {
      return correct(next, learn_first(next, reading.residual));
    }
    hold(next, reading.residual);
    return correct(next, reading.residual);
  }

  /// The level keeps shifting, by about this much. So that is noise, and the gains are in doubt.
  void widen(double shift) {
    for (Row& row : rows_) row.residuals.widen(shift * shift);
    gains_.unsettle(shift * shift);
  }

  /// The O(d) work that is done every so many `readings`.
  void review(double readings) {
    const Residuals& lead = residuals(0);
    const double memory = static_cast<double>(rank_) * (readings + lead.memory());
    const double kept = 1 / (1 + forgetting * readings / memory);
    // No gain is known better than the readings that still count could tell it.
    const double least = rows_[0].twins.for_gains(lead.variance()) / (8 * memory);
    gains_.review(kept, least, 16 * (range_ * range_ + lead.variance()));
    span_gains();
    curve_.refit(kept, lead.kurtosis());
    choose_rivals();
  }

  /// Gives rank i to a column after it whose gain is clearly higher, if there is one. O(d).
  void promote(Index i) {
    Index best = i;
    // The gains in the bulk are too rough to unseat a leader of long standing.
    const Index end =
        i < rank_ && sweeps(i) > 6 && gains_.tracked() > rank_ ? gains_.tracked() : dimension();
    for (Index j = i + 1; j < end; ++j) {
      const double lead = gains_[j] - gains_[i];
      if (gains_[j] > gains_[best] &&
          lead * lead > clear_lead * clear_lead * gains_.gap_variance(i, j)) {
        best = j;
      }
    }
    if (best == i) return;
    release_held();
    if (best < gains_.tracked()) std::swap(rows_[i], rows_[best]);
    table_.swap(i, best);
    gains_.swap(i, best);
  }

  /// The squared Frobenius norm of a bulk, less its level, whose gains have this variance. It holds
  /// on average over random bases.
  [[nodiscard]] double bulk_norm(double spread) const {
    const auto bulk = static_cast<double>(dimension() - gains_.tracked());
    return spread * bulk * bulk * Parts / 2;
  }

  /// Of the tracked rank i and a rank j after it.
  [[nodiscard]] EIGEN_ALWAYS_INLINE PairSetting setting(Index i, Index j) const {
    const bool in_bulk = j >= gains_.tracked();
    return {.gap = (std::max)(0.0, gains_[i] - gains_[j]),
            .gap_variance = gains_.gap_variance(i, j),
            .variance = residuals(i).variance(),
            .places = in_bulk ? static_cast<double>(dimension() - i) : 1,
            .hidden_variance = in_bulk ? bulk_variance_ : 0};
  }

  /// Of the bulk's eigenvalues.
  [[nodiscard]] double bulk_variance() const { return bulk_variance_; }

  /// How often row i has been read from end to end.
  [[nodiscard]] double sweeps(Index i) const {
    return residuals(i).seen() / static_cast<double>(Parts * (std::max<Index>)(1, dimension() - i));
  }

 private:
  /// More rivals resolve a denser spectrum, and take memory.
  static constexpr int most_rivals = 8;
  /// A rival whose height above the bulk is this share of the last leader's gets a scout after it.
  static constexpr double close = 0.25;
  /// In standard errors.
  static constexpr double clear_lead = 4;
  /// Gains weigh a reading by this power of its date, since the columns keep turning.
  static constexpr double forgetting = 2;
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

  static Index rows_for(Index dimension, Index wanted) {
    return (std::max<Index>)(1, (std::min)(dimension - 1, wanted));
  }

  [[nodiscard]] const Row& row_of(const Forecast& next) const {
    return rows_[(std::min)(next.blend.i, gains_.tracked() - 1)];
  }

  void span_gains() {
    double lowest = gains_[0];
    double highest = lowest;
    for (Index j = 1; j < dimension(); ++j) {
      lowest = (std::min)(lowest, gains_[j]);
      highest = (std::max)(highest, gains_[j]);
    }
    const double margin = std::sqrt(gains_.gap_variance(0, dimension() - 1));
    curve_.set_range(lowest - margin, highest + margin);
    range_ = highest - lowest;
    signal_ = gains_[0] - gains_.level() > 6 * margin;
    // Rounding, of the probe and of the loss.
    const double size = (std::max)(-lowest, highest) + std::abs(units_.gain(0));
    const double rounding = precision_ * range_ + std::numeric_limits<double>::epsilon() * size;
    least_variance_ = (std::max)(rounding * rounding, 1e-40);
    const Index bulk = (std::max<Index>)(1, dimension() - gains_.tracked());
    bulk_variance_ = bulk_norm(gains_.spread()) / static_cast<double>(bulk);
  }

  void choose_rivals() {
    const Index last = gains_.tracked() - 1;
    if (last < rank_) return;
    const double bar = close * (std::max)(0.0, gains_[rank_ - 1] - gains_.level());
    const double doubt = 2 * std::sqrt(gains_.gap_variance(last, dimension() - 1));
    if (last + 1 < table_.rows() && gains_[last] - gains_.level() > bar + doubt) {
      rows_[last + 1] = {{residuals(last).variance(), residuals(last).kurtosis()}};
      gains_.track_next(residuals(last).variance() / 8);
    } else if (last > rank_ && gains_[last - 1] - gains_.level() < bar / 2) {
      gains_.release_last();
    }
  }

  /// Of a reading's residual, were the gains known.
  [[nodiscard]] double variance_of(const Forecast& next) const {
    return row_of(next).residuals.variance() * (next.noise + next.entry_doubt);
  }

  /// `ambiguous` tells that this variance may be the gains' own errors.
  void learn_gains(const Gains::Blend& blend, double residual, double variance, bool ambiguous) {
    if (blend.i < gains_.tracked()) {
      gains_.loosen(blend.i, 1 + 2 * forgetting / (8 + residuals(blend.i).memory()));
    }
    const double chance = ambiguous ? (std::min)(variance, 2 * units_.repeat_variance) : variance;
    gains_.learn(blend, residual, (std::max)(variance, least_variance_), chance);
  }

  void learn_alone(const Forecast& next, double residual, bool capped) {
    release_held();
    if (dimension() == 1) watch(next, residual, capped, false);
    Row& row = rows_[(std::min)(next.blend.i, gains_.tracked() - 1)];
    const double variance = variance_of(next);
    if (row.misfit.add(residual / std::sqrt(variance + next.gain_doubt))) {
      gains_.unsettle(4 * residual * residual);
    }
    // Slow noise reaches a column alone but cancels between twins, and would bend the curve.
    if (next.gain_doubt < variance && !row.twins.drifting()) curve_.add(next.height, residual);
    learn_gains(next.blend, residual, row.twins.for_gains(variance), false);
  }

  /// A reading of a row's first sweep has no twin. Returns the entry's part of its residual.
  double learn_first(const Forecast& next, double residual) {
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

  EIGEN_ALWAYS_INLINE void learn_twins(const Forecast& next, double first, double second) {
    Row& row = rows_[next.blend.i];
    // As it would have been without the first one's rotation.
    second += next.slope * (next.evidence->corrected - held_.corrected);
    const double sum = (first + second) / 2;
    const double difference = (first - second) / 2;
    row.twins.add(difference * difference, sum * sum, row.residuals);
    row.twins.quiet() ? drift_.skip() : drift_.add(sum);
    if (held_.height >= 0) curve_.add(held_.height, std::numbers::sqrt2 * difference);
    // Until a column has been read a few times, only the repeats tell its gain from noise.
    learn_gains(next.blend, sum, row.twins.for_gains(row.residuals.variance() * next.noise) / 2,
                row.twins.quiet() || sweeps(next.blend.i) < 6);
    held_ = {};
  }

  /// Learns from a held reading whose twin has not followed it.
  void release_held() {
    if (held_.slope == 0) return;
    Row& row = rows_[held_.blend.i];
    const double square = held_.residual * held_.residual / 2;
    row.twins.add(square, square, row.residuals);
    drift_.skip();
    if (held_.height >= 0) curve_.add(held_.height, held_.residual);
    learn_gains(held_.blend, held_.residual, held_.variance, false);
    held_ = {};
  }

  /// Discounts a row's evidence if its residuals have shrunk, or repeat themselves.
  EIGEN_ALWAYS_INLINE void watch(const Forecast& next, double residual, bool capped, bool twin) {
    const Index i = next.blend.i;
    Row& row = rows_[i];
    const double standard = residual / std::sqrt(variance_of(next) + next.gain_doubt);
    if (!capped) row.residuals.add_tail(standard);
    double kept = row.residuals.add(standard, {resolution_, least_variance_, least_span_});
    if (PairEvidence* evidence = next.evidence) {
      const double score = std::clamp(next.slope > 0 ? standard : -standard, -3.0, 3.0);
      // The trend fades so that it spans the entry's last readings, about a quarter of them.
      const double fading = twin ? 0 : (std::min)(1.0, 4 * next.entry_doubt / next.noise);
      if (fading > 0 &&
          row.creep.add(score * std::clamp(evidence->trend * std::sqrt(fading), -3.0, 3.0))) {
        kept /= 2;
        row.residuals.limit_memory(row.residuals.memory() / 2);
        gains_.loosen(i, 2);
      }
      evidence->trend = static_cast<float>((1 - fading) * evidence->trend + score);
      evidence->surprises = SecondOpinion::count_surprise(evidence->surprises, capped);
    }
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
    archive(table_, gains_, trusted_, given_basis_, units_, least_variance_, range_, signal_,
            bulk_variance_, resolution_);
    for (Row& row : rows_) archive(row);
    archive.require(gains_.tracked() >= rows_for(dimension(), rank_ + 1) &&
                    gains_.tracked() <= table_.rows() && least_variance_ > 0);
    archive.working([&] { archive(curve_, drift_, held_); });
    archive.require(held_.blend.i >= 0 && held_.blend.i < table_.rows() && held_.blend.j >= 0 &&
                    held_.blend.j < dimension());
  }

  Index rank_;
  double precision_;
  PairTable<Parts> table_;
  Gains gains_;
  std::vector<Row> rows_;
  NoiseCurve curve_;
  Drift drift_;
  Held held_;
  /// The columns that were guessed.
  Index trusted_ = 0;
  bool given_basis_ = false;
  Calibration units_;
  double resolution_ = 0;
  /// While rare true readings carry the variance, the readings that a mean must span. Otherwise 0.
  double least_span_ = 0;
  double least_variance_ = 1;
  /// From the lowest gain to the highest.
  double range_ = 0;
  /// Whether the first column stands clearly above the bulk.
  bool signal_ = false;
  /// Of the bulk's eigenvalues.
  double bulk_variance_ = 0;
};

}  // namespace bandit_pca::detail
