#pragma once

#include <algorithm>
#include <bandit_pca/bandit/eigensolver/row_method.hpp>
#include <bandit_pca/bandit/eigensolver/whole/whole_method.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// Decides when the rows give way to the whole matrix, and passes on what they know.
///
/// The whole matrix costs a reading for each unknown, and more where noise could hide an
/// eigenvalue. The rows' residuals overstate that noise until they settle, so one column is read
/// several times to measure it.
template <int Parts>
class Handover {
 public:
  /// Beyond this the whole matrix would take gigabytes, and millions of readings to start.
  static constexpr Index largest_dimension = 4096;

  Handover(Index dimension, Index rank)
      : unknowns_(static_cast<double>(dimension) *
                  (1 + Parts * static_cast<double>(dimension - 1) / 2)),
        possible_(rank < dimension && dimension <= largest_dimension) {}

  /// Whether the next probe should be that column, in which case its gain goes to `add_repeat`.
  bool next_repeats() { return repeats_left_ > 0 && repeats_left_-- > 0; }

  void add_repeat(double gain) {
    const double residual = gain - mean_;
    mean_ += residual / ++count_;
    squares_ += residual * (gain - mean_);
  }

  /// Whether the rows have had their chance to establish an answer, in so many `readings`.
  [[nodiscard]] bool due(const RowMethod<Parts>& rows, double readings) {
    const PairFilter<Parts>& filter = rows.filter();
    const ErrorBars<Parts>& bars = rows.bars();
    if (bars.error()) postpone(lapse * readings);
    if (!possible_ || bars.error() || readings < (std::max)(early * unknowns_, earliest_))
      return false;
    // Without noise the whole matrix is exact at once.
    if ((noisy_ || squares_ > 0) && filter.sweeps(filter.rank() - 1) < least_sweeps) return false;
    const bool wide = bars.bulk() == Bulk::wide;
    const bool few = bars.bulk() == Bulk::few;
    const bool hopeless = wide || few || readings > unknowns_;
    if (hopeless && !measured()) {
      repeats_left_ = static_cast<int>(measuring - count_);
      return false;
    }
    // A counter that has shown no count looks as if it had no noise.
    if (step_of(filter) == 0) return false;
    // Rounding makes any bulk look wide, and the rows make far more of such readings.
    if (!few && filter.row(0).twins.tied() && readings < patience * unknowns_) return false;
    const double times = repeats(rows);
    if (hopeless && times == 1) return true;
    if (!bars.known(filter, filter.rank() - 1)) return false;
    const double noisy = (times - 1) * unknowns_;
    if (wide && times < most_early_repeats) return readings > early * unknowns_ + noisy / 2;
    const bool awaited = bars.angles() < (few ? awaited_with_few : awaited_error);
    return readings > unknowns_ + (awaited ? 1 : patience) * noisy;
  }

  /// Whether the rows' error has fallen to a `floor` that only the whole matrix can remove.
  [[nodiscard]] bool due_at(double floor, const RowMethod<Parts>& rows, double readings) const {
    return possible_ && readings > unknowns_ && rows.bars().error().value_or(floor) < floor;
  }

  /// The first readings repeated exactly.
  void expect_no_noise() { noisy_ = false; }

  /// It is not due again before so many readings.
  void postpone(double readings) { earliest_ = (std::max)(earliest_, readings); }

  /// The rows learn little from a batch that has more `probes` than the matrix has unknowns. On a
  /// wide bulk a far smaller one can make them overshoot for ever.
  [[nodiscard]] bool due_for_batch(const RowMethod<Parts>& rows, double probes,
                                   double readings) const {
    const bool lost = rows.bars().bulk() == Bulk::wide && rows.filter().unchecked() > 1;
    return (probes > unknowns_ + FirstReadings::size + measuring ||
            (lost && readings > unknowns_)) &&
           possible_ && !rows.bars().error();
  }

