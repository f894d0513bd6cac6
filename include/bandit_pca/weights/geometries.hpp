#pragma once

#include <bandit_pca/weights/capping.hpp>
#include <bandit_pca/weights/clipping.hpp>
#include <cmath>
#include <concepts>

namespace bandit_pca::detail {

/// A divergence on the probabilities 0 ≤ p ≤ 1 with Σp = total, for mirror descent.
template <class G>
concept Geometry = requires(double real, Index count, Values values) {
  /// The coordinate of a probability, in which a step is a subtraction.
  { G::coordinate(real) } -> std::same_as<double>;
  /// Its inverse.
  { G::probability(real) } -> std::same_as<double>;
  /// `coordinate` for an array.
  values = G::coordinates(values.array());
  /// D: the divergence of a set of `total` out of d from the uniform probabilities.
  { G::radius(real, real) } -> std::same_as<double>;
  /// (coordinates, repeats, total, p): given the old p and its coordinates less ηℓ, moves both to
  /// the p⁺ that minimises η⟨p⁺, ℓ⟩ + divergence(p⁺‖p), and returns that minimum. For a matrix it
  /// needs only the eigenvalues.
  { G::project(values, count, count, values) } -> std::same_as<double>;
};

/// Relative entropy, which gives exponentiated gradient and capping.
struct Entropy {
  static double coordinate(double probability) { return std::log(probability); }
  static double probability(double log) { return std::exp((std::max)(log, least_log_weight)); }
  static auto coordinates(const Expression auto& probabilities) { return probabilities.log(); }

  static double radius(double dimension, double total) {
    return total * std::log1p((dimension - total) / total);
  }

  static double project(const Values& logs, Index repeats, Index total,
                        const Values& probabilities) {
    return cap_into(logs, repeats, total, probabilities);
  }
};

/// Half the squared distance, which gives gradient descent and clipping.
struct Euclidean {
  static double coordinate(double probability) { return probability; }
  static double probability(double coordinate) { return coordinate; }
  static auto coordinates(const Expression auto& probabilities) { return probabilities; }

  static double radius(double dimension, double total) {
    return total * (dimension - total) / (2 * dimension);
  }

  static double project(Values values, Index repeats, Index total, const Values& probabilities) {
    const double before = repeated_sum(probabilities.cwiseAbs2(), repeats);
    clip_into(values, repeats, 1, total, probabilities);
    const double after = repeated_sum(probabilities.cwiseAbs2(), repeats);
    const double overlap = repeated_sum(probabilities.cwiseProduct(values), repeats);
    values = probabilities;
    return (before + after) / 2 - overlap;
  }
};

}  // namespace bandit_pca::detail
