#pragma once

#include <algorithm>
#include <bandit_pca/bandit/eigensolver/whole/epoch.hpp>
#include <bandit_pca/bandit/eigensolver/whole/matrix_estimate.hpp>
#include <bandit_pca/bandit/eigensolver/whole/scatter_curve.hpp>
#include <cmath>
#include <vector>

namespace bandit_pca::detail {

/// Chooses what an epoch reads, in O(d²).
///
/// Pairs across the cut are topped up to the limit's shares. A pair on one side is read only while
/// one of its columns is in doubt: beyond that its entry cannot hide an eigenvalue.
template <AnyScalar Scalar>
class EpochPlanner {
 public:
  static constexpr int parts = real_parts<Scalar>;
  /// A column is read until its doubt is under this. Less takes readings from the cut, and more
  /// leaves the gaps too rough for a claim.
  static constexpr double planned_doubt = 0.07;

  /// What sets the length of an epoch.
  struct Pace {
    /// The most readings that the estimate can rest on.
    double readings = 0;
    /// The readings that each end of an epoch wastes.
    double late = 0;
  };

  void resize(Index dimension) { columns_.resize(dimension); }

  /// Starts an `epoch` that reads every unknown about `repeats` times.
  static void plan_first(const MatrixEstimate<Scalar>& matrix, double repeats,
                         Epoch<parts>& epoch) {
    const Index d = matrix.dimension();
    const double visits = std::ceil(repeats / 2);
    epoch.clear();
    for (Index i = 0; i < d; ++i) {
      epoch.push(i, i, 0).visits = std::ceil(2 * repeats + first_freedom / static_cast<double>(d));
      // The leaders' pairs may be noisier than any column alone.
      const bool measured = i == 0 || i + 1 == matrix.rank();
      for (Index j = i + 1; j < d; ++j)
        epoch.push(i, j, 0.5).visits =
            measured && j + first_pairs >= d ? (std::max)(visits, 4.0) : visits;
    }
    epoch.start({.twins = repeats > 1});
  }

  /// Lists the entries of a later one.
  void plan(const MatrixEstimate<Scalar>& matrix, const ScatterCurve& noise, const Pace& pace,
            Random& random, Epoch<parts>& epoch) {
    dither_ = random.uniform();
    epoch.clear();
    std::fill(columns_.begin(), columns_.end(), Column{});
    plan_sides(matrix, noise, plan_across(matrix, noise, pace, epoch), epoch);
    // One visit tells nothing of the noise, so some entries get a second.
    const auto once = [](const Entry& entry) { return entry.visits == 1; };
    const auto entries = epoch.entries();
    const auto singles = static_cast<double>(std::count_if(entries.begin(), entries.end(), once));
    for (Entry& entry : epoch.entries()) {
      if (once(entry)) entry.visits += whole((std::min)(1.0, second_visits / singles));
    }
  }

 private:
  using Entry = EpochEntry<parts>;

  /// To measure the noise, the first epoch has this many more readings of columns alone, and goes
  /// back to this many pairs of a leader. A later one goes back to this many entries.
  static constexpr double first_freedom = 12;
  static constexpr Index first_pairs = 8;
  static constexpr double second_visits = 6;
  /// An outermost column gets this many, before pairs are read where the noise is not yet known.
  static constexpr double end_visits = 10;
  /// An epoch adds this share to the readings. Less keeps the answer fresher, and takes more time.
  static constexpr double growth = 1.0 / 24;
  /// In readings, beside one visit for each pair across the cut.
  static constexpr double least_length = 24;
  /// In standard errors of its entry, the least that a gap counts as.
  static constexpr double least_gap = 2;
  /// A column that is in doubt is read down to this share of `planned_doubt`.
  static constexpr double overshoot = 0.8;
  /// Of the readings across the cut: what the pairs of leaders get, to be sorted out; what a leader
  /// gets alone, for its eigenvalue; and what another column does, so that its gain stays fresh.
  static constexpr double inner_share = 0.04;
  static constexpr double leader_share = 0.016;
  static constexpr double other_share = 0.003;
  /// See `VarianceCurve::design`. A smaller tilt would let small errors of the gains count.
  static constexpr double tilt_caution = 0.01;
  static constexpr double least_tilt = 0.005;
  /// Keeps counts of readings exact.
  static constexpr double most_readings = 1e12;

  struct Column {
    /// Its readings across the cut in this epoch.
    double readings = 0;
    /// While it is in doubt, the sum of its side's shares. Otherwise 0.
    double shares = 0;
  };

  static double noise_of(const MatrixEstimate<Scalar>& matrix, const ScatterCurve& noise, Index i,
                         Index j, double tilt) {
    return noise.around(matrix.blend(i, j, tilt), matrix.forecast_variance(i, j, tilt));
  }

  /// What its variance is worth, in readings of each part.
  static double worth(const MatrixEstimate<Scalar>& matrix, const Entry& entry) {
    return (std::min)(most_readings, entry.cost() / (matrix.variance(entry.i, entry.j) + 1e-200));
  }

  /// Rounds at random, but in step with the calls before.
  double whole(double visits) {
    const double rounded = std::floor(visits + dither_);
    dither_ += visits - rounded;
    return (std::min)(most_readings, rounded);
  }

