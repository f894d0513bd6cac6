#pragma once

#include <algorithm>
#include <bandit_pca/bandit/eigensolver/second_opinion.hpp>
#include <bandit_pca/bandit/eigensolver/whole/epoch_fit.hpp>
#include <bandit_pca/bandit/eigensolver/whole/epoch_noise.hpp>
#include <bandit_pca/bandit/eigensolver/whole/planner.hpp>
#include <cmath>
#include <limits>
#include <optional>

namespace bandit_pca::detail {

/// Jacobi's method on an estimate of the whole matrix. It needs a reading for each unknown to start
/// with, and is then near the limit on any spectrum.
///
/// An epoch reads chosen entries in a fixed basis. Its end joins them to the estimate, and turns
/// the basis so that the estimate is diagonal again.
template <AnyScalar Scalar>
class WholeMethod {
 public:
  static constexpr int parts = real_parts<Scalar>;

  /// What is known of the rig when an epoch ends.
  struct Rig {
    /// The least recent change of the readings.
    double step = 0;
    /// The gain at which the loss is 0.
    double zero = 0;
    /// The probes that will be answered too late.
    double late = 0;
  };

  explicit WholeMethod(Index rank) : matrix_(rank) {}

  /// Allocates all that it will need, unless it has.
  void reserve(Index dimension) {
    if (matrix_.dimension() == dimension) return;
    epoch_.resize(dimension);
    planner_.resize(dimension);
    shifts_.resize(dimension);
    matrix_.resize(dimension);
  }

  /// Forgets everything, and plans to read each unknown `repeats` times. The run has had so many
  /// `readings`.
  void restart(double repeats, double readings) {
    noise_ = {};
    readings_ = readings;
    epochs_ = 0;
    inherited_ = false;
    doubted_until_ = skew_ = surprise_ = 0;
    error_.reset();
    planner_.plan_first(matrix_, repeats, epoch_);
    expect(0, 1);
  }

  /// Before the first reading: the gains lie around this level, and any reading has this variance.
  void expect(double level, double variance) {
    matrix_.reset(level, unread * variance);
    for (Entry& entry : epoch_.entries()) entry.noise = variance;
    range_ = outlying * std::sqrt(variance);
    begin(0);
  }

  /// After `expect`: column i has about this gain.
  void expect_gain(Index i, double gain) { matrix_.add(i, i, 0, gain - matrix_.gain(i)); }

  /// After `expect`: entry (i, j) is known to be 0, to within this variance.
  void inherit(Index i, Index j, double variance) {
    inherited_ = true;
    matrix_.set_variance(i, j, (std::min)(matrix_.variance(i, j), variance));
  }

  [[nodiscard]] const MatrixEstimate<Scalar>& matrix() const { return matrix_; }
  [[nodiscard]] const Epoch<parts>& epoch() const { return epoch_; }
  /// Those that have ended.
  [[nodiscard]] std::int64_t epochs() const { return epochs_; }
  /// The first epoch has no forecast. So its repeats of a column would pass for a stuck detector,
  /// and its second look at its outliers for a spell of them.
  [[nodiscard]] bool mimics_outage(const PairProbe& probe) const {
    return epochs_ == 0 && (probe.alone() || extensions_ > 0);
  }
  /// From the lowest gain to the highest.
  [[nodiscard]] double range() const { return range_; }
  /// Of the first k columns, if the readings have established it.
  [[nodiscard]] std::optional<double> error() const { return error_; }
  /// Whether the last readings fit the estimate so badly that a claim must wait. It shows a fast
  /// change before the next `check`, to which that can pass for noise.
  [[nodiscard]] bool surprised() const { return surprise_ > surprising; }

  /// Of the gain of column i.
  [[nodiscard]] double standard_error(Index i) const {
    if (epochs_ < 2 || finding_ != Finding::agrees) return std::numeric_limits<double>::infinity();
    return std::hypot(std::sqrt(matrix_.variance(i, i) + noise_.rounding_variance(matrix_)),
                      matrix_.repulsion(i));
  }

