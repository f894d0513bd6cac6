#pragma once

#include <algorithm>
#include <bandit_pca/bandit/eigensolver/whole/epoch.hpp>
#include <bandit_pca/bandit/eigensolver/whole/matrix_estimate.hpp>
#include <cmath>
#include <vector>

namespace bandit_pca::detail {

/// Compares the readings of an epoch with the estimate that forecast them, and joins the two.
template <AnyScalar Scalar>
class EpochFit {
 public:
  static constexpr int parts = real_parts<Scalar>;
  enum class Entries { gains, pairs };

  /// `shifts` is a workspace, with a 0 for each column. It is left so.
  EpochFit(MatrixEstimate<Scalar>& matrix, const Epoch<parts>& epoch, std::vector<double>& shifts)
      : matrix_(&matrix), epoch_(&epoch), shifts_(&shifts) {}

  /// Whether those entries differ from the estimate by more than chance.
  [[nodiscard]] bool contradicts(Entries which) const {
    double sum = 0;
    for_each_change(which, [&](double square, double variance, double count) {
      sum += (std::min)(square / variance, most_a_reading * count) - misfit;
    });
    return sum > least_misfit;
  }

  /// The mean residual of all readings, if it is too large for chance. Otherwise 0. It shows a
  /// change of the gains long before the few readings of columns alone do.
  [[nodiscard]] double offset() const {
    double sum = 0;
    double weights = 0;
    // The error of a leader's gain is shared by its whole row.
    double shared = 0;
    for (const Entry& entry : epoch_->entries()) {
      const double forecast = matrix_->forecast_variance(entry.i, entry.j, entry.tilt);
      for (const Tally& tally : entry.tallies()) {
        if (!tally.usable()) continue;
        const double weight = tally.count() / (entry.noise + tally.count() * forecast);
        sum += weight * tally.mean();
        weights += weight;
        shared += weight * (1 - entry.tilt) * std::sqrt(matrix_->variance(entry.i, entry.i));
      }
    }
    return sum * sum > offset_misfit * (weights + shared * shared) ? sum / weights : 0;
  }

  /// The variance that those entries lack to explain the epoch, or 0 unless it contradicts them.
  [[nodiscard]] double excess(Entries which) const {
    if (!contradicts(which)) return 0;
    double excess = 0;
    for_each_change(which,
                    [&](double square, double, double) { excess = (std::max)(excess, square); });
    // Steps down to the maximum of the likelihood.
    for (int step = 0; step < 6; ++step) {
      double sum = 0;
      double weights = 0;
      for_each_change(which, [&](double square, double variance, double) {
        const double root = excess / (variance + excess);
        sum += root * root * (square - variance);
        weights += root * root;
      });
      excess = (std::max)(excess / 16, sum / weights);
    }
    return excess;
  }

  /// Kalman's update of each. The gains go first, as the pairs' offsets follow from them.
  void merge(Entries which) {
    for (const Entry& entry : epoch_->entries()) {
      if (entry.alone() == (which == Entries::gains)) merge(entry);
    }
    if (which == Entries::pairs) std::fill(shifts_->begin(), shifts_->end(), 0);
  }

 private:
  using Entry = EpochEntry<parts>;

  /// n entries contradict the estimate if their χ² is above `misfit`·n + `least_misfit`. A false
  /// alarm costs all that was learned, so one reading in a heavy tail cannot raise it.
  static constexpr double misfit = 2;
  static constexpr double least_misfit = 36;
  static constexpr double most_a_reading = 6;
  /// The χ² of an offset. A false alarm costs only the gains.
  static constexpr double offset_misfit = 20;

  /// By how much the epoch finds one part of an entry to be off.
  [[nodiscard]] Measured change(const Entry& entry, const Tally& tally) const {
    const std::vector<double>& shifts = *shifts_;
    const Measured offset{shifts[entry.i] + entry.tilt * (shifts[entry.j] - shifts[entry.i]),
                          matrix_->blend_variance(entry.i, entry.j, entry.tilt)};
    const double noise = tally.own_noise(entry.noise, offset);
    if (entry.alone()) return {tally.mean(), noise / tally.count()};
    Measured found = tally.error(noise, offset);
    if (tally.constant()) found.variance = (std::max)(found.variance, tally.mean_square());
    return found;
  }

  /// Calls `visit` with each squared change, its variance if the estimate is right, and its count.
  template <std::invocable<double, double, double> Visit>
  void for_each_change(Entries which, Visit visit) const {
    for (const Entry& entry : epoch_->entries()) {
      if (entry.alone() != (which == Entries::gains)) continue;
      for (const Tally& tally : entry.tallies()) {
        if (!tally.usable()) continue;
        const auto [value, variance] = change(entry, tally);
        visit(value * value, variance + matrix_->variance(entry.i, entry.j), tally.count());
      }
    }
  }

  void merge(const Entry& entry) {
    const double before = matrix_->variance(entry.i, entry.j);
    const auto count = static_cast<int>(entry.tallies().size());
    double after = 0;
    for (int part = 0; part < count; ++part) {
      const Tally& tally = entry.parts[part];
      if (!tally.usable()) {
        after += before;
        continue;
      }
      const auto [value, variance] = change(entry, tally);
      const double weight = before / (before + variance);
      matrix_->add(entry.i, entry.j, part, weight * value);
      if (entry.alone()) (*shifts_)[entry.i] = weight * value;
      // What rounding hid from one epoch it hides from the next.
      after +=
          tally.constant() && !entry.alone() ? (std::min)(before, variance) : weight * variance;
    }
    matrix_->set_variance(entry.i, entry.j, (std::max)(entry.least_variance, after / count));
  }

  MatrixEstimate<Scalar>* matrix_;
  const Epoch<parts>* epoch_;
  /// What `merge` has added to each gain.
  std::vector<double>* shifts_;
};

}  // namespace bandit_pca::detail
