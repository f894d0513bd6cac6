#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/core/loops.hpp>
#include <cmath>
#include <concepts>
#include <utility>

namespace bandit_pca::detail {

/// Widens the claim when the answer has turned further than its claims allowed.
///
/// On a fixed matrix the answer's steps are independent, and their squares add up to what its error
/// has fallen by. On one that drifts they share a direction, however well each reading fits. A
/// *trail* follows the answer at a lag, so that its distance is the sum of the recent steps.
template <AnyScalar Scalar>
class TurnWatch {
 public:
  /// An estimate of the answer's error, and the largest of its terms, after so many readings.
  struct Claim {
    double error = 0;
    double widest = 0;
    double readings = 0;
    bool established = true;
  };

  TurnWatch(Index dimension, Index rank) : rest_(dimension) {
    for (Trail& trail : trails_) trail.vectors.setZero(dimension, rank);
  }

  /// What the turns add to the error.
  [[nodiscard]] double excess() const { return (std::max)(excess_, lasting_); }

  /// `column(i)` gives the entries of direction i. O(dk²), once in many readings.
  template <std::invocable<Index> Columns>
  void add(Columns column, const Claim& claim) {
    // Once a claim was made, a rougher estimate follows a contradiction, and would excuse the turn.
    if (claim.error >= 1 || (claimed_ && !claim.established)) return;
    if (claim.readings <= (1 + least_growth) * readings_) return;
    const double growth = 1 - readings_ / claim.readings;
    const double fall = error_ > claim.error ? 1 - claim.error / error_ : 0;
    const double allowed = error_ * (std::max)(growth, fall);
    // After a jump the error falls far faster than the readings grow, and the trails keep pace.
    const double fresh = (std::max)(growth, fall / 2);
    const double chance = margin + lone_margin * claim.widest / (claim.error + 1e-200);
    const double before = std::exchange(excess_, 0);
    for (std::size_t n = 0; n < lags.size(); ++n) {
      Trail& trail = trails_[n];
      const double kept = std::exp(-fresh / lags[n]);
      const double turn = follow(trail.vectors, column, kept);
      trail.allowed += allowed;
      excess_ = (std::max)(excess_, unseen / lags[n] * (turn - chance * trail.allowed));
      trail.allowed *= kept * kept;
    }
    if (claim.readings >= lasting_until_) lasting_ = 0;
    if (excess_ > 2 * before + clear_turn * claim.error) note_turn(claim.readings);
    error_ = claim.error;
    readings_ = claim.readings;
    claimed_ = claim.established;
  }

 private:
  /// In shares of the readings. A long lag shows a slow drift, and a short one shows a drift soon.
  static constexpr std::array lags{0.3, 0.05};
  /// A turn may be chance up to this many times what is expected, and that many times its largest
  /// term. Less widens more claims on a fixed matrix.
  static constexpr double margin = 1.5;
  static constexpr double lone_margin = 6;
  /// Over the lag: how far the truth is ahead of an answer that has turned. More keeps a claim wide
  /// for longer after a jump.
  static constexpr double unseen = 8;
  /// The share by which the readings grow between looks. Less takes more time.
  static constexpr double least_growth = 0.01;
  /// A trail that has lost this much of its squared length starts again, as it would show too
  /// little.
  static constexpr double most_shortened = 0.5;

  /// Over the error: the rise of the excess that makes a new turn. Less takes chance for a drift.
  static constexpr double clear_turn = 20;
  /// A turn recurs if it comes within this many times the readings of the last, and then lasts this
  /// many times their distance. More takes separate jumps for a drift.
  static constexpr double recurrence = 2;

  struct Trail {
    Matrix<Scalar> vectors;
    /// Its expected squared distance.
    double allowed = 0;

    void fields(Archive& archive) {
      archive(vectors, allowed);
      archive.require(allowed >= 0);
    }
  };

  /// One turn may be a jump, which is over. Turns that recur are a drift, during which the answer
  /// can rest for a while on entries that are out of date.
  void note_turn(double readings) {
    const double last = std::exchange(turned_, readings);
    if (readings >= recurrence * last) return;
    lasting_ = excess_;
    lasting_until_ = (std::max)(lasting_until_, readings + recurrence * (readings - last));
  }

  /// Returns the squared distance of `trail` from the span, and leaves the share `kept` of it.
  template <std::invocable<Index> Columns>
  double follow(Matrix<Scalar>& trail, Columns column, double kept) {
    const Index d = trail.rows();
    double turn = 0;
    double length = 0;
    for (Index i = 0; i < trail.cols(); ++i) {
      Scalar* own = &trail(0, i);
      std::copy_n(own, d, rest_.data());
      for (Index j = 0; j < trail.cols(); ++j) {
        const Scalar* other = column(j);
        const Scalar along = dot(d, other, own);
        for (Index l = 0; l < d; ++l) rest_[l] -= along * other[l];
      }
      turn += squared_norm(d, rest_.data());
      for (Index l = 0; l < d; ++l) own[l] -= static_cast<RealOf<Scalar>>(1 - kept) * rest_[l];
      length += squared_norm(d, own);
    }
    if (length < static_cast<double>(trail.cols()) - most_shortened) {
      for (Index i = 0; i < trail.cols(); ++i) std::copy_n(column(i), d, &trail(0, i));
    }
    return turn;
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(trails_, error_, readings_, claimed_, excess_, turned_, lasting_, lasting_until_);
    archive.require(error_ >= 0 && readings_ >= 0 && excess_ >= 0 && lasting_ >= 0);
  }

  std::array<Trail, lags.size()> trails_;
  /// A workspace.
  Vector<Scalar> rest_;
  /// Of the last `Claim` that it took.
  double error_ = 0;
  double readings_ = 0;
  bool claimed_ = false;
  double excess_ = 0;
  /// The readings at the last clear turn.
  double turned_ = 0;
  /// The excess of a turn that has recurred, and the readings until which it counts.
  double lasting_ = 0;
  double lasting_until_ = 0;
};

}  // namespace bandit_pca::detail
