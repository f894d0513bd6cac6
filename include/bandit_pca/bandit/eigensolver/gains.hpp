#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <cmath>
#include <vector>

namespace bandit_pca::detail {

/// Estimates the gain, which is minus the loss, along each column of the basis, by rank.
///
/// The first `tracked()` columns are read often. The others are the *bulk*: each is read seldom, so
/// its gain is shrunk to their common level, by as much as their spread allows (empirical Bayes).
///
/// A probe of two columns tells only a weighted mean of their gains, so the errors of the tracked
/// gains are tied to that of the level. A Kalman filter keeps that tie, and no other, in O(1) a
/// reading: gain = own + loading·level + an independent error.
class Gains {
 public:
  /// The probe that puts the share `tilt` of its power on rank j, and the rest on rank i ≤ j.
  struct Blend {
    Index i = 0;
    Index j = 0;
    double tilt = 0;

    bool operator==(const Blend&) const = default;
  };

  Gains(Index dimension, Index tracked) : columns_(dimension), tracked_(tracked) {}

  /// Starts again. The first `leaders` gains are about 0 and the others about `level`, by readings
  /// of variance 1.
  void reset(Index leaders, double level) {
    level_ = level;
    level_variance_ = 3 + level * level / 16;
    bulk_shift_ = spread_ = spread_error_ = 0;
    for (Index i = 0; i < size(); ++i) {
      columns_[i] = i < tracked_
                        ? Column{0, i < leaders ? 0.0 : 1.0, 1 + (i > 0 ? level * level : 0)}
                        : Column{};
    }
  }

  [[nodiscard]] Index tracked() const { return tracked_; }
  [[nodiscard]] double level() const { return level_; }
  [[nodiscard]] double operator[](Index i) const {
    return columns_[i].own + columns_[i].loading * level_;
  }
  [[nodiscard]] double mean(const Blend& blend) const {
    return (*this)[blend.i] + blend.tilt * ((*this)[blend.j] - (*this)[blend.i]);
  }

  /// Of the estimate of a·gainᵢ + b·gainⱼ, for i ≠ j or b = 0.
  [[nodiscard]] double variance(Index i, double a, Index j, double b) const {
    const double loading = a * columns_[i].loading + b * columns_[j].loading;
    return a * a * columns_[i].variance + b * b * columns_[j].variance +
           loading * loading * level_variance_;
  }
  [[nodiscard]] double gap_variance(Index i, Index j) const { return variance(i, 1, j, -1); }

  /// The variance of the true gains within the bulk, and bounds that it is unlikely to pass.
  [[nodiscard]] double least_spread() const { return (std::max)(0.0, spread_ - 4 * spread_error_); }
  [[nodiscard]] double spread() const { return (std::max)(0.0, spread_ - spread_error_); }
  [[nodiscard]] double spread_bound() const { return (std::max)(0.0, spread_) + 2 * spread_error_; }

  /// Of the bulk's gains, in O(d). A few eigenvalues far below the rest make it negative.
  [[nodiscard]] double skewness() const {
    double squares = 0;
    double cubes = 0;
    const double unit = 1 / (std::sqrt(spread()) + 1e-100);
    for (Index j = tracked_; j < size(); ++j) {
      const double own = columns_[j].own * unit;
      squares += own * own;
      cubes += own * own * own;
    }
    return cubes * std::sqrt(static_cast<double>(size() - tracked_) / (squares + 1e-9)) /
           (squares + 1e-9);
  }

  /// Takes in a reading that lay `residual` above `mean(blend)`, with the variance `noise`. Of
  /// that, `chance` is known not to come from the gains themselves.
  EIGEN_ALWAYS_INLINE void learn(const Blend& blend, double residual, double noise, double chance) {
    const Column& first = columns_[blend.i];
    const Column& second = columns_[blend.j];
    const double a = 1 - blend.tilt;
    const double b = blend.tilt;
    const double loading = a * first.loading + b * second.loading;
    const double given_level = noise + a * a * first.variance + b * b * second.variance;
    const Reading reading{residual, chance, loading, 1 / given_level,
                          1 / (noise + a * a * first.variance)};
    update(blend.i, a, reading);
    if (b > 0) update(blend.j, b, reading);
    const double gain = level_variance_ / (given_level + loading * loading * level_variance_);
    level_ += gain * loading * residual;
    level_variance_ = gain * given_level;
  }

  /// A rotation has changed gain i by `shift`. That is off by an error of this `variance`, and by
  /// up to `bias`, which may have the same sign each time.
  EIGEN_ALWAYS_INLINE void move(Index i, double shift, double variance, double bias) {
    Column& column = columns_[i];
    if (i < tracked_) {
      column.own += shift;
      column.variance += variance + bias * (bias + 2 * std::sqrt(column.variance));
    } else {
      column.own += shift;
      const double kept = 1 / (1 + variance * column.precision);
      column.variance += variance;
      column.sum = kept * (column.sum + shift * column.precision);
      column.precision *= kept;
      column.chance *= kept * kept;
      bulk_shift_ += shift;
    }
  }

  /// Every gain may be off, alone and together with the others, by this variance.
  void unsettle(double variance) {
    level_variance_ += variance;
    for (Index i = 0; i < size(); ++i) {
      const Column old = columns_[i];
      columns_[i] = {(*this)[i] - level_, 1, i < tracked_ ? old.variance + variance : old.variance};
    }
  }

  void forget_bulk() { std::fill(columns_.begin() + tracked_, columns_.end(), Column{}); }

