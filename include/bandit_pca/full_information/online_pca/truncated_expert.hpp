#pragma once

#include <bandit_pca/full_information/online_pca/weighted_sketch.hpp>

namespace bandit_pca::detail {

/// A truncated SVD that plays its k leading directions. It forgets nothing of those it keeps, so it
/// finds a weak direction in strong noise, but one that arrives late may never get in.
template <AnyScalar Scalar>
class TruncatedExpert {
 public:
  TruncatedExpert(Index dimension, Index rank, Index block_capacity)
      : subspace_(dimension, rank, rank + spare_directions, block_capacity) {
    weigh();
  }

  /// Takes in a closed block, and returns the expected gain on it.
  double absorb(const SampleBlock<Scalar>& block) {
    subspace_.sketch.analyse(block);
    const double gain = subspace_.expected_gain(block);
    subspace_.sketch.keep(block, subspace_.rank() + spare_directions, 0);
    weigh();
    return gain;
  }

  WeightedSketch<Scalar>& subspace() { return subspace_; }
  [[nodiscard]] const WeightedSketch<Scalar>& subspace() const { return subspace_; }

 private:
  /// More let close directions change places for longer, and cost time.
  static constexpr Index spare_directions = 2;

  void weigh() {
    const Index held = (std::min)(subspace_.sketch.rank(), subspace_.rank());
    const Index missing = subspace_.rank() - held;
    auto chances = subspace_.new_chances();
    chances.setZero();
    chances.segment(1, held).setOnes();
    if (missing > 0)
      chances(0) = static_cast<double>(missing) / (subspace_.sketch.dimension() - held);
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(subspace_.sketch);
    if (archive.loading()) weigh();
  }

  WeightedSketch<Scalar> subspace_;
};

}  // namespace bandit_pca::detail
