#pragma once

#include <bandit_pca/full_information/online_pca/low_rank_sketch.hpp>
#include <bandit_pca/spectral/leading_eigenpairs.hpp>
#include <bandit_pca/weights/largest.hpp>

/// `OnlinePca`'s states of format 1 hold no scatter matrix. Their answer lies in the experts'
/// sketches, with an estimate of what the cuts have taken from each value.
namespace bandit_pca::detail {

/// The eigenpairs of such a sketch with the waiting block in it. The first k are its answer.
template <AnyScalar Scalar>
Eigenpairs<Scalar> restored_sketch(const LowRankSketch<Scalar>& saved, SampleBlock<Scalar> block,
                                   Index k) {
  LowRankSketch<Scalar> sketch = saved;
  Vector<double> cuts = saved.first_format_cuts();
  if (block.size() > 0) {
    block.close();
    sketch.analyse(block);
    sketch.keep(block, sketch.dimension(), 0);
    // A new direction inherits the cuts of the old ones by its squared overlap with each.
    const Matrix<Scalar> overlaps = inner_products<Scalar>(sketch.directions(), saved.directions());
    cuts = (overlaps.cwiseAbs2() * cuts).cwiseMin(saved.floor()).eval();
  }
  Vector<double> values = sketch.values() + cuts;
  if (k < values.size()) {
    // The answer is the first k before the cuts are restored, so no other may pass them.
    const double least = values.head(k).minCoeff();
    for (Index j = k; j < values.size(); ++j) {
      if (values(j) >= least) values(j) = sketch.values()(j);
    }
  }
  Eigenpairs<Scalar> pairs{sketch.directions(), values};
  for (Index j = 0; const Index i : decreasing_order(values)) {
    pairs.vectors.col(j) = sketch.directions().col(i);
    pairs.values(j++) = values(i);
  }
  gram_schmidt(pairs.vectors, 0, values.size());
  return pairs;
}

/// An F for which FF* has the state's answer as its k leading eigenpairs.
template <AnyScalar Scalar>
Matrix<Scalar> first_format_factor(const LowRankSketch<Scalar>& regularised,
                                   const LowRankSketch<Scalar>& truncated,
                                   const SampleBlock<Scalar>& block, Index k) {
  const auto captured = [k](const Eigenpairs<Scalar>& pairs) {
    return pairs.values.head((std::min)(k, pairs.values.size())).sum();
  };
  Eigenpairs<Scalar> pairs = restored_sketch(regularised, block, k);
  Eigenpairs<Scalar> other = restored_sketch(truncated, block, k);
  if (regularised.floor() > 0 && captured(other) > captured(pairs)) pairs = std::move(other);
  for (Index j = 0; j < pairs.values.size(); ++j)
    pairs.vectors.col(j) *= std::sqrt(pairs.values(j));
  return std::move(pairs.vectors);
}

}  // namespace bandit_pca::detail
