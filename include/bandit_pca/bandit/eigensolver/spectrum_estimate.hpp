#pragma once

#include <algorithm>
#include <bandit_pca/bandit/eigensolver/alarms.hpp>
#include <bandit_pca/bandit/eigensolver/first_readings.hpp>
#include <bandit_pca/bandit/eigensolver/gains.hpp>
#include <bandit_pca/bandit/eigensolver/noise_curve.hpp>
#include <bandit_pca/bandit/eigensolver/pair_table.hpp>
#include <bandit_pca/bandit/eigensolver/residuals.hpp>
#include <bandit_pca/bandit/eigensolver/step.hpp>
#include <bandit_pca/bandit/eigensolver/twins.hpp>
#include <cmath>
#include <limits>
#include <vector>

namespace bandit_pca::detail {

/// What is known of the matrix, in a basis that is turned so that its estimate stays diagonal.
///
/// Columns go by rank. The first k are the *leaders*. The next few are their *rivals*, of which the
/// last is a scout, and the rest are the bulk. Each leader and rival has a *row*: its pairs with
/// the ranks after it. `PairFilter` takes in the readings.
template <int Parts>
class SpectrumEstimate {
 public:
  /// What the readings of one row have been like.
  struct Row {
    Residuals residuals;
    Twins twins{};
    MisfitAlarm misfit{};
    ChangeAlarm change{};
    /// How far the column's gain has risen in about the last sweep.
    double rise = 0;
    /// Its readings have contradicted the estimate, which is in doubt until it has seen this many.
    double doubted_until = 0;

    void fields(Archive& archive) {
      archive(residuals);
      // Version 1 held the monitors here.
      if (archive.version() == 1) archive.drop_range<double>(7);
      archive.working([&] { archive(twins, change, misfit, rise, doubted_until); });
    }
  };

  /// `precision` is the relative rounding error of a probe.
  SpectrumEstimate(Index dimension, Index rank, double precision)
      : rank_(rank),
        precision_(precision),
        table_(dimension, rows_for(dimension, rank + most_rivals)),
        gains_(dimension, rows_for(dimension, rank + 1)),
        rows_(table_.rows()) {}

  [[nodiscard]] Index dimension() const { return table_.dimension(); }
  /// From the lowest gain to the highest.
  [[nodiscard]] double range() const { return range_; }
  [[nodiscard]] const Calibration& units() const { return units_; }
  /// Whether the first column stands clearly above the bulk.
  [[nodiscard]] bool signal() const { return signal_; }
  /// k.
  [[nodiscard]] Index rank() const { return rank_; }
  [[nodiscard]] const Gains& gains() const { return gains_; }
  [[nodiscard]] const NoiseCurve& curve() const { return curve_; }
  [[nodiscard]] const Row& row(Index i) const { return rows_[i]; }
  [[nodiscard]] const Residuals& residuals(Index i) const { return rows_[i].residuals; }
  /// The least recent change of the readings.
  [[nodiscard]] double resolution() const { return resolution_; }
  [[nodiscard]] const PairTable<Parts>& table() const { return table_; }
  PairTable<Parts>& table() { return table_; }

  void start_in_given_basis() { given_basis_ = true; }

  /// The bulk's columns have been shuffled. No claim is made until they have been read again.
  void leave_given_basis() {
    given_basis_ = false;
    gains_.forget_bulk();
    rows_[0].doubted_until = residuals(0).seen() + 4.0 * Parts * static_cast<double>(dimension());
  }

  [[nodiscard]] bool given_basis() const { return given_basis_; }
  [[nodiscard]] bool has_guess() const { return trusted_ > 0; }

  /// In a basis that is not random, one column may at first hold d times what has shown.
  [[nodiscard]] bool may_surprise() const { return given_basis_ && sweeps(0) < 4; }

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
    skewed_ = false;
    span_gains();
  }

