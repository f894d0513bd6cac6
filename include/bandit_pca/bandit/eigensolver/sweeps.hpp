#pragma once

#include <algorithm>
#include <bandit_pca/bandit/eigensolver/error_bars.hpp>
#include <bandit_pca/bandit/eigensolver/pair_filter.hpp>
#include <bandit_pca/core/random.hpp>
#include <cmath>
#include <numbers>
#include <vector>

namespace bandit_pca::detail {

/// Chooses the probes, a sweep of one row at a time, in O(1) a probe.
///
/// The error is least when a leader's pair gets readings in proportion to its cost over its gap. A
/// rival's row gets what it is worth to the leaders, which falls as they settle.
template <int Parts>
class Sweeps {
 public:
  Sweeps(Index dimension, Index rows) : stops_(dimension), rows_(rows) {}

  /// The row of this sweep.
  [[nodiscard]] Index row() const { return row_; }

  void show_leader() { leader_due_ = true; }

  /// Drops this sweep, and begins with the first leader's.
  void restart() {
    for (Stop& stop : stops_) stop.visits = 0;
    left_ = step_ = 0;
    unswept_ = 0;
  }

  EIGEN_ALWAYS_INLINE PairProbe next(PairFilter<Parts>& filter, const ErrorBars<Parts>& bars,
                                     Random& random) {
    if (filter.dimension() == 1) return {};
    while (left_ == 0) plan(filter, bars);
    if (step_ == 0 && std::exchange(leader_due_, false))
      return {.pair = {filter.table().column(0), filter.table().column(0), {}}};
    const Index own = filter.table().column(row_);
    if (double& owed = rows_[row_].alone; owed >= 1 && step_ == 0) {
      owed -= 1;
      return {.pair = {own, own, {}}};
    }
    rows_[row_].alone += filter.row(row_).misfit.suspicious() ? most_alone : alone_share_;
    if (step_ == 0) advance(random);
    const int part = step_ / signs_;
    sign_ = step_ % signs_ == 0 ? 1 - 2 * static_cast<int>(random.bits() >> 63U) : -sign_;
    if (++step_ == Parts * signs_) {
      step_ = 0;
      --stops_[at_].visits;
      --left_;
    }
    const PairEvidence& evidence = filter.table()(row_, at_)[part];
    const Phase phase{part + 1 - sign_};
    const Index other = filter.table().column(at_);
    const double cos = std::sqrt(1 - tilt_);
    const double sin = std::sqrt(tilt_);
    return own < other ? PairProbe{{own, other, phase}, cos, sin, evidence.corrected}
                       : PairProbe{{other, own, phase}, sin, cos, evidence.corrected};
  }

 private:
  /// In standard errors of its entry, the least that a gap counts as.
  static constexpr double least_gap = 2;

  /// More finds the rivals sooner, and takes readings from the leaders.
  static constexpr double rival_weight = 2;
  static constexpr double most_rival_share = 0.5;
  static constexpr double least_rival_share = 0.1;
  /// The scout's share while a tie may be hidden, the same until its first sweep, and for ever.
  static constexpr double scout_share = 0.12;
  static constexpr double first_scout_share = 0.25;
  static constexpr double least_scout_share = 0.005;
  /// The leaders stand out once their squared height is this many times d entry variances.
  static constexpr double emerged = 12;
  /// The share of a row's probes that play its column alone, which tells its gain from the others'.
  /// It is higher while the gap is in doubt, and while the row is young.
  static constexpr double least_alone = 0.004;
  static constexpr double most_alone = 0.12;
  static constexpr double young_alone = 0.3;
  static constexpr double alone_weight = 2;
  /// Short rows are swept several times a plan, up to this many visits, to save time.
  static constexpr double long_sweep = 128;

  struct Stop {
    double share = 0;
    double tilt = 0.5;
    int visits = 0;

    void fields(Archive& archive) {
      archive(tilt, visits);
      archive.require(tilt > 0 && tilt < 1 && visits >= 0);
    }
  };

  struct Row {
    /// The sum of its pairs' shares, and the variance of an entry, when it was last weighed.
    double need = 0;
    double variance = 0;
    /// Sweeps and probes alone that it is owed.
    double credit = 0;
    double alone = 0;
    /// Rounds its shares to whole visits, differently in each sweep.
    double dither = 0.5;

    void fields(Archive& archive) {
      archive(need, variance, credit, alone, dither);
      archive.require(alone < 4 && dither >= 0 && dither < 1);
    }
  };

