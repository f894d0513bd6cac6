#pragma once

#include <limits>

namespace bandit_pca::detail {

/// What a learner expected of a reading.
struct Expected {
  double loss = 0;
  /// Of the residual. Learn it from what `Detector::screen` returns.
  double deviation = 0;
  /// How far neighbouring readings should differ, where the probes are nearly alike.
  double variation = (std::numeric_limits<double>::max)();
  /// The part of `loss` that is due to a choice made at random. What follows from the order of the
  /// probes could as well be learned from readings that are a frame late.
  double excess = 0;
  /// From the best probe's loss to the worst's.
  double range = 0;
  /// The largest residual that the learner's own errors could explain.
  double doubt = 0;
  /// In [0, 1]: any trait of the probe on which true outliers would depend. See `TailProof`.
  double covariate = 0;
  /// Where most probes are alike, a dependence on that takes this many times longer to show again.
  double alikeness = 1;
  /// Whether the change of `excess` since the last reading is one that a late reading cannot mimic.
  bool testable = true;
};

}  // namespace bandit_pca::detail
