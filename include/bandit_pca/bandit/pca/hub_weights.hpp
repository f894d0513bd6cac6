#pragma once

#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/weights/log_det.hpp>

namespace bandit_pca::detail {

/// The log-det weights λᵢ = 1/(ηSᵢ + β) of a cumulative loss S, held fixed between refreshes. The
/// heaviest direction is the *hub*, and the others are *weak*.
class HubWeights {
 public:
  explicit HubWeights(Index dimension)
      : weights_(filled(dimension, 1 / static_cast<double>(dimension))),
        inverse_roots_(filled(dimension, std::sqrt(static_cast<double>(dimension)))),
        shift_(static_cast<double>(dimension)) {
    rank();
  }

  /// `gaps` is S less its least entry, and `temperature` is 1/η. At 0 the weights are uniform.
  void weigh(const Vector<double>& gaps, double temperature) {
    Vector<double>& inverses = inverse_roots_;
    const double eta = temperature > 1e-300 ? 1 / temperature : 0;
    for (Index i = 0; i < size(); ++i) inverses[i] = (std::min)(eta * gaps[i], largest_inverse);
    shift_ = log_det_shift(inverses, shift_, 0.03);
    double sum = 0;
    for (Index i = 0; i < size(); ++i) sum += weights_[i] = 1 / (inverses[i] + shift_);
    const double scale = 1 / sum;
    for (Index i = 0; i < size(); ++i) {
      weights_[i] *= scale;
      inverse_roots_[i] = std::sqrt((inverses[i] + shift_) * sum);
    }
    rank();
  }

  [[nodiscard]] Index size() const { return weights_.size(); }
  [[nodiscard]] const Vector<double>& weights() const { return weights_; }
  [[nodiscard]] Index hub() const { return hub_; }

  /// 1/√λᵢ.
  [[nodiscard]] double inverse_root(Index i) const { return inverse_roots_[i]; }

  /// 1 − λₕ, summed over the weak directions, so that it keeps its digits however small it is.
  [[nodiscard]] double exploration() const { return exploration_; }

 private:
  /// Keeps every gain finite. No run is long enough to draw a direction this rare.
  static constexpr double largest_inverse = 1e30;

  /// Derives the rest of the state from the weights.
  void rank() {
    hub_ = most_index(weights_);
    exploration_ = 0;
    for (Index i = 0; i < size(); ++i) exploration_ += i == hub_ ? 0 : weights_[i];
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(weights_, inverse_roots_, shift_);
    if (!archive.loading()) return;
    for (Index i = 0; i < size(); ++i) {
      archive.require(weights_[i] > 0.01 / largest_inverse);
      archive.require(std::abs(weights_[i] * inverse_roots_[i] * inverse_roots_[i] - 1) < 1e-9);
    }
    rank();
    archive.require(std::abs(weights_[hub_] + exploration_ - 1) < 1e-9);
  }

  Vector<double> weights_;
  Vector<double> inverse_roots_;
  double exploration_ = 0;
  /// β.
  double shift_;
  Index hub_ = 0;
};

}  // namespace bandit_pca::detail
