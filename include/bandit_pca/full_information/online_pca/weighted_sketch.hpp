#pragma once

#include <bandit_pca/full_information/online_pca/low_rank_sketch.hpp>
#include <bandit_pca/spectral/compose.hpp>
#include <bandit_pca/spectral/gram_schmidt.hpp>

namespace bandit_pca::detail {

/// A random subspace: a sketch, a chance for each of its directions, and one chance that all the
/// directions outside it share. The chances sum to k, and decrease along the sketch.
template <AnyScalar Scalar>
class WeightedSketch {
 public:
  WeightedSketch(Index dimension, Index rank, Index capacity, Index block_capacity)
      : sketch(dimension, capacity, block_capacity), rank_(rank) {}

  LowRankSketch<Scalar> sketch;

  /// For the caller to fill in whenever the sketch has changed: the shared chance, then the others.
  auto new_chances() {
    if (chances_.size() <= sketch.capacity()) {
      chances_.setZero(sketch.capacity() + 1);
      gram_.setZero(sketch.capacity(), sketch.capacity());
      frame_.resize(sketch.dimension(), (std::min)(sketch.capacity() + rank_, sketch.dimension()));
    }
    framed_ = false;
    return chances_.head(sketch.rank() + 1);
  }

  /// The chances that are not 0, of the first directions of the sketch.
  [[nodiscard]] auto chances() const {
    return chances_.segment(1, (chances_.segment(1, sketch.rank()).array() > 0).count());
  }

  /// The number of directions outside the sketch, if they have a chance.
  [[nodiscard]] Index outsiders() const {
    return chances_(0) > 0 ? sketch.dimension() - sketch.rank() : 0;
  }

  /// E‖Px‖², summed over the block that the sketch has just analysed.
  [[nodiscard]] double expected_gain(const SampleBlock<Scalar>& block) const {
    return average(block.energy(), [&](Index i) { return sketch.captured(block, i); });
  }

  [[nodiscard]] double expected_gain(const Vector<Scalar>& x) const {
    return average(squared_length(x),
                   [&](Index i) { return std::norm(sketch.directions().col(i).dot(x)); });
  }

  /// weight·E[P].
  [[nodiscard]] Matrix<Scalar> mean_projector(double weight) const {
    Matrix<Scalar> basis = sketch.directions().leftCols(chances().size());
    gram_schmidt(basis, 0, basis.cols());
    const Vector<double> excess = weight * (chances().array() - shared());
    Matrix<Scalar> projector = compose<Scalar>(std::move(basis), excess);
    projector.diagonal().array() += weight * shared();
    return projector;
  }

  /// The directions that have a chance, made orthonormal, and then room for as many
  /// outsiders as a draw can need.
  Matrix<Scalar>& frame() {
    if (!std::exchange(framed_, true)) {
      const Index size = chances().size();
      frame_.leftCols(size) = sketch.directions().leftCols(size);
      if (!is_orthonormal(size)) gram_schmidt(frame_, 0, size);
    }
    return frame_;
  }

  /// The k of the subspace.
  [[nodiscard]] Index rank() const { return rank_; }

 private:
  /// Checking is several times faster than `gram_schmidt`, and on most streams enough.
  bool is_orthonormal(Index size) {
    auto gram = gram_.topLeftCorner(size, size);
    inner_products<Scalar>(frame_.leftCols(size), frame_.leftCols(size), gram, true);
    gram.diagonal().array() -= 1;
    return gram.squaredNorm() < 1e-24;
  }

  [[nodiscard]] double shared() const { return outsiders() > 0 ? chances_(0) : 0; }

  template <std::invocable<Index> Captured>
  [[nodiscard]] double average(double energy, Captured captured) const {
    double gain = shared() * energy;
    for (Index i = chances().size(); i > 0; --i) gain += (chances_(i) - shared()) * captured(i - 1);
    return std::clamp(gain, 0.0, energy);
  }

  Index rank_;
  Vector<double> chances_;
  Matrix<Scalar> frame_;
  Matrix<Scalar> gram_;
  bool framed_ = false;
};

}  // namespace bandit_pca::detail