  /// Starts `whole` from calibrated rows whose columns are in the order of their ranks.
  template <AnyScalar Scalar>
  void pass_on(const RowMethod<Parts>& rows, double readings, WholeMethod<Scalar>& whole) const {
    const PairFilter<Parts>& filter = rows.filter();
    const double affordable = (std::min)(repeats(rows), 2 * readings / unknowns_);
    whole.restart((std::max)(1.0, std::floor(affordable)), readings);
    whole.expect(filter.gains().level(), filter.residuals(0).variance() +
                                             filter.gains().spread_bound() +
                                             std::pow(filter.range() / 4, 2));
    for (Index i = 0; i < rows.dimension(); ++i) whole.expect_gain(i, rows.gain(i));
    const ErrorBars<Parts>& bars = rows.bars();
    if (readings <= least_inherited || bars.bulk() == Bulk::wide || !bars.found()) return;
    for (Index i = 0; i < filter.rank(); ++i) {
      const double variance = row_excess * filter.residuals(i).variance();
      for (Index j = i + 1; j < rows.dimension(); ++j)
        whole.inherit(i, j, variance / (filter.table().count(i, j) + 1e-9));
    }
  }

 private:
  /// Readings of the one column.
  static constexpr double measuring = 12;
  /// They may show this many times less variance than the rows by chance, in a heavy tail.
  static constexpr double most_overstated = 8;
  /// The rows always get this share of the unknowns, in which to find a few spikes.
  static constexpr double early = 0.15;
  /// Under noise they also get this many sweeps. More gives a better answer while the whole matrix
  /// is first read, and a later claim.
  static constexpr double least_sweeps = 8;
  /// Rows that have had a claim get until this many times their readings to make it again.
  static constexpr double lapse = 1.5;
  /// The first epoch is planned to leave about this doubt.
  static constexpr double first_doubt = 0.1;
  /// Under more noise than needs this many repeats, the rows do better even on a wide bulk.
  static constexpr double most_early_repeats = 16;
  /// The answer stands still while the whole matrix is first read. So that waits until it costs one
  /// part in this many, or until the error seems so small that a loop must be awaiting the claim.
  static constexpr double patience = 24;
  static constexpr double awaited_error = 5e-4;
  static constexpr double awaited_with_few = 0.01;
  /// Fewer readings have not shown the rows' variance. Their errors are this much above it.
  static constexpr double least_inherited = 400;
  static constexpr double row_excess = 1.3;

  /// The detector's, or 0. The last leader's row is read most, so its step is the freshest.
  static double step_of(const PairFilter<Parts>& filter) {
    const double last = filter.row(filter.rank() - 1).twins.step();
    return last > 0 ? last : filter.row(0).twins.step();
  }

  [[nodiscard]] bool measured() const { return count_ >= measuring; }

  /// The readings of each unknown after which noise could not hide an eigenvalue.
  [[nodiscard]] double repeats(const RowMethod<Parts>& rows) const {
    const PairFilter<Parts>& filter = rows.filter();
    const Gains& gains = filter.gains();
    const Index last = filter.rank() - 1;
    const auto rest = static_cast<double>(rows.dimension() - filter.rank());
    const double scale = (std::max)(std::pow((std::max)(0.0, gains[last] - gains.level()), 2),
                                    filter.bulk_norm(gains.least_spread()) / rest);
    // The whole matrix takes hum for noise.
    double noise = filter.row(last).twins.for_gains(filter.residuals(last).variance()) +
                   filter.slow_noise().variance();
    // A counter that showed no count might have shown one.
    const double step = (std::max)(filter.resolution(), step_of(filter));
    const double seen = (squares_ + step * step) / (measuring - 1);
    if (filter.row(0).twins.tied() || (measured() && squares_ == 0)) noise += step * step / 12;
    if (measured() && rows.bars().bulk() == Bulk::wide)
      noise = std::clamp(seen, noise / most_overstated, noise);
    double ratio = noise / (scale + 1e-100);
    // Without noise, the unit of gain is the spread of the signal.
    if (measured() && squares_ == 0) ratio = (std::min)(ratio, seen / (std::max)(scale, 1.0));
    return (std::max)(1.0, Parts * rest * ratio / first_doubt);
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(noisy_, earliest_, repeats_left_, count_, mean_, squares_);
    archive.require(repeats_left_ <= measuring && count_ >= 0 && squares_ >= 0);
  }

  /// The real numbers that make up the matrix.
  double unknowns_;
  bool possible_;
  bool noisy_ = true;
  double earliest_ = 0;
  int repeats_left_ = 0;
  /// Of the one column's gains.
  double count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

}  // namespace bandit_pca::detail
