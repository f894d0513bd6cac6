#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/kernels/add_scaled.hpp>
#include <bandit_pca/kernels/registers.hpp>
#include <cstdint>
#include <vector>

namespace bandit_pca::detail {

/// The nonzero entries of one sample, by increasing row.
template <AnyScalar Scalar>
struct SparseSample {
  std::vector<std::int32_t> rows;
  std::vector<Scalar> values;
};

/// Sparse samples that wait, as the columns √w·x of a matrix X. Centring would fill them in, so
/// their scatter about their own mean m is kept as XX* − (Σw)mm*.
template <AnyScalar Scalar>
class SparseBlock {
 public:
  SparseBlock(Index dimension, bool centers)
      : dimension_(dimension), sum_(Vector<Scalar>::Zero(centers ? dimension : 0)) {}

  void add(const SparseSample<Scalar>& sample, double weight) {
    const double root = std::sqrt(weight);
    weight_ += weight;
    if (sample.rows.empty() || weight == 0) return;
    rows_.insert(rows_.end(), sample.rows.begin(), sample.rows.end());
    for (std::size_t e = 0; e < sample.rows.size(); ++e) {
      values_.push_back(root * sample.values[e]);
      if (centers()) sum_(sample.rows[e]) += weight * sample.values[e];
    }
    ends_.push_back(size());
  }

  void append(const SparseBlock& other) {
    for (const Index end : other.ends_) ends_.push_back(size() + end);
    rows_.insert(rows_.end(), other.rows_.begin(), other.rows_.end());
    values_.insert(values_.end(), other.values_.begin(), other.values_.end());
    sum_ += other.sum_;
    weight_ += other.weight_;
  }

  void clear() {
    ends_.clear();
    rows_.clear();
    values_.clear();
    sum_.setZero();
    weight_ = 0;
  }

  void scale_weights(double factor) {
    for (const double root = std::sqrt(factor); Scalar & value : values_) value *= root;
    reals(sum_) *= factor;
    weight_ *= factor;
  }

  /// The number of nonzero entries.
  [[nodiscard]] Index size() const { return std::ssize(rows_); }
  [[nodiscard]] double weight() const { return weight_; }

  /// Zero unless it centres.
  [[nodiscard]] Vector<Scalar> mean() const {
    Vector<Scalar> mean = Vector<Scalar>::Zero(dimension_);
    if (centers() && weight_ > 1e-300) reals(mean) = reals(sum_) / weight_;
    return mean;
  }

  /// The trace of the scatter.
  [[nodiscard]] double energy() const {
    return (std::max)(0.0, uncentred_energy() - weight_ * squared_length(mean()));
  }
  [[nodiscard]] double uncentred_energy() const {
    return squared_length(Vector<Scalar>::Map(values_.data(), size()));
  }

  /// Adds the scatter to a lower triangle.
  void add_to(Eigen::Ref<Matrix<Scalar>> lower) const {
    if (size() == 0) return;
    for (Index first = 0; const Index end : ends_) {
      for (; first < end; ++first) {
        Scalar* const column = &lower(0, rows_[first]);
        const Scalar weight = Eigen::numext::conj(values_[first]);
        for (Index e = first; e < end; ++e) column[rows_[e]] += weight * values_[e];
      }
    }
    if (centers()) add_outer(-weight_, mean(), lower);
  }

