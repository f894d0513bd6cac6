#pragma once

#include <algorithm>
#include <bandit_pca/full_information/online_pca/low_rank_sketch.hpp>
#include <bandit_pca/spectral/gram_schmidt.hpp>
#include <bandit_pca/weights/largest.hpp>

namespace bandit_pca::detail {

/// Orthonormal directions and the scatter along each, in decreasing order.
template <AnyScalar Scalar>
struct Components {
  Matrix<Scalar> directions;
  Vector<double> scatter;
};

/// The k leading components of a sketch with a waiting block in it. Where the sketch has fewer,
/// the rest are arbitrary directions with no scatter.
template <AnyScalar Scalar>
Components<Scalar> leading_components(LowRankSketch<Scalar> sketch, SampleBlock<Scalar> block,
                                      Index k) {
  if (block.size() > 0) {
    block.close();
    sketch.analyse(block);
    sketch.keep(block, k, 0);
  }
  const Vector<double> scatter =
      (sketch.values() + sketch.cuts()).head((std::min)(k, sketch.rank()));
  const Vector<Index> order = decreasing_order(scatter);

  Components<Scalar> components{Matrix<Scalar>::Zero(sketch.dimension(), k),
                                Vector<double>::Zero(k)};
  for (Index j = 0; j < order.size(); ++j) {
    components.directions.col(j) = sketch.directions().col(order(j));
    components.scatter(j) = scatter(order(j));
  }
  gram_schmidt(components.directions, 0, k);
  return components;
}

}  // namespace bandit_pca::detail