  /// Whether the first column stands clearly above the middle one.
  [[nodiscard]] bool signal() const {
    return matrix_.gain(0) - matrix_.gain(matrix_.dimension() / 2) > clear * standard_error(0);
  }

  /// Whether k directions have clearly less gain than the first k columns. `overlap(i, j)` is the
  /// share of direction i on column j.
  template <std::invocable<Index, Index> Overlap>
  [[nodiscard]] bool refutes(Overlap overlap) const {
    double lead = 0;
    double variance = 0;
    for (Index i = 0; i < matrix_.rank(); ++i) {
      lead += matrix_.gain(i);
      variance += std::pow(standard_error(i), 2);
      for (Index j = 0; j < matrix_.dimension(); ++j) lead -= matrix_.gain(j) * overlap(i, j);
    }
    return lead > clear * std::sqrt(variance);
  }

  EIGEN_ALWAYS_INLINE PairProbe next(Random& random) { return epoch_.next(random); }

  /// What the guard against glitches should expect of a probe of this epoch.
  [[nodiscard]] EIGEN_ALWAYS_INLINE SecondOpinion::Prior prior(const PairProbe& probe) const {
    const auto [i, j, phase] = probe.pair;
    const double tilt = probe.sin * probe.sin;
    const double level = matrix_.blend(i, j, tilt);
    const double gain = level + probe.slope() * matrix_.entry(i, j, probe.part<parts>());
    const double doubt = epochs_ == 0 ? 0 : matrix_.forecast_variance(i, j, tilt);
    // A counter's next value is no outlier.
    const double steps = noise_.step() * noise_.step() / 8;
    return {.gain = gain,
            .level = level,
            .deviation = std::sqrt(epoch_.entries()[probe.entry].noise + doubt + steps),
            .tails = least_tails +
                     tails_a_skew * std::clamp(std::abs(skew_) - chance_skew, 0.0, most_skew),
            .height = noise_.curve().height(gain),
            .range = range_,
            .largest_signal = range_,
            .skewed = std::abs(skew_) > 2 * chance_skew};
  }

  /// `screened` is the residual as that guard lets it pass.
  EIGEN_ALWAYS_INLINE void learn(const PairProbe& probe, double gain,
                                 const SecondOpinion::Prior& prior, double screened) {
    const bool first = epochs_ == 0;
    const double residual = gain - prior.gain;
    const double most = (first ? first_reach : reach) * (range_ + prior.deviation);
    const bool outlier = std::abs(residual) > outlying * prior.tails * prior.deviation;
    // Capped by the first epoch's wide deviation, a glitch would still dwarf the noise.
    epoch_.answer(probe).add({probe.slope(), gain, std::clamp(residual, -most, most), outlier,
                              first ? residual : screened, first && outlier});
    skew_ += (std::copysign(1.0, residual) - skew_) / skew_window;
    if (first) return;
    const double standard = (std::min)(std::abs(residual) / prior.deviation, most_surprise);
    surprise_ += (standard * standard - surprise_) / surprise_window;
    if (--unchecked_ <= 0) check();
  }

  /// Whether `close` should be called.
  [[nodiscard]] bool due() const { return finding_ != Finding::agrees || epoch_.complete(); }