  /// Returns the readings that it has planned for.
  double plan_across(const MatrixEstimate<Scalar>& matrix, const ScatterCurve& noise,
                     const Pace& pace, Epoch<parts>& epoch) {
    // Until the last loop, an entry's visits hold its share.
    double shares = 0;
    double had = 0;
    for (Index i = 0; i < matrix.rank(); ++i) {
      for (Index j = matrix.rank(); j < matrix.dimension(); ++j) {
        const double best =
            noise.design(noise.height(matrix.gain(i)), noise.height(matrix.gain(j)), tilt_caution)
                .tilt;
        Entry& entry =
            epoch.push(i, j, best > least_tilt ? (std::min)(best, 1 - least_tilt) : least_tilt);
        entry.noise = noise_of(matrix, noise, i, j, entry.tilt);
        const double blur = least_gap * least_gap * matrix.variance(i, j);
        entry.visits = std::sqrt(entry.cost() / (matrix.gap(i, j) * matrix.gap(i, j) + blur));
        shares += entry.visits;
        had += worth(matrix, entry);
      }
    }
    const double pairs = static_cast<double>(epoch.entries().size());
    // The last balances the readings that come too late against the age of the answer.
    const double budget = (std::max)({2 * parts * pairs + least_length,
                                      growth * (std::min)(parts * had, pace.readings),
                                      std::sqrt(2 * pace.late * (pace.late + pace.readings))});
    const double scale = (had + budget / parts) / shares;
    const auto need = [&](const Entry& entry) {
      return (std::max)(0.0, scale * entry.visits - worth(matrix, entry));
    };
    double needs = 1e-200;
    for (const Entry& entry : epoch.entries()) needs += need(entry);
    for (Entry& entry : epoch.entries()) {
      const double least = 2 * need(entry) > scale * entry.visits ? 1 : 0;
      entry.visits = (std::max)(least, whole(need(entry) / needs * budget / (2 * parts)));
      for (const Index column : {entry.i, entry.j})
        columns_[column].readings += 2 * parts * entry.visits;
    }
    return budget;
  }

  /// A doubt is least for its readings when each entry of this `noise` gets them in this share.
  static double share(const MatrixEstimate<Scalar>& matrix, Index i, Index j, double noise) {
    return std::sqrt(matrix.weight(i, j) * (i == j ? 1 : parts) * noise / matrix.distance(i) /
                     matrix.distance(j));
  }

  /// The columns in doubt get at most as many readings as the cut, but one visit in any case.
  void plan_sides(const MatrixEstimate<Scalar>& matrix, const ScatterCurve& noise, double budget,
                  Epoch<parts>& epoch) {
    const auto tilt = [](Index i, Index j) { return i == j ? 0 : 0.5; };
    for (Index i = 0; i < matrix.dimension(); ++i) {
      if (matrix.doubt(i) <= planned_doubt) continue;
      for (Index j = matrix.side_begin(i); j < matrix.side_end(i); ++j)
        columns_[i].shares += share(matrix, i, j, noise_of(matrix, noise, i, j, tilt(i, j)));
    }
    // Until the last loop, an entry's visits hold the readings of each part that it lacks.
    const std::size_t first = epoch.entries().size();
    double needs = 1e-200;
    for (Index i = 0; i < matrix.dimension(); ++i) {
      for (Index j = i; j < matrix.side_end(i); ++j) {
        const double shares = (std::max)(columns_[i].shares, columns_[j].shares);
        if (shares == 0 && i != j && j >= matrix.rank()) continue;
        Entry& entry = epoch.push(i, j, tilt(i, j));
        entry.noise = noise_of(matrix, noise, i, j, entry.tilt);
        const auto count = static_cast<double>(entry.tallies().size());
        const double target =
            share(matrix, i, j, entry.noise) * shares / (overshoot * planned_doubt);
        const double lone = shares > 0 ? matrix.lone_weight * entry.noise / matrix.distance(i) /
                                             matrix.distance(j) / (overshoot * planned_doubt)
                                       : 0;
        entry.visits = (std::max)(0.0, (std::max)(target / count, lone) - worth(matrix, entry));
        needs += count * entry.visits;
      }
    }
    const double scale = (std::min)(1.0, budget / needs);
    const auto in_doubt = [](const Entry& entry) { return !entry.alone() && entry.visits > 0; };
    const auto entries = epoch.entries().subspan(first);
    const bool sides = std::any_of(entries.begin(), entries.end(), in_doubt);
    for (Entry& entry : entries) {
      const double least = 2 * entry.visits > worth(matrix, entry) ? 1 : 0;
      const double wanted = scale * entry.visits / (entry.alone() ? 1 : 2);
      entry.visits = (std::max)(least, whole((std::max)(wanted, steady(matrix, entry, budget))));
      // A forecast that is worth less than a reading cannot tell a glitch.
      if (entry.alone() && entry.visits >= 1 && 4 * worth(matrix, entry) < 1)
        entry.visits = (std::max)(entry.visits, 3.0);
      if (sides && entry.alone() && noise.extrapolates(matrix.gain(entry.i)) &&
          (entry.i == 0 || entry.i + 1 == matrix.dimension()))
        entry.visits = (std::max)(entry.visits, end_visits);
    }
  }

  /// The visits that an entry on one side gets whether it is in doubt or not.
  [[nodiscard]] double steady(const MatrixEstimate<Scalar>& matrix, const Entry& entry,
                              double budget) const {
    const Index k = matrix.rank();
    if (entry.alone())
      return (entry.i < k ? leader_share : other_share) * columns_[entry.i].readings +
             (entry.i == k || entry.i + 1 == k ? 1 : 0);
    return entry.j < k ? inner_share * budget / static_cast<double>(parts * k * (k - 1)) : 0;
  }

  double dither_ = 0;
  std::vector<Column> columns_;
};

}  // namespace bandit_pca::detail
