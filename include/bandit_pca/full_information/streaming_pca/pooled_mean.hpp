#pragma once

#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/kernels/registers.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// The weighted mean of groups of samples, which stays zero unless it is `enabled`.
///
/// Let a group of weight w join a pool of weight W, with δ between their means and α² = W/(W + w).
/// The scatter of both is the sum of theirs and wα²δδ*. No sample is ever squared before it is
/// centred, so an offset costs no more digits than the samples have lost to it.
template <AnyScalar Scalar>
class PooledMean {
 public:
  PooledMean(Index dimension, bool enabled)
      : enabled_(enabled), mean_(Vector<Scalar>::Zero(dimension)), group_(mean_), gap_(mean_) {}

  /// Takes in a group, and returns the column whose outer product the scatter gains by pooling.
  const Vector<Scalar>& add_group(double weight, const Vector<Scalar>& mean) {
    if (!enabled_) return gap_;
    group_ = mean;
    const double shrinkage = pool(weight);
    reals(gap_) *= shrinkage * std::sqrt(weight);
    return gap_;
  }

  /// Takes in weighted samples, and writes columns whose outer products are all that the scatter
  /// gains: √w(x − m + αδ), where m is their own mean. Beside a heavy sample αδ is tiny, and would
  /// be rounded away in m − αδ.
  void add_samples(const Eigen::Ref<const Matrix<Scalar>>& samples, const double* weights,
                   Eigen::Ref<Matrix<Scalar>> columns) {
    const Index size = real_parts<Scalar> * mean_.size();
    const Index count = samples.cols();
    const auto* const from = reinterpret_cast<const double*>(samples.data());
    auto* const to = reinterpret_cast<double*>(columns.data());
    auto* const centre = reinterpret_cast<double*>(group_.data());
    const auto* const shift = reinterpret_cast<const double*>(gap_.data());
    if (enabled_ && count > 0) {
      const double shrinkage = pool(average(size, count, from, weights, centre));
      reals(gap_) *= shrinkage;
    }
    vectorised([=] {
      for (Index t = 0; t < count; ++t) {
        const double root = weights[t] == 1 ? 1 : std::sqrt(weights[t]);
        const double* __restrict sample = from + t * size;
        double* __restrict column = to + t * size;
        for (Index i = 0; i < size; ++i) column[i] = root * (sample[i] - centre[i] + shift[i]);
      }
    });
  }

  void scale_weight(double factor) { weight_ *= factor; }

  [[nodiscard]] const Vector<Scalar>& mean() const { return mean_; }
  [[nodiscard]] double weight() const { return weight_; }
  [[nodiscard]] bool enabled() const { return enabled_; }

 private:
  /// Less than this cannot be divided by, and counts as no weight.
  static constexpr double least_weight = 1e-300;

  /// Writes the weighted mean, and returns the sum of the weights. It averages the differences from
  /// the heaviest sample, so that a constant entry is its own mean exactly.
  static double average(Index size, Index count, const double* samples, const double* weights,
                        double* mean) {
    const auto all = Vector<double>::Map(weights, count);
    const double total = all.sum();
    const double* const origin =
        samples + size * (std::find(weights, weights + count - 1, all.maxCoeff()) - weights);
    const double share = total > least_weight ? 1 / total : 0;
    vectorised([=] {
      double* __restrict sum = mean;
      std::fill_n(sum, size, 0.0);
      Index t = 0;
      for (; t + 4 <= count; t += 4) {
        const double* x = samples + t * size;
        const double w[4] = {weights[t], weights[t + 1], weights[t + 2], weights[t + 3]};
        for (Index i = 0; i < size; ++i) {
          sum[i] += w[0] * (x[i] - origin[i]) + w[1] * (x[i + size] - origin[i]) +
                    w[2] * (x[i + 2 * size] - origin[i]) + w[3] * (x[i + 3 * size] - origin[i]);
        }
      }
      for (; t < count; ++t) {
        for (Index i = 0; i < size; ++i) sum[i] += weights[t] * (samples[t * size + i] - origin[i]);
      }
      for (Index i = 0; i < size; ++i) sum[i] = origin[i] + share * sum[i];
    });
    return total;
  }

  /// Takes in the mean `group_`, leaves δ in `gap_`, and returns α.
  double pool(double weight) {
    gap_ = group_ - mean_;
    if (weight <= least_weight) return 1;
    const double before = std::exchange(weight_, weight_ + weight);
    // From the heavier mean, which keeps its digits however far away the other is.
    if (weight <= before) {
      reals(mean_) += weight / weight_ * reals(gap_);
    } else {
      reals(mean_) = reals(group_) - before / weight_ * reals(gap_);
    }
    return std::sqrt(before / weight_);
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(weight_, mean_);
    archive.require(weight_ >= 0 && weight_ <= 1e80 && magnitude(mean_) <= 1e106);
  }

  bool enabled_;
  double weight_ = 0;
  Vector<Scalar> mean_;
  Vector<Scalar> group_;
  Vector<Scalar> gap_;
};

}  // namespace bandit_pca::detail
