#pragma once

#include <algorithm>
#include <bandit_pca/bandit/eigensolver/first_readings.hpp>
#include <bandit_pca/bandit/eigensolver/gains.hpp>
#include <bandit_pca/bandit/eigensolver/noise_curve.hpp>
#include <bandit_pca/bandit/eigensolver/pair_probe.hpp>
#include <bandit_pca/bandit/eigensolver/pair_table.hpp>
#include <bandit_pca/bandit/eigensolver/residuals.hpp>
#include <bandit_pca/bandit/eigensolver/second_opinion.hpp>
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
  [[nodiscard]] const NoiseCurve& curve() const { return curve_; }
  [[nodiscard]] const Residuals& row(Index i) const { return rows_[i]; }
  [[nodiscard]] const PairTable<Parts>& table() const { return table_; }
  PairTable<Parts>& table() { return table_; }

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
      const double deviation = std::sqrt(rows_[i].variance());
      const bool same = deviation * conversion > 0.25 && deviation * conversion < 4;
      table_.scale(i, 1, same ? conversion : 1 / deviation);
      rows_[i] = {1, found.kurtosis};
    }
    units_ = found;
    gains_.reset((std::max<Index>)(trusted_, 1), found.level);
    curve_ = {};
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
    if (i == j || i >= gains_.tracked()) return next;
    next.imaginary = probe.pair.phase.imaginary();
    next.evidence = &table_(i, j)[next.imaginary ? Parts - 1 : 0];
    next.slope = 2 * probe.pair.phase.sign() * probe.cos * probe.sin;
    // The basis has turned since the probe was drawn, by what other answers told of this entry.
    next.gain += next.slope * (next.evidence->corrected - probe.corrected);
    if (next.evidence->stiffness > 0) {
      next.entry_doubt =
          (std::min)(next.noise, next.slope * next.slope / (next.evidence->count + 1e-9));
    }
    return next;
  }

  /// The forecast as the guard against glitches needs it.
  [[nodiscard]] EIGEN_ALWAYS_INLINE SecondOpinion::Prior prior(const Forecast& next) const {
    const Residuals& row = row_of(next);
    double variance = row.variance() * (next.noise + next.entry_doubt) + next.gain_doubt;
    if (next.evidence != nullptr && next.evidence->stiffness == 0) {
      // An unread entry has its share of a spike, and grows as the column rises.
      variance = unread_scale * variance + range_ * range_ / static_cast<double>(dimension());
    }
    return {.gain = next.gain,
            .deviation = std::sqrt(variance),
            .kurtosis = row.kurtosis(),
            .height = next.height,
            .range = signal_ ? range_ : 0,
            .keeps_surprising = next.evidence != nullptr && next.evidence->surprises > 3};
  }

  /// Takes in a reading whose gain lay `residual` above the forecast, as `guard` has just
  /// screened it. Returns the rotation that the probe's pair must make.
  EIGEN_ALWAYS_INLINE PairRotation learn(const Forecast& next, SecondOpinion::Screened screened,
                                         const GlitchGuard& guard) {
    const auto [residual, restored] = screened;
    const Index i = next.blend.i;
    if (next.evidence == nullptr && i != next.blend.j) return {};
    const bool twin = next.evidence != nullptr && held_.blend == next.blend &&
                      held_.slope == -next.slope && held_.imaginary == next.imaginary;
    if (next.evidence != nullptr || dimension() == 1) watch(next, residual, guard, twin);
    const double variance = row_of(next).variance() * (next.noise + next.entry_doubt);

    if (twin) {
      held_.residual += restored;
      learn_twins(next, residual);
      return correct(next, residual - restored);
    }
    release_held();
    if (next.evidence == nullptr) {
      if (next.gain_doubt < variance) curve_.add(next.height, residual);
      learn_gains(next.blend, residual, alone_variance(row_of(next), variance));
      return {};
    }
    Residuals& row = rows_[i];
    if (next.evidence->stiffness == 0 && row.seen() <= Parts * static_cast<double>(dimension())) {
      row.add_twins(residual * residual, second_trust * units_.repeat_variance);
      learn_gains(next.blend, residual, variance);
      // The gains have taken their share of the residual.
      return correct(next, residual * variance / (variance + first_split * next.gain_doubt));
    }
    if (row.quiet() && next.evidence->count > row.worth()) {
      next.evidence->stiffness *= (row.worth() + 1e-9) / next.evidence->count;
      next.evidence->count = row.worth() + 1e-9;
      row.limit_memory(quiet_memory * Parts * static_cast<double>(dimension()));
    }
    held_ = {next.blend,
             next.imaginary,
             next.slope,
             residual,
             variance,
             next.evidence->corrected,
             next.entry_doubt > 0 && next.entry_doubt < settled * next.noise ? next.height : -1};
    return correct(next, residual);
  }

  /// The O(d) work that is done every so many `readings`.
  void review(double readings) {
    const double kept = 1 / (1 + forgetting * readings / (readings + rows_[0].memory()) /
                                     static_cast<double>(rank_));
    // No gain is known better than the readings that still count could tell it.
    const Residuals& lead = rows_[0];
    const double least = alone_variance(lead, lead.variance()) /
                         (8 * (1 + lead.memory()) * static_cast<double>(rank_));
    gains_.review(kept, least, 16 * (range_ * range_ + lead.variance()));
    span_gains();
    curve_.refit(kept, rows_[0].kurtosis());
    choose_rivals();
  }

  /// Gives rank i to a column after it whose gain is clearly higher, if there is one. O(d).
  void promote(Index i) {
    Index best = i;
    for (Index j = i + 1; j < dimension(); ++j) {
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

  /// The gap that sets the steps towards the bulk. Steps suit the narrowest gap that the bulk may
  /// hide: one that is k times too long costs k/2, and one that is too short stalls.
  [[nodiscard]] double cautious_gap(double gap) const {
    const double square = gap * gap;
    if (!(square > 1e-200)) return gap;
    return gap * (std::max)(least_gap_share, square / (square + bulk_caution * bulk_variance_));
  }

 private:
  /// More rivals resolve a denser spectrum, and take memory.
  static constexpr int most_rivals = 8;
  /// A rival whose height above the bulk is this share of the last leader's gets a scout after it.
  static constexpr double close = 0.25;
  /// In standard errors.
  static constexpr double clear_lead = 3;
  /// Gains weigh a reading by this power of its date, since the columns keep turning.
  static constexpr double forgetting = 2;
  /// An entry is settled when its variance is under this share of a reading's.
  static constexpr double settled = 0.4;
  /// Higher is safer on a wide bulk, and noisier. See `cautious_gap`.
  static constexpr double bulk_caution = 12;
  static constexpr double least_gap_share = 0.125;
  /// A spike shows among n columns once its squared gain is this many times n entry variances.
  static constexpr double visible = 3;
  /// The share of a rotation's predicted effect on the gains that may be wrong.
  static constexpr double shift_bias = 0.3;
  static constexpr double shift_noise = 8;
  static constexpr double first_split = 0.5;
  static constexpr double quiet_memory = 1;
  static constexpr double second_trust = 4;

  static constexpr double unread_scale = 4;
  static constexpr double unsure_least = 0.1;

  /// How fast the stiffness follows a gap that has narrowed, as a power of the count.
  static constexpr double softening = 4;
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

  [[nodiscard]] const Residuals& row_of(const Forecast& next) const {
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
    signal_ = gains_[0] - gains_.level() > 2 * clear_lead * margin;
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
      rows_[last + 1] = {rows_[last].variance(), rows_[last].kurtosis()};
      gains_.track_next(rows_[last].variance() / 8);
    } else if (last > rank_ && gains_[last - 1] - gains_.level() < bar / 2) {
      gains_.release_last();
    }
  }

  /// A column alone has no entry in its reading, which may be most of a young row's `variance`.
  [[nodiscard]] double alone_variance(const Residuals& row, double variance) const {
    return row.quiet() ? std::clamp(2 * row.twin_variance(), 1e-4 * variance, variance) : variance;
  }

  void learn_gains(const Gains::Blend& blend, double residual, double variance, bool noise = true) {
    const Residuals& row = rows_[(std::min)(blend.i, gains_.tracked() - 1)];
    const double sweeps = row.seen() / static_cast<double>(Parts * dimension());
    // Until a column has been read a few times, only the repeats tell its gain from noise.
    const double chance =
        sweeps > 1 && sweeps < 6 ? (std::min)(variance, 2 * units_.repeat_variance) : variance;
    if (blend.i < gains_.tracked()) {
      gains_.loosen(blend.i, 1 + 2 * forgetting / (8 + rows_[blend.i].memory()));
    }
    gains_.learn(blend, residual, variance, noise ? chance : 0);
  }

  /// The entry cancels from the sum of the held reading and its twin, which leaves the gains.
  EIGEN_ALWAYS_INLINE void learn_twins(const Forecast& next, double residual) {
    Residuals& row = rows_[next.blend.i];
    const double second = residual + next.slope * (next.evidence->corrected - held_.corrected);
    const double sum = (held_.residual + second) / 2;
    const double difference = (held_.residual - second) / 2;
    row.add_twins(difference * difference, sum * sum);
    if (held_.height >= 0) curve_.add(held_.height, std::numbers::sqrt2 * difference);
    const double variance = row.lopsided() ? row.twin_variance() : row.variance() * next.noise / 2;
    learn_gains(next.blend, sum, (std::max)(variance, least_variance_), !row.quiet());
    held_ = {};
  }

  /// Learns from a held reading whose twin has not followed it.
  void release_held() {
    if (held_.slope == 0) return;
    const double square = held_.residual * held_.residual / 2;
    rows_[held_.blend.i].add_twins(square, square);
    if (held_.height >= 0) curve_.add(held_.height, held_.residual);
    learn_gains(held_.blend, held_.residual, held_.variance);
    held_ = {};
  }

  /// Lets the row's `Residuals` discount its evidence.
  EIGEN_ALWAYS_INLINE void watch(const Forecast& next, double residual, const GlitchGuard& guard,
                                 bool twin) {
    const Index i = next.blend.i;
    Residuals& row = rows_[i];
    const double expected = row.variance() * (next.noise + next.entry_doubt) + next.gain_doubt;
    const double standard = residual / std::sqrt(expected);
    if (!guard.capped()) row.add_tail(standard);
    double kept =
        row.add(standard * standard * row.variance(), guard.resolution().step(), least_variance_);
    if (PairEvidence* evidence = next.evidence) {
      const double score = std::clamp(next.slope > 0 ? standard : -standard, -3.0, 3.0);
      // The trend spans about half of the entry's readings.
      const double share = next.entry_doubt / next.noise;
      if (share > 0 && !twin) {
        const double trend = evidence->trend * std::sqrt((std::min)(1.0, 4 * share));
        const double alarmed = row.add_product(score * std::clamp(trend, -3.0, 3.0));
        if (alarmed < 1) gains_.loosen(i, 1 / alarmed);
        kept *= alarmed;
      }
      const double fading = twin ? 1 : (std::max)(0.0, 1 - 4 * share);
      evidence->trend = static_cast<float>(fading * evidence->trend + score);
      evidence->surprises = std::clamp(evidence->surprises + (guard.capped() ? 3 : -1), 0, 6);
    }
    if (kept < 1) table_.scale(i, kept, kept);
  }

  /// The Bayesian step for one spike, whose angle to each column has the precision gap·D/variance.
  EIGEN_ALWAYS_INLINE PairRotation correct(const Forecast& next, double residual) {
    const auto [i, j, tilt] = next.blend;
    PairEvidence& evidence = *next.evidence;
    const bool in_bulk = j >= gains_.tracked();
    const double row_variance = rows_[i].variance();
    const double weight = next.slope * next.slope / next.noise;
    // A first residual is noise only as far as a repeated probe varies. The rest is the entry.
    const bool unread = evidence.stiffness == 0;
    const double noise_share =
        unread ? std::clamp(2 * units_.repeat_variance / row_variance, 1e-3, 1.0) : 1;
    evidence.count = noise_share * evidence.count + weight;
    const double share = weight / evidence.count;
    const double variance = row_variance / evidence.count;

    const double seen_gap = (std::max)(0.0, gains_[i] - gains_[j]);
    const double narrow = in_bulk ? cautious_gap(seen_gap) : seen_gap;
    const double gap =
        std::sqrt(narrow * narrow + variance + (std::min)(gains_.gap_variance(i, j), 4 * variance));
    evidence.stiffness += gap * (unread ? evidence.count : weight);
    evidence.stiffness -= (std::min)(1.0, softening * share) *
                          (std::max)(0.0, evidence.stiffness - evidence.count * gap);
    // The prior: a spike spread over the bulk, as strong as it can be without having shown.
    const double places = in_bulk ? static_cast<double>(dimension() - i) : 1;
    const double spike = (std::max)(seen_gap, std::sqrt(visible * places * variance));
    // However cautious the gap, no step does more than remove the residual.
    const double stiffness = (std::max)(
        evidence.stiffness + noise_share * row_variance * places / spike, weight * seen_gap);

    const double angle = next.slope * residual / (next.noise * stiffness);
    evidence.corrected += angle * (std::max)(gap, seen_gap);
    PairRotation rotation = PairRotation::of(0, 1, angle);
    const double turned = rotation.sin * rotation.sin;
    const double shift = rotation.shift * gap;
    rows_[i].add_rise(shift, Parts * dimension());
    const double unsure = (std::max)(noise_share, unsure_least);
    const double doubt = shift_noise * turned * variance * unsure;
    gains_.move(i, shift, doubt, shift_bias * shift * unsure);
    gains_.move(j, -shift, doubt, shift_bias * shift * unsure);
    table_.mix(i, j, turned, !in_bulk && turned > least_mix);
    if (!next.reversed) rotation.sin = -rotation.sin;
    return rotation;
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(table_, gains_, trusted_, units_, least_variance_, range_, signal_, bulk_variance_);
    for (Residuals& row : rows_) archive(row);
    archive.require(gains_.tracked() >= rows_for(dimension(), rank_ + 1) &&
                    gains_.tracked() <= table_.rows() && least_variance_ > 0);
    archive.working([&] { archive(curve_, held_); });
    archive.require(held_.blend.i >= 0 && held_.blend.i < table_.rows() && held_.blend.j >= 0 &&
                    held_.blend.j < dimension());
  }

  Index rank_;
  double precision_;
  PairTable<Parts> table_;
  Gains gains_;
  std::vector<Residuals> rows_;
  NoiseCurve curve_;
  Held held_;
  /// The columns that were guessed.
  Index trusted_ = 0;
  Calibration units_;
  double least_variance_ = 1;
  /// From the lowest gain to the highest.
  double range_ = 0;
  /// Whether the first column stands clearly above the bulk.
  bool signal_ = false;
  /// Of the bulk's eigenvalues.
  double bulk_variance_ = 0;
};

}  // namespace bandit_pca::detail
