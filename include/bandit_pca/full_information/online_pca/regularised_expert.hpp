#pragma once

#include <bandit_pca/full_information/online_pca/weighted_sketch.hpp>
#include <bandit_pca/weights/clipping.hpp>

namespace bandit_pca::detail {

/// Follows the regularised leader on a sketch S = bI + U·diag(λ)·U* that never falls below the
/// scatter matrix: direction i has the chance clip(η(λᵢ − ν), 0, 1), and the rate is η = αD/Δ.
///
/// Let D = k(d−k)/(2d), α = 10 and R(Q) = ½‖Q − (k/d)I‖²_F. Let Φ(S) be the largest ⟨Q, S⟩ − R(Q)/η
/// over 0 ⪯ Q ⪯ I of trace k. Δ starts at 10⁻⁶ of the first nonzero block's trace. For each block,
/// of scatter C:
///
/// 1. Set η = αD/Δ. Play at random, with the maximising Q as mean projector P.
/// 2. Add δ = max(0, Φ(S + C) − Φ(S) − ⟨P, C⟩) to Δ.
/// 3. Keep 2k + 4 directions of S + C, and raise all other eigenvalues to the largest one dropped.
///    Add Φ's rise to the waste W. If W would pass Δ/α, keep instead every direction that has a
///    chance, which wastes nothing.
///
/// Let M be the largest centred ‖x‖², and B the longest block. While `max_rank` is not reached,
/// `OnlinePca`'s expected regret is at most (1.2·√(10D + 1) + √(ln 2))·M·√(BT) + 4BM. The proof:
///
/// - Φ starts at 0 and ends below G + Δ + W, where G is the expected gain, since a falling η cannot
///   raise it. As S ⪰ the scatter matrix and R ≤ D, it ends above G* − Δ/α, where G* is batch PCA's
///   gain. So this expert's regret is at most (1 + 1/α)Δ + W, and W ≤ Δ/α.
/// - R is 1-strongly convex, so δ ≤ η‖C‖²_F/2. A block of n samples has ‖C‖_F ≤ nM and δ ≤ nM. So
///   Δ² grows by at most (αD + 1)n²M², and Σn² ≤ BT.
/// - AdaHedge, in `TwoExperts`, adds twice the sum Δ′ of its mixability gaps. Each is at most nM
///   and, by Hoeffding's lemma, n²M²·ln 2/(8Δ′). So 2Δ′ ≤ M·√(BT·ln 2) + 2BM. The unfinished block
///   adds less than BM.
///
/// `OnlinePca::regret_bound` is (1 + 1/α)Δ + W + 2Δ′ plus that block's trace, and holds at
/// `max_rank` too.
template <AnyScalar Scalar>
class RegularisedExpert {
 public:
  RegularisedExpert(Index dimension, Index rank, Index max_rank, Index block_capacity)
      : max_rank_(max_rank), subspace_(dimension, rank, usual_rank(rank), block_capacity) {
    weigh();
  }

  /// Takes in a closed block, and returns the expected gain on it.
  double absorb(const SampleBlock<Scalar>& block) {
    auto& sketch = subspace_.sketch;
    if (gaps_ == 0) gaps_ = first_gap * block.energy();
    const double rate = this->rate();
    sketch.analyse(block);
    const double gain = subspace_.expected_gain(block);
    const double before = potential(sketch.values(), rate);
    const double after = potential(sketch.sum_values(), rate);
    gaps_ += (std::max)(0.0, after - before - gain);

    const Index count = choose_rank(rate, after);
    sketch.keep(block, count, cut_at(count));
    weigh();
    return gain;
  }

  [[nodiscard]] double regret_bound() const { return (1 + 1 / boldness) * gaps_ + waste_; }
  [[nodiscard]] Index max_rank() const { return max_rank_; }
  WeightedSketch<Scalar>& subspace() { return subspace_; }
  [[nodiscard]] const WeightedSketch<Scalar>& subspace() const { return subspace_; }