  /// Readings may from now on stray by this much, and the gains are in doubt.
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
    // Rare true readings pass for a long tail when they are first let in, but then dwarf the gains.
    const double strength = range_ * range_ / lead.variance();
    skewed_ = skewed_ ? 16 * strength > 1
                      : signal_ && lead.memory() > 2000 && lead.tails() > 1.3 && 4 * strength > 1;
    curve_.refit(kept, lead.kurtosis());
    choose_rivals();
    // It is a sum over about one reading of each entry.
    const double entries =
        Parts * static_cast<double>(rank_) * static_cast<double>(dimension() - rank_);
    unchecked_ *= entries / (entries + readings);
  }

  /// The rank after i whose gain is highest and clearly higher, or else i. O(d).
  [[nodiscard]] Index challenger(Index i) const {
    Index best = i;
    // The gains are too rough to unseat a leader of long standing on a slim margin, or from the
    // bulk. Its own rotations will do that if need be.
    const bool established = i < rank_ && sweeps(i) > 6 && gains_.tracked() > rank_;
    const double margin = established ? 2.5 * clear_lead : clear_lead;
    const Index end = established ? gains_.tracked() : dimension();
    for (Index j = i + 1; j < end; ++j) {
      const double lead = gains_[j] - gains_[i];
      if (gains_[j] > gains_[best] && lead * lead > margin * margin * gains_.gap_variance(i, j)) {
        best = j;
      }
    }
    return best;
  }

  void swap_ranks(Index i, Index best) {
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

  /// About the squared angle by which the leaders' span has turned since the probes now being
  /// answered were drawn. No reading has checked that turn.
  [[nodiscard]] double unchecked() const { return unchecked_; }

  /// How often row i has been read from end to end.
  [[nodiscard]] double sweeps(Index i) const {
    return residuals(i).seen() / static_cast<double>(Parts * (std::max<Index>)(1, dimension() - i));
  }

 private:
  template <int>
  friend class PairFilter;

  /// More rivals resolve a denser spectrum, and take memory.
  static constexpr int most_rivals = 8;
  /// A rival whose height above the bulk is this share of the last leader's gets a scout after it.
  static constexpr double close = 0.25;
  /// In standard errors.
  static constexpr double clear_lead = 4;
  /// Gains weigh a reading by this power of its date, since the columns keep turning.
  static constexpr double forgetting = 2;

  static Index rows_for(Index dimension, Index wanted) {
    return (std::max<Index>)(1, (std::min)(dimension - 1, wanted));
  }

  /// Entry (i, j) was corrected by `late` while a probe of it was in flight.
  void add_unchecked(Index i, Index j, double late) {
    if (i >= rank_ || j < rank_) return;
    const double angle = late / (std::max)(std::abs(late), gains_[i] - gains_[j]);
    unchecked_ += angle * angle;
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

  friend class Archive;
  void fields(Archive& archive) {
    archive(table_, gains_, trusted_, given_basis_, units_);
    // Version 1 held what follows from the gains here.
    if (archive.version() == 1) archive.drop_range<std::uint64_t>(6);
    for (Row& row : rows_) archive(row);
    archive.require(gains_.tracked() >= rows_for(dimension(), rank_ + 1) &&
                    gains_.tracked() <= table_.rows());
    archive.working([&] {
      archive(curve_, least_variance_, range_, signal_, skewed_, bulk_variance_, resolution_,
              unchecked_);
    });
    if (archive.rebuilding()) span_gains();
    archive.require(unchecked_ >= 0 && least_variance_ > 0);
  }

  Index rank_;
  double precision_;
  PairTable<Parts> table_;
  Gains gains_;
  std::vector<Row> rows_;
  NoiseCurve curve_;
  /// The columns that were guessed.
  Index trusted_ = 0;
  bool given_basis_ = false;
  Calibration units_;
  double resolution_ = 0;
  double least_variance_ = 1;
  /// From the lowest gain to the highest.
  double range_ = 0;
  bool signal_ = false;
  /// Whether its readings have shown a long tail on a wide body, once they were many, and the
  /// signal is still in that body.
  bool skewed_ = false;
  /// Of the bulk's eigenvalues.
  double bulk_variance_ = 0;
  double unchecked_ = 0;
};

}  // namespace bandit_pca::detail