  void advance(Random& random) {
    const auto dimension = static_cast<Index>(stops_.size());
    do {
      at_ = at_ + 1 < dimension ? at_ + 1 : row_ + 1;
    } while (stops_[at_].visits == 0);
    tilt_ = stops_[at_].tilt;
    if (jitter_ > 0) tilt_ = std::clamp(tilt_ + jitter_ * (random.uniform() - 0.5), 0.05, 0.95);
  }

  [[gnu::noinline]] void plan(PairFilter<Parts>& filter, const ErrorBars<Parts>& bars) {
    const Index tracked = filter.gains().tracked();
    // One more row is weighed each time, so that none is left out for a need that is out of date.
    in_turn_ = (in_turn_ + 1) % tracked;
    if (in_turn_ != row_) weigh(filter, in_turn_);
    row_ = choose_row(filter, bars);
    filter.rerank(row_);
    weigh(filter, row_);
    lay_out(filter);
    alone_share_ = alone_share(filter);
    // A detector that rounds shows a small entry only when the reading is near a threshold.
    const double step = filter.row(row_).twins.step();
    jitter_ = filter.row(row_).twins.tied() ? step / (std::max)(2 * step, filter.range()) : 0;
  }

  /// Sets the shares and tilts of row i.
  void weigh(const PairFilter<Parts>& filter, Index i) {
    const Gains& gains = filter.gains();
    const Index dimension = filter.dimension();
    const Index k = filter.rank();
    const double noise = filter.residuals(i).variance();
    double count = 0;
    for (Index j = i + 1; j < dimension; ++j) count += filter.table().count(i, j);
    const double variance = noise / (1 + count / static_cast<double>(dimension - 1 - i));
    const double height = filter.curve().height(gains[i]);
    // Pairs of leaders leave their span as it is, but the gaps are right only once they are sorted
    // out. So none counts as narrow, and all of them together get little.
    const double least_inner = (gains[i] - gains.level()) / 3;
    const double inner_weight =
        filter.residuals(i).seen() == 0
            ? 1
            : std::clamp(static_cast<double>(dimension - k) / static_cast<double>(2 * k), 0.15,
                         1.0);
    double need = 0;
    for (Index j = i + 1; j < dimension; ++j) {
      const auto [tilt, cost] = filter.curve().design(height, filter.curve().height(gains[j]));
      const double gap = (std::max)({0.0, gains[i] - gains[j], j < k ? least_inner : 0});
      const double doubt = j < gains.tracked() && j >= k
                               ? least_gap * least_gap * noise / (1 + filter.table().count(i, j)) +
                                     gains.gap_variance(i, j)
                               : least_gap * least_gap * variance + gains.variance(j, 1, j, 0);
      stops_[j].tilt = tilt;
      stops_[j].share = (j < k ? inner_weight : 1) * cost / std::sqrt(gap * gap + doubt);
      need += stops_[j].share;
    }
    rows_[i].need = need;
    rows_[i].variance = variance;
  }

  /// Credits every row with its share of a sweep, and takes the one that is owed most.
  Index choose_row(const PairFilter<Parts>& filter, const ErrorBars<Parts>& bars) {
    const Index tracked = filter.gains().tracked();
    const Index leaders = (std::min)(filter.rank(), tracked);
    double leading = 0;
    for (Index i = 0; i < leaders; ++i) leading += rows_[i].need;
    const auto share = [&](Index i) {
      if (i >= leaders) return rival_share(filter, i, leading, bars);
      return rows_[i].need / leading;
    };
    if (unswept_ < leaders) return unswept_++;
    double total = 1;
    for (Index i = leaders; i < tracked; ++i) total += share(i);
    Index chosen = 0;
    for (Index i = 0; i < tracked; ++i) {
      rows_[i].credit += share(i) / total;
      if (rows_[i].credit > rows_[chosen].credit) chosen = i;
    }
    rows_[chosen].credit -= 1;
    return chosen;
  }

