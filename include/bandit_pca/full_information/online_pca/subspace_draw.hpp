#pragma once

#include <bandit_pca/full_information/online_pca/weighted_sketch.hpp>
#include <bandit_pca/sampling/systematic.hpp>

namespace bandit_pca::detail {

/// A d×k orthonormal basis drawn from a `WeightedSketch`. Successive draws mostly agree, so only
/// the columns that differ are copied.
template <AnyScalar Scalar>
class SubspaceDraw {
 public:
  using Wide = DoubleOf<Scalar>;

  SubspaceDraw(Index dimension, Index rank)
      : basis_(Matrix<Scalar>::Zero(dimension, rank)),
        chosen_(Vector<Index>::Zero(rank)),
        copied_(Vector<Index>::Constant(rank, none)) {}

  /// `source` tells apart the sketches that are drawn from.
  void draw(WeightedSketch<Wide>& subspace, int source, Random& random) {
    if (std::exchange(source_, source) != source) copied_.setConstant(none);
    const auto chances = subspace.chances();
    const Index listed = systematic_sample_into(chances, subspace.outsiders(), random, chosen_);
    Matrix<Wide>& frame = subspace.frame();
    for (Index j = 0, next = chances.size(); j < basis_.cols(); ++j) {
      if (j >= listed) {
        auto drawn = frame.col(next);
        draw_orthogonal(random, drawn, [&] { subtract_projection(frame.leftCols(next), drawn); });
        chosen_(j) = next++;
      }
      if (copied_(j) != chosen_(j)) basis_.col(j) = frame.col(chosen_(j)).template cast<Scalar>();
      copied_(j) = j < listed ? chosen_(j) : none;
    }
  }

  /// Must be called when a sketch has changed.
  void forget() { source_ = none; }

  [[nodiscard]] const Matrix<Scalar>& basis() const { return basis_; }

 private:
  static constexpr int none = -1;

  friend class Archive;
  void fields(Archive& archive) { archive(basis_); }

  Matrix<Scalar> basis_;
  Vector<Index> chosen_;
  /// The column of the frame that each column of the basis holds.
  Vector<Index> copied_;
  int source_ = none;
};

}  // namespace bandit_pca::detail
