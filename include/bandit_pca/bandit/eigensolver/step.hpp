#pragma once

#include <algorithm>
#include <bandit_pca/bandit/eigensolver/pair_table.hpp>
#include <cmath>

/// How far one reading turns a pair of columns.
///
/// For one spike the Bayesian answer is the angle slope·residual/(noise·D), with D from
/// `PairEvidence`, and that angle's variance is then 1/(gap·D). The rest here guards the gap.
namespace bandit_pca::detail {

/// What is known of a pair besides its evidence. Variances are absolute.
struct PairSetting {
  /// Between the two gains, at least 0, and the variance of that estimate.
  double gap = 0;
  double gap_variance = 0;
  /// Of a reading of weight 1.
  double variance = 1;
  /// The columns that a spike could be spread over, and the variance of their eigenvalues: those of
  /// the bulk, or 1 and 0.
  double places = 1;
  double hidden_variance = 0;

  /// The gap that sets the steps. It suits the narrowest that the bulk may hide, since steps that
  /// are n times too long cost about n/2, and steps under half as long as they should be stall.
  [[nodiscard]] double cautious_gap() const {
    constexpr double caution = 12;
    constexpr double least_share = 0.125;
    const double square = gap * gap + 1e-200;
    return gap * (std::max)(least_share, square / (square + caution * hidden_variance));
  }

  /// The prior's part of D, after `count` readings: that of a spike as strong as it can be without
  /// having shown.
  [[nodiscard]] double prior_stiffness(double count) const {
    constexpr double visible = 3;
    return variance * places / (std::max)(gap, std::sqrt(visible * places * variance / count));
  }
};

struct Step {
  /// Half the tangent of twice the angle, for each unit of slope·residual/noise.
  double compliance = 0;
  /// The gap that it assumes, and the entry's variance after it.
  double gap = 0;
  double entry_variance = 0;
};

/// Adds a reading of this weight to `evidence`. `trust` scales what was assumed before any reading:
/// the prior, and a guess.
EIGEN_ALWAYS_INLINE Step take_step(PairEvidence& evidence, const PairSetting& pair, double weight,
                                   double trust) {
  // How fast D follows a gap that has narrowed, as a power of the count.
  constexpr double softening = 4;
  const bool unread = evidence.unread();
  evidence.count = trust * evidence.count + weight;
  const double inverse_count = 1 / evidence.count;
  const double variance = pair.variance * inverse_count;
  // No gap counts as narrower than it can be told from 0.
  const double cautious = pair.cautious_gap();
  const double gap =
      std::sqrt(cautious * cautious + variance + (std::min)(pair.gap_variance, 4 * variance));
  evidence.stiffness += gap * (unread ? evidence.count : weight);
  evidence.stiffness -= (std::min)(1.0, softening * weight * inverse_count) *
                        (std::max)(0.0, evidence.stiffness - evidence.count * gap);
  // However cautious the gap, no step does more than remove the residual.
  const double stiffness = (std::max)(
      evidence.stiffness + trust * pair.prior_stiffness(evidence.count), weight * pair.gap);
  return {1 / stiffness, gap, variance};
}

}  // namespace bandit_pca::detail