  /// Over the leaders' readings. A rival that is off by an angle θ passes θ² of the variance of the
  /// leaders' entries in the bulk on to their narrow gap. That makes its pairs worth the deviation
  /// of those entries over that gap.
  [[nodiscard]] double rival_share(const PairFilter<Parts>& filter, Index i, double leading,
                                   const ErrorBars<Parts>& bars) const {
    const Gains& gains = filter.gains();
    const Index last = filter.rank() - 1;
    const double variance = rows_[last].variance;
    const double height = gains[last] - gains.level();
    if (!(height > 0)) return least_scout_share;
    const double gap = (std::max)(0.0, gains[last] - gains[i]);
    const double closeness = (std::max)(0.0, 1 - gap / height);
    const double worth = std::sqrt(variance / (gap * gap + gains.gap_variance(last, i) + variance));
    const double unit = closeness * closeness / static_cast<double>(i - last);
    const double share =
        (std::min)(rows_[i].need / leading * (std::min)(1.0, rival_weight * worth) * closeness,
                   most_rival_share * unit) +
        least_rival_share * unit;
    if (i + 1 < gains.tracked()) {
      // No answer can be claimed while it may yet rise to the last leader.
      const double threat = bars.deficit(i) < gap ? bars.deficit(i) / gap : 1;
      return (std::max)(share, scout_share * threat / static_cast<double>(i - last));
    }
    const double wanted = filter.may_surprise() || ErrorBars<Parts>::known(filter, i)
                              ? scout_share
                              : first_scout_share;
    // Scouting is of no use until the leaders have stood out from the noise.
    const double shown =
        height * height / (emerged * static_cast<double>(filter.dimension()) * variance);
    return (std::max)(share,
                      (std::min)(1.0, shown) *
                          (std::max)(least_scout_share, wanted * bars.hidden() * bars.hidden()));
  }

  void lay_out(const PairFilter<Parts>& filter) {
    Row& row = rows_[row_];
    const Index dimension = filter.dimension();
    const double visits =
        (std::max)(static_cast<double>(dimension - 1 - row_),
                   (std::min)(filter.residuals(0).memory() / 64, long_sweep) / Parts);
    const double scale = visits / row.need;
    const auto wrapped = [](double x) { return x < 1 ? x : x - 1; };
    double dither = row.dither;
    row.dither = wrapped(row.dither + (std::numbers::phi - 1));
    for (Index j = row_ + 1; j < dimension; ++j) {
      const double wanted = scale * stops_[j].share;
      stops_[j].visits =
          wanted >= 0 && wanted <= 2 * visits ? static_cast<int>(wanted + dither) : 1;
      left_ += stops_[j].visits;
      dither = wrapped(dither + (std::numbers::sqrt2 - 1));
    }
    at_ = row_;
    signs_ = filter.residuals(row_).seen() > 0 ? 2 : 1;
  }

  [[nodiscard]] double alone_share(const PairFilter<Parts>& filter) const {
    const Gains& gains = filter.gains();
    double gap = gains[row_] - gains[row_ + 1];
    if (row_ >= filter.rank()) gap = (std::min)(gap, gains[filter.rank() - 1] - gains[row_]);
    const double doubt = alone_weight * gains.gap_variance(row_, row_ + 1);
    if (gap <= 0 || doubt >= most_alone * gap * gap) return most_alone;
    const double young = young_alone / std::sqrt(1 + filter.residuals(row_).memory());
    return (std::max)({doubt / (gap * gap), least_alone, (std::min)(most_alone, young)});
  }

  friend class Archive;
  void fields(Archive& archive) {
    for (Stop& stop : stops_) archive(stop);
    for (Row& row : rows_) archive(row);
    archive(row_, at_, step_, signs_, sign_, in_turn_, unswept_, alone_share_, tilt_, jitter_,
            leader_due_);
    archive.require(tilt_ > 0 && tilt_ < 1);
    const auto dimension = static_cast<Index>(stops_.size());
    archive.require(row_ >= 0 && row_ < std::ssize(rows_) && at_ >= row_ && at_ < dimension);
    archive.require((signs_ == 1 || signs_ == 2) && (sign_ == 1 || sign_ == -1));
    archive.require(step_ == 0 ||
                    (step_ > 0 && step_ < Parts * signs_ && at_ > row_ && stops_[at_].visits > 0));
    archive.require(in_turn_ >= 0 && in_turn_ < dimension && unswept_ >= 0 && alone_share_ < 1);
    if (!archive.loading()) return;
    left_ = 0;
    for (Index j = row_ + 1; j < dimension; ++j) left_ += stops_[j].visits;
  }

  /// By rank, for the row of this sweep.
  std::vector<Stop> stops_;
  std::vector<Row> rows_;
  Index row_ = 0;
  /// The rank that the sweep has reached, the probes of this visit, and the visits that are left.
  Index at_ = 0;
  int step_ = 0;
  std::int64_t left_ = 0;
  /// A visit plays each real part with both signs in turn. A first sweep plays one, as the column
  /// is then better after every reading.
  int signs_ = 1;
  int sign_ = 1;
  Index in_turn_ = 0;
  /// The first leader that has had no sweep.
  Index unswept_ = 0;
  double alone_share_ = 0;
  /// The tilt of this visit, and the width by which it is varied at random.
  double tilt_ = 0.5;
  double jitter_ = 0;
  bool leader_due_ = false;
};

}  // namespace bandit_pca::detail
