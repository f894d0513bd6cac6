#pragma once

namespace bandit_pca {

/// A loss as far as the readings tell it.
struct LossEstimate {
  double mean;
  double standard_error;
};

}  // namespace bandit_pca
