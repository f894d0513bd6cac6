#pragma once

#include <bandit_pca/kernels/column_kernels.hpp>
#include <utility>

namespace bandit_pca::detail {

/// Σw and Σw², for wᵢ = 1/(gapᵢ + shift). Eigen runs as fast, but is slower to compile.
inline std::pair<double, double> reciprocal_sums(const Vector<double>& gaps, double shift) {
  using Block = Lanes<double, lanes<double>>;
  Block::Value sums{};
  Block::Value squares{};
  Index k = 0;
  for (; k + lanes<double> <= gaps.size(); k += lanes<double>) {
    const Block::Value weights = 1 / (Block(&gaps[k]).value + shift);
    sums += weights;
    squares += weights * weights;
  }
  double sum = 0;
  double square = 0;
  for (int lane = 0; lane < lanes<double>; ++lane) {
    sum += sums[lane];
    square += squares[lane];
  }
  for (; k < gaps.size(); ++k) {
    const double weight = 1 / (gaps[k] + shift);
    sum += weight;
    square += weight * weight;
  }
  return {sum, square};
}

}  // namespace bandit_pca::detail
