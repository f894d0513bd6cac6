#pragma once

namespace bandit_pca::detail {

/// What a learner expected of a reading.
struct Expected {
  double loss = 0;
  /// Of the residual. Learn it from what `Detector::screen` returns.
  double deviation = 0;
  /// The part of `loss` that is due to the choice of probe: how far it lies above the best one's.
  double excess = 0;
  /// From the best probe's loss to the worst's.
  double range = 0;
  /// The largest residual that the learner's own errors could explain.
  double doubt = 0;
  /// In [0, 1]: any trait of the probe on which true outliers would depend. See `TailClasses`.
  double covariate = 0;
};

}  // namespace bandit_pca::detail
