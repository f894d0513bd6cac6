#pragma once

#include <algorithm>
#include <bandit_pca/weights/geometries.hpp>
#include <bandit_pca/weights/learning_rate.hpp>
#include <cmath>
#include <optional>

namespace bandit_pca::detail {

/// Mirror descent on d probabilities that sum to `total`: the entries of a vector, or the
/// eigenvalues of a matrix. The first one listed also stands for all that are not. A round is
///
///     const double step = weights.step(size);  // may throw; changes nothing
///     weights.coordinates() -= step * loss;    // for a matrix, by an update of its eigensystem
///     weights.finish(size, expected_loss);
///
/// With a self-set rate, a round that moves p to p⁺ adds the gap ⟨p − p⁺, ℓ⟩ − divergence(p⁺‖p)/η
/// to Δ. It then shrinks the coordinates towards the uniform ones by η_new/η_old, and projects
/// again.
template <Geometry G>
class MirrorWeights {
 public:
  /// Starts from uniform probabilities.
  MirrorWeights(Index dimension, Index total, Index listed, std::optional<double> eta, double share)
      : dimension_(dimension),
        total_(total),
        rate_(eta, total > 0 ? G::radius(dimension, total) : 0),
        share_(require_between("share", share, 0, 1)),
        size_(listed) {
    if (share > 0 && !eta) fail("share must be 0 unless eta is given, but is ", share);
    coordinates_.setConstant(listed, total > 0 ? G::coordinate(uniform()) : 0);
    probabilities_.setConstant(listed, uniform());
  }

  [[nodiscard]] Index size() const { return size_; }
  auto coordinates() { return coordinates_.head(size_); }
  [[nodiscard]] auto coordinates() const { return coordinates_.head(size_); }
  [[nodiscard]] auto probabilities() const { return probabilities_.head(size_); }
  [[nodiscard]] bool self_set() const { return rate_.self_set(); }

  /// 2Δ, if the rate is self-set.
  [[nodiscard]] std::optional<double> regret_bound() const {
    return self_set() ? std::optional(2 * rate_.total_gap()) : std::nullopt;
  }

  /// This round's η, for a loss of this norm.
  [[nodiscard]] double step(double size) const { return rate_.step(size); }

  /// Projects, and then adapts the rate or shares. Only a self-set rate reads `expected_loss`,
  /// which is ⟨p, ℓ⟩ before the step.
  void finish(double size, double expected_loss) {
    if (const double used = step(size); used > 0) {
      const double minimum = project();
      // No gap exceeds ‖p − p⁺‖‖ℓ‖, but its rounding error might.
      const double widest = std::sqrt(2 * static_cast<double>(total_)) * size;
      if (self_set()) {
        stabilise(rate_.add(size, std::clamp(expected_loss - minimum / used, 0.0, widest)));
      }
    }
    if (share_ > 0 && total_ > 0) share();
  }

  /// A whole round on a vector of losses, whose norm is `size`.
  template <Expression Source>
  void descend(const Source& losses, double size) {
    coordinates() -= step(size) * losses;
    finish(size, self_set() ? probabilities().dot(losses) : 0);
  }

  /// Lists one more of the entries that the first stands for.
  void append() {
    if (size_ == coordinates_.size()) reserve(2 * size_);
    coordinates_[size_] = coordinates_[0];
    probabilities_[size_++] = probabilities_[0];
  }

  /// Lets the first entry stand for entry i, whose place the last one takes.
  void remove(Index i) {
    coordinates_[i] = coordinates_[--size_];
    probabilities_[i] = probabilities_[size_];
  }

  void reserve(Index size) {
    if (size <= coordinates_.size()) return;
    coordinates_.conservativeResize(size);
    probabilities_.conservativeResize(size);
  }

 private:
  [[nodiscard]] Index repeats() const { return dimension_ - size_ + 1; }
  [[nodiscard]] double uniform() const {
    return static_cast<double>(total_) / static_cast<double>(dimension_);
  }

  double project() {
    return G::project(coordinates(), repeats(), total_, probabilities_.head(size_));
  }

  /// Shrinks the past along with the rate, without which the regret can be linear (Fang, Harvey,
  /// Portella and Friedlander 2020).
  void stabilise(double factor) {
    if (factor == 1) return;
    coordinates() = factor * coordinates().array() + (1 - factor) * G::coordinate(uniform());
    project();
  }

  void share() {
    const double floor = (std::max)(share_ * uniform(), std::exp(least_log_weight));
    auto shared = probabilities_.head(size_).array();
    shared = ((1 - share_) * shared + floor).cwiseMin(1.0);
    coordinates() = G::coordinates(shared);
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(rate_, share_, size_);
    archive.require(share_ >= 0 && share_ <= 1 && size_ >= 1 && size_ <= dimension_ + 1);
    if (archive.loading()) reserve(size_);
    if (archive.version() == 1) {
      for (Index i = 0; i < size_; ++i) archive(coordinates_[i], probabilities_[i]);
    } else {
      archive.range(coordinates_.data(), size_);
      archive.working([&] { archive.range(probabilities_.data(), size_); });
    }
    if (!archive.loading()) return;
    archive.require(coordinates().minCoeff() >= -1e200 && coordinates().maxCoeff() <= 1);
    for (Index i = 0; archive.rebuilding() && i < size_; ++i) {
      probabilities_[i] = total_ > 0 ? G::probability(coordinates_[i]) : 0;
    }
    archive.require(probabilities().minCoeff() >= 0 && probabilities().maxCoeff() <= 1);
    archive.require(std::abs(repeated_sum(probabilities(), repeats()) - total_) < 0.01);
  }

  Index dimension_;
  Index total_;
  LearningRate rate_;
  double share_;
  Index size_;
  Vector<double> coordinates_;
  Vector<double> probabilities_;
};

}  // namespace bandit_pca::detail