  /// Ends the epoch and plans the next, unless it lacks readings. Returns whether it did.
  [[gnu::noinline]] bool close(Eigensystem<Scalar>& basis, const Rig& rig, Random& random) {
    if (finding_ == Finding::agrees && read_again()) return false;
    if (epochs_ > 0) check();
    const bool contradicted = merge(rig.step) || finding_ == Finding::contradicts;
    const bool same_leaders = matrix_.diagonalise(basis);
    if (epochs_ == 0 && inherited_) matrix_.distrust_narrow_gaps();
    readings_ += epoch_.answers();
    if (contradicted) doubted_until_ = readings_ + epoch_.answers() / 2;
    // Readings that tie show nothing of an entry until they are dithered.
    const bool checked = ++epochs_ > 1 && readings_ > doubted_until_ &&
                         (!noise_.coarse(matrix_) || epoch_.style().dither);
    error_.reset();
    if (checked && same_leaders && matrix_.largest_doubt() < claimed_doubt)
      error_ = matrix_.error();

    const auto style = noise_.style_for(matrix_);
    planner_.plan(matrix_, noise_.curve(), {contradicted ? 0 : readings_, rig.late}, random,
                  epoch_);
    epoch_.start(style);
    range_ = matrix_.range();
    begin(rig.zero);
    return true;
  }

 private:
  using Entry = EpochEntry<parts>;
  using Entries = typename EpochFit<Scalar>::Entries;

  /// What the epoch's readings have shown of the estimate so far. Gains alone may drift without
  /// harm to the eigenvectors.
  enum class Finding { agrees, gains_moved, contradicts };

  /// No claim is made while a column's doubt is above this.
  static constexpr double claimed_doubt = 1.3 * EpochPlanner<Scalar>::planned_doubt;
  /// In standard errors. Less gives up a good answer to a fault more often.
  static constexpr double clear = 8;
  /// An entry that was never read has this many times the variance that was expected.
  static constexpr double unread = 1e4;
  /// In deviations.
  static constexpr double outlying = 3.5;
  /// In ranges of the gains, the largest residual that counts. The first range is only a guess.
  static constexpr double reach = 2;
  static constexpr double first_reach = 1e12;
  /// Skewed noise has a long tail, and cutting it would bias the gains. It shows in the mean sign
  /// of the residuals, which glitches hardly move.
  static constexpr double skew_window = 256;
  static constexpr double chance_skew = 0.08;
  /// Squared normals have this much. More is a wrong forecast, or a counter that reads 0.
  static constexpr double most_skew = 0.3;
  static constexpr double least_tails = 1.3;
  static constexpr double tails_a_skew = 8;
  /// Of residuals in deviations: the most that one counts, the readings in their mean square, and
  /// the bar for that. Less of any withdraws a claim for glitches or by chance.
  static constexpr double most_surprise = 3;
  static constexpr double surprise_window = 64;
  static constexpr double surprising = 2;
  /// The fewest readings from one look for a contradiction to the next.
  static constexpr double least_unchecked = 128;
  /// The entries that were not read may be off by this many times the excess of those that were.
  static constexpr double unseen_excess = 8;
  /// How often an epoch goes back for the readings that it lacks.
  static constexpr int most_extensions = 6;
  /// In units of the last place: the rounding of a probe and of the basis.
  static constexpr double rounding_units = 4;
  /// Over the first epoch's variance. Its residuals are large, and their sums lose half the digits.
  static constexpr double first_rounding = 1e-14;

  EpochFit<Scalar> fit() { return {matrix_, epoch_, shifts_}; }

  void begin(double zero) {
    finding_ = Finding::agrees;
    extensions_ = 0;
    unchecked_ = check_period();
    for (Entry& entry : epoch_.entries()) {
      const double loss = (std::max)(std::abs(matrix_.gain(entry.i) - zero),
                                     std::abs(matrix_.gain(entry.j) - zero));
      const double error = Eigen::NumTraits<Scalar>::epsilon() * (std::min)(loss, range_) +
                           Eigen::NumTraits<double>::epsilon() * (loss + range_ + std::abs(zero));
      entry.least_variance = std::pow(rounding_units * error, 2) + 1e-60 +
                             (epochs_ == 0 ? first_rounding * entry.noise : 0);
      entry.noise += entry.least_variance;
    }
  }

  [[nodiscard]] double check_period() const {
    return least_unchecked + 8.0 * parts * static_cast<double>(epoch_.entries().size());
  }