  /// image ← image + scatter·columns.
  void add_product(const Matrix<Scalar>& columns, Matrix<Scalar>& image) const {
    if (size() == 0) return;
    Vector<double> storage(2 * row_size * dimension_ + most_lanes<double>);
    auto* const in = cache_aligned<double>(storage);
    double* const out = in + row_size * dimension_;
    for (Index first = 0; first < columns.cols(); first += together) {
      const Index count = (std::min)(together, columns.cols() - first);
      const auto* from = reinterpret_cast<const double*>(&columns(0, first));
      auto* to = reinterpret_cast<double*>(&image(0, first));
      const auto for_each_real = [&, height = parts * dimension_](auto visit) {
        for (Index i = 0; i < height; ++i) {
          for (Index j = 0; j < count; ++j) visit(i * together + j, j * height + i);
        }
      };
      std::fill_n(in, 2 * row_size * dimension_, 0.0);
      for_each_real([&](Index by_row, Index by_column) { in[by_row] = from[by_column]; });
      with_widest_registers([&](auto bytes) { add_product_by_rows(bytes, in, out); });
      for_each_real([&](Index by_row, Index by_column) { to[by_column] += out[by_row]; });
    }
    if (!centers()) return;
    const Vector<Scalar> centre = mean();
    for (Index j = 0; j < columns.cols(); ++j) {
      add_scaled(image.col(j), -weight_ * centre.dot(columns.col(j)), centre);
    }
  }

 private:
  static constexpr Index parts = real_parts<Scalar>;
  /// The reals of one row that a pass over X works on: a complex row's real parts, and then its
  /// imaginary ones. More share the reading of X, and crowd the cache.
  static constexpr Index row_size = 16;
  static constexpr Index together = row_size / parts;

  [[nodiscard]] bool centers() const { return sum_.size() > 0; }

  /// out ← out + XX*·in.
  template <int Bytes>
  [[gnu::always_inline]] void add_product_by_rows(RegisterSize<Bytes> /*bytes*/, const double* in,
                                                  double* out) const {
    using Value = typename Register<double, Bytes>::Value;
    constexpr Index width = Bytes / sizeof(double);
    constexpr int count = row_size / width;
    // An imaginary factor takes each half of a row to the other, and the second with a minus.
    constexpr int half = count / 2;
    const std::int32_t* const rows = rows_.data();
    const Scalar* const values = values_.data();
    for (Index first = 0; const Index end : ends_) {
      Value scores[count] = {};
      for (Index e = first; e < end; ++e) {
        const Scalar value = values[e];
#pragma GCC unroll 8
        for (int n = 0; n < count; ++n) {
          Value entries;
          std::memcpy(&entries, in + rows[e] * row_size + n * width, Bytes);
          scores[n] += entries * std::real(value);
          if constexpr (parts == 2)
            scores[n ^ half] -= entries * (n < half ? 1 : -1) * value.imag();
        }
      }
      for (; first < end; ++first) {
        const Scalar value = values[first];
        double* const row = out + rows[first] * row_size;
#pragma GCC unroll 8
        for (int n = 0; n < count; ++n) {
          Value entries;
          std::memcpy(&entries, row + n * width, Bytes);
          entries += scores[n] * std::real(value);
          if constexpr (parts == 2)
            entries -= scores[n ^ half] * (n < half ? 1 : -1) * value.imag();
          std::memcpy(row + n * width, &entries, Bytes);
        }
      }
    }
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(weight_, sum_, ends_, rows_, values_);
    if (!archive.loading()) return;
    archive.require(weight_ >= 0 && weight_ <= 1e80 && values_.size() == rows_.size());
    archive.require(magnitude(sum_) <= 1e106 * (std::max)(weight_, 1e-300));
    archive.require(magnitude(Vector<Scalar>::Map(values_.data(), size())) <= 1e135);
    Index first = 0;
    for (const Index end : ends_) {
      archive.require(end > first && end <= size());
      for (Index least = 0; first < end; least = rows_[first++] + 1) {
        archive.require(rows_[first] >= least && rows_[first] < dimension_);
      }
    }
    archive.require(first == size());
  }

  Index dimension_;
  /// Where each column's entries end. Zero columns are left out.
  std::vector<Index> ends_;
  std::vector<std::int32_t> rows_;
  std::vector<Scalar> values_;
  /// Σw·x, and Σw.
  Vector<Scalar> sum_;
  double weight_ = 0;
};

}  // namespace bandit_pca::detail