  /// Multiplies the variance of tracked gain i.
  void loosen(Index i, double factor) { columns_[i].variance *= factor; }

  /// Keeps this share of the evidence on the bulk, and shrinks its gains anew, in O(d).
  void review(double kept, double least_variance, double most_variance) {
    // Rotations keep the trace, so what the tracked columns have gained the bulk has lost.
    const double change = std::exchange(bulk_shift_, 0) /
                          static_cast<double>((std::max<Index>)(1, size() - tracked_));
    const double old_variance = std::clamp(level_variance_ / kept, least_variance, most_variance);
    level_variance_ = (std::min)(old_variance + change * change / 4, most_variance);
    // The error of that change is no error of the tracked gains, so it loosens their tie.
    const double tied = old_variance / level_variance_;
    for (Index i = 0; i < tracked_; ++i) {
      Column& column = columns_[i];
      const double freed = column.loading * column.loading * old_variance * (1 - tied);
      column.variance = std::clamp(column.variance + freed, least_variance, most_variance);
      column.own += column.loading * (level_ - tied * (level_ + change));
      column.loading *= tied;
    }
    level_ += change;
    estimate_spread(kept);
    const double prior = spread();
    for (Index j = tracked_; j < size(); ++j) {
      Column& column = columns_[j];
      column.variance = prior / (1 + prior * column.precision);
      column.own = column.variance * column.sum;
    }
  }

  /// Tracks one more column, whose gain has at least this variance.
  void track_next(double variance) {
    columns_[tracked_].variance += variance;
    ++tracked_;
  }

  void release_last() {
    --tracked_;
    columns_[tracked_] = released(tracked_);
  }

  /// Swaps tracked rank i with rank j > i.
  void swap(Index i, Index j) {
    Column risen = columns_[j];
    if (j >= tracked_) risen.variance += columns_[i].variance;
    columns_[j] = j < tracked_ ? columns_[i] : released(i);
    columns_[i] = risen;
  }

 private:
  struct Column {
    double own = 0;
    double loading = 1;
    double variance = 0;
    /// In the bulk: of the readings of gain − level, the total precision and the weighted sum.
    double precision = 0;
    double sum = 0;
    /// The variance that noise alone gives `sum`.
    double chance = 0;

    void fields(Archive& archive) {
      archive(own, loading, variance, precision, sum, chance);
      archive.require(variance >= 0 && precision >= 0);
    }
  };

  /// What the two columns of a probe have in common.
  struct Reading {
    double residual;
    double chance;
    double loading;
    /// Of the residual, were the level known, and were the second column's gain known too.
    double precision;
    double bulk_precision;
  };

  /// The column of this rank had this `share` of the probe's power.
  EIGEN_ALWAYS_INLINE void update(Index rank, double share, const Reading& reading) {
    Column& column = columns_[rank];
    const double gain = share * column.variance * reading.precision;
    column.variance *= (std::max)(0.0, 1 - gain * share);
    if (rank < tracked_) {
      column.own += gain * (reading.residual + reading.loading * level_);
      column.loading -= gain * reading.loading;
      return;
    }
    const double weight = share * reading.bulk_precision;
    column.precision += share * weight;
    column.chance += weight * (weight * reading.chance);
    column.sum += weight * (reading.residual + share * column.own);
    column.own += gain * reading.residual;
  }

  [[nodiscard]] Index size() const { return static_cast<Index>(columns_.size()); }

  [[nodiscard]] Column released(Index i) const { return {.own = (*this)[i] - level_}; }

  /// Centres the bulk's readings, and compares their scatter with what their noise explains.
  void estimate_spread(double kept) {
    const double prior = spread();
    double total = 0;
    double centre = 0;
    for (Index j = tracked_; j < size(); ++j) {
      const double shrunk = 1 / (1 + prior * columns_[j].precision);
      total += shrunk * columns_[j].precision;
      centre += shrunk * columns_[j].sum;
    }
    if (!(total > 1e-100)) return;
    // In units of the total weight, as squared precisions could overflow.
    const double unit = 1 / total;
    double excess = 0;
    double weights = 0;
    double doubt = 0;
    for (Index j = tracked_; j < size(); ++j) {
      Column& column = columns_[j];
      column.sum -= centre * unit * column.precision;
      const double shrunk = unit / (1 + prior * column.precision);
      const double weight = shrunk * column.precision;
      excess += (shrunk * column.sum) * (shrunk * column.sum) - shrunk * shrunk * column.chance;
      weights += weight * weight;
      doubt +=
          (shrunk * column.chance) * (shrunk * column.chance) * (shrunk / unit) * (shrunk / unit);
      column.precision *= kept;
      column.sum *= kept;
      column.chance *= kept * kept;
    }
    spread_ = excess / weights;
    spread_error_ = unit * std::sqrt(2 * doubt) / weights;
  }

  friend class Archive;
  void fields(Archive& archive) {
    for (Column& column : columns_) archive(column);
    archive(tracked_, level_, level_variance_, bulk_shift_, spread_, spread_error_);
    archive.require(level_variance_ >= 0 && spread_error_ >= 0);
  }

  std::vector<Column> columns_;
  Index tracked_;
  double level_ = 0;
  double level_variance_ = 0;
  /// The sum of the moves in the bulk since the last review.
  double bulk_shift_ = 0;
  double spread_ = 0;
  double spread_error_ = 0;
};

}  // namespace bandit_pca::detail