  /// Withdraws the claim if the readings so far contradict the estimate.
  [[gnu::noinline]] void check() {
    unchecked_ = check_period();
    if (finding_ == Finding::contradicts || fit().contradicts(Entries::pairs)) {
      finding_ = Finding::contradicts;
      error_.reset();
    } else if (fit().contradicts(Entries::gains) || fit().offset() != 0) {
      finding_ = Finding::gains_moved;
    }
  }

  /// An entry that is little known must not stay unread, for turning the basis would spread its
  /// variance over all. And where there are glitches, one reading of an entry is not enough.
  bool read_again() {
    if (extensions_ == most_extensions) return false;
    ++extensions_;
    bool glitches = false;
    for (const Entry& entry : epoch_.entries()) {
      for (const Tally& tally : entry.tallies())
        glitches |= !epoch_.style().twins && tally.glitched();
    }
    return epoch_.extend([&](const Entry& entry) -> double {
      if (!entry.tallies().front().usable() || !entry.tallies().back().usable()) {
        const bool needed = matrix_.variance(entry.i, entry.j) > entry.cost();
        return needed ? (epoch_.style().twins && !entry.alone() ? 2 : 4) : 0;
      }
      return glitches && entry.parts[0].count() < 2 ? 1 : 0;
    });
  }

  /// Joins the epoch to the estimate. Returns whether its pairs contradicted that.
  bool merge(double step) {
    const bool first = epochs_ == 0;
    // Until the first epoch is borne out, its errors could pass for noise.
    double excess = epochs_ == 1 || epochs_ == 2 ? fit().excess(Entries::pairs) : 0;
    if (excess > 0) matrix_.loosen(unseen_excess * excess);
    noise_.fit(matrix_, epoch_, step, first);
    noise_.reweigh(matrix_, epochs_ == 1);

    const bool moved = finding_ != Finding::agrees;
    const double drift =
        moved ? (std::max)(fit().excess(Entries::gains), std::pow(2 * fit().offset(), 2)) : 0;
    // Gains also move when the columns of one side mix, in entries that are seldom read.
    if (drift > 0) matrix_.loosen_sides(unseen_excess * drift);
    fit().merge(Entries::gains);
    if (const double more = moved ? fit().excess(Entries::pairs) : 0; more > 0) {
      matrix_.loosen(unseen_excess * more);
      excess += more;
    }
    fit().merge(Entries::pairs);
    // The change may have come in the middle of the epoch.
    if (epochs_ > 1) matrix_.loosen_gains(drift);
    matrix_.loosen_across(excess);
    return excess > 0;
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(matrix_, noise_, epoch_, epochs_, readings_, inherited_, range_, error_);
    archive.working([&] {
      archive.choice(finding_, Finding::contradicts);
      archive(doubted_until_, unchecked_, extensions_, skew_, surprise_);
      archive.require(extensions_ >= 0 && extensions_ <= most_extensions);
    });
    archive.require(is_count(epochs_) && range_ >= 0 && error_.value_or(0) >= 0);
  }

  MatrixEstimate<Scalar> matrix_;
  EpochNoise<Scalar> noise_;
  Epoch<parts> epoch_;
  EpochPlanner<Scalar> planner_;
  /// See `EpochFit`.
  std::vector<double> shifts_;
  std::int64_t epochs_ = 0;
  double readings_ = 0;
  /// Whether the first epoch starts from the rows' entries.
  bool inherited_ = false;
  double range_ = 0;
  std::optional<double> error_;
  Finding finding_ = Finding::agrees;
  /// After a contradiction, no claim is made before this many `readings_`.
  double doubted_until_ = 0;
  /// The readings until the next `check`.
  double unchecked_ = 0;
  int extensions_ = 0;
  /// The mean sign of the last residuals.
  double skew_ = 0;
  /// Their mean square, in deviations.
  double surprise_ = 0;
};

}  // namespace bandit_pca::detail
