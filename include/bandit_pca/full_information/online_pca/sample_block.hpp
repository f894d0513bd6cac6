#pragma once

#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/core/magnitude.hpp>
#include <bandit_pca/kernels/inner_products.hpp>

namespace bandit_pca::detail {

/// Samples that wait to enter the sketches together, so that the work is in matrix products.
template <AnyScalar Scalar>
class SampleBlock {
 public:
  SampleBlock(Index dimension, Index capacity)
      : samples_(dimension, capacity), gram_(Matrix<Scalar>::Zero(capacity, capacity)) {}

  void add(const Vector<Scalar>& sample) { samples_.col(size_++) = sample; }
  void clear() { size_ = 0; }

  /// Computes `gram` and `energy`.
  void close() {
    inner_products<Scalar>(samples(), samples(), gram_.topLeftCorner(size_, size_), true);
  }

  [[nodiscard]] auto samples() const { return samples_.leftCols(size_); }
  /// The lower triangle of X*X.
  [[nodiscard]] auto gram() const { return gram_.topLeftCorner(size_, size_); }
  /// Σ‖x‖².
  [[nodiscard]] double energy() const { return gram().diagonal().real().sum(); }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index capacity() const { return gram_.cols(); }

 private:
  friend class Archive;
  void fields(Archive& archive) {
    archive.columns(samples_, size_);
    archive.require(size_ < capacity() && magnitude(samples()) <= 1e106);
  }

  Matrix<Scalar> samples_;
  Matrix<Scalar> gram_;
  Index size_ = 0;
};

}  // namespace bandit_pca::detail
