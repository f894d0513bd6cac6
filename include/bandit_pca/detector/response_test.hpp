#pragma once

#include <bandit_pca/detector/cusum.hpp>
#include <bandit_pca/detector/expected.hpp>
#include <cmath>
#include <utility>

namespace bandit_pca::detail {

/// Tests whether the readings depend on the probes as the learner expects, or not at all.
///
/// It looks only at the change from one reading to the next. So a wandering zero is no response,
/// and neither is a reading that belongs to the probe before.
class ResponseTest {
 public:
  EIGEN_ALWAYS_INLINE void add(double reading, const Expected& expected) {
    const double change = reading - std::exchange(reading_, reading);
    const double foreseen = expected.excess - std::exchange(excess_, expected.excess);
    if (expected.testable && std::abs(foreseen) > least_share * expected.range)
      weigh(change, foreseen, expected);
  }

  [[nodiscard]] bool responds() const { return evidence_.alarm(); }

 private:
  /// Log-odds, in all and from one change. The cap keeps a glitch from being proof.
  static constexpr double threshold = 12;
  static constexpr double most_evidence = 3;
  /// Smaller changes than this share of the range tell too little to pay for their time.
  static constexpr double least_share = 0.125;

  void weigh(double change, double foreseen, const Expected& expected) {
    // A change that fits neither says more of the noise than of the response.
    const double misfit = (std::min)(std::abs(change), std::abs(change - foreseen));
    const double variance = 2 * expected.deviation * expected.deviation + misfit * misfit / 2;
    const double lead = foreseen * (change - foreseen / 2);
    const bool plain = std::abs(lead) >= most_evidence * variance;
    evidence_.add(plain ? (lead > 0 ? most_evidence : -most_evidence) : lead / variance, threshold);
  }

  friend class Archive;
  void fields(Archive& archive) { archive(evidence_, reading_, excess_); }

  Cusum evidence_;
  double reading_ = 0;
  double excess_ = 0;
};

}  // namespace bandit_pca::detail