 private:
  /// α. Larger follows the leader more closely and keeps fewer directions, but loosens the bound.
  static constexpr double boldness = 10;
  /// Where Δ starts, as a share of the first block's energy: small enough never to matter.
  static constexpr double first_gap = 1e-6;

  /// n. More directions lose less to each cut, and cost time.
  static Index usual_rank(Index rank) { return 2 * rank + 4; }

  [[nodiscard]] double rate() const {
    const auto k = static_cast<double>(subspace_.rank());
    // D is at least 1/4 unless k = d, when every chance is 1 at any rate.
    const double radius = (std::max)(0.25, k * (1 - k / subspace_.sketch.dimension()) / 2);
    return boldness * radius / (std::max)(gaps_, 1e-290);
  }

  /// The first eigenvalue of the sum that is dropped if `count` are kept.
  [[nodiscard]] double cut_at(Index count) const {
    const auto values = subspace_.sketch.sum_values();
    return count < values.size() ? values(count) : 0;
  }

  /// How many directions of the sum to keep, given its potential and its `chances_`.
  ///
  /// Dropping a direction that has a chance raises Φ, which is waste. Up to Δ/α of it is allowed,
  /// or one huge sample, which flattens the chances for good, would make the sketch keep
  /// everything.
  Index choose_rank(double rate, double sum_potential) {
    const auto values = subspace_.sketch.sum_values();
    const Index wanted = (chances_.segment(1, values.size()).array() > 0).count();
    const auto waste_at = [&](Index count) {
      if (count >= wanted) return 0.0;
      const double cut = cut_at(count);
      const double raised =
          potential(values.head(count).array() - cut, rate) + subspace_.rank() * cut;
      return (std::max)(0.0, raised - sum_potential);
    };
    Index count = (std::min)(usual_rank(subspace_.rank()), max_rank_);
    if (count < wanted && waste_ + waste_at(count) > gaps_ / boldness)
      count = (std::min)(wanted, max_rank_);
    waste_ += waste_at(count);
    return count;
  }

  /// Leaves the chances of a sketch with these eigenvalues in `chances_`, the shared one first.
  template <Expression Source>
  void clip(const Source& values, double rate) {
    if (heights_.size() <= subspace_.sketch.sum_capacity()) {
      heights_.setZero(subspace_.sketch.sum_capacity() + 1);
      chances_.setZero(heights_.size());
    }
    const Index size = values.size();
    heights_.segment(1, size) = values;
    clip_into(heights_.head(size + 1), subspace_.sketch.dimension() - size, rate, subspace_.rank(),
              chances_.head(size + 1));
  }

  /// Φ, less terms that depend only on b and the rate.
  template <Expression Source>
  double potential(const Source& values, double rate) {
    clip(values, rate);
    const auto chances = chances_.head(values.size() + 1);
    const double squares =
        repeated_sum(chances.cwiseAbs2(), subspace_.sketch.dimension() - values.size());
    return chances.tail(values.size()).dot(values.matrix()) - squares / (2 * rate);
  }

  void weigh() {
    clip(subspace_.sketch.values(), rate());
    subspace_.new_chances() = chances_.head(subspace_.sketch.rank() + 1);
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(max_rank_, gaps_, waste_, subspace_.sketch);
    archive.require(max_rank_ >= subspace_.rank() && max_rank_ <= max_dimension);
    for (const double sum : {gaps_, waste_}) archive.require(sum >= 0 && sum <= 1e250);
    if (archive.loading()) weigh();
  }

  Index max_rank_;
  WeightedSketch<Scalar> subspace_;
  /// Δ: by how much Φ has grown beyond the gains.
  double gaps_ = 0;
  /// By how much Φ has grown because directions that had a chance were dropped.
  double waste_ = 0;
  Vector<double> heights_;
  Vector<double> chances_;
};

}  // namespace bandit_pca::detail
