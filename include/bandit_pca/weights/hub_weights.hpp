#pragma once

#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/weights/log_det.hpp>

namespace bandit_pca::detail {

/// The log-det weights λᵢ = 1/(ηSᵢ + β) of a cumulative loss S, held fixed between refreshes. The
/// heaviest direction is the *hub*, the others are *weak*, and the heaviest of those is the
/// *challenger*.
class HubWeights {
 public:
  explicit HubWeights(Index dimension) : weights_(dimension), reaches_(dimension) {
    weigh(Vector<double>::Zero(dimension), 0);
  }

  /// `gaps` is S less its least entry, and `temperature` is 1/η. At 0 the weights are uniform.
  void weigh(const Vector<double>& gaps, double temperature) {
    Vector<double>& rarities = reaches_;
    if (temperature > 1e-300) {
      rarities = (gaps / temperature).cwiseMin(largest_rarity);
    } else {
      rarities.setZero();
    }
    shift_ = log_det_shift(rarities, shift_, 0.03);
    rarities.array() += shift_;
    weights_ = rarities.cwiseInverse();
    const double sum = weights_.sum();
    weights_ *= 1 / sum;
    reaches_ = (rarities * sum).cwiseSqrt();
    rank();
  }

  [[nodiscard]] Index size() const { return weights_.size(); }
  [[nodiscard]] const Vector<double>& weights() const { return weights_; }
  [[nodiscard]] Index hub() const { return hub_; }
  [[nodiscard]] Index challenger() const { return challenger_; }

  /// 1/√λᵢ.
  [[nodiscard]] double reach(Index i) const { return reaches_[i]; }

  /// 1 − λₕ, summed over the weak directions, so that it keeps its digits however small it is.
  [[nodiscard]] double rest() const { return rest_; }

 private:
  /// Keeps every gain finite. No run is long enough to draw a direction this rare.
  static constexpr double largest_rarity = 1e30;

  /// Derives the rest of the state from the weights.
  void rank() {
    weights_.maxCoeff(&hub_);
    challenger_ = hub_;
    rest_ = 0;
    double heaviest = 0;
    for (Index i = 0; i < size(); ++i) {
      const double weight = i == hub_ ? 0 : weights_[i];
      rest_ += weight;
      challenger_ = weight > heaviest ? i : challenger_;
      heaviest = (std::max)(heaviest, weight);
    }
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(weights_, reaches_, shift_);
    const auto product = weights_.array() * reaches_.array().square();
    archive.require(((product - 1).abs() < 1e-9).all() && std::abs(weights_.sum() - 1) < 1e-9);
    archive.require(weights_.minCoeff() > 0.01 / largest_rarity);
    if (archive.loading()) rank();
  }

  Vector<double> weights_;
  Vector<double> reaches_;
  double rest_ = 0;
  /// β.
  double shift_ = 1;
  Index hub_ = 0;
  Index challenger_ = 0;
};

}  // namespace bandit_pca::detail
