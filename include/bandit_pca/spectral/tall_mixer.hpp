#pragma once

#include <bandit_pca/spectral/tall_products.hpp>

namespace bandit_pca::detail::tall {

/// U ← [U, X]·W in place. A strip of rows at a time is copied out and multiplied straight back.
template <AnyScalar Scalar>
class Mixer {
 public:
  /// For a W of up to this many rows.
  void reserve(Index inputs) { strip_.setZero(strip_height, parts * inputs); }

  /// U is the first `used` columns of `target` before, and the first `weights.cols()` after.
  void mix(Matrix<Scalar>& target, Index used, const Columns<Scalar>& extra,
           const Columns<Scalar>& weights) {
    const Index rows = parts * target.rows();
    for (Index row = 0; row < rows; row += strip_height) {
      const Index size = (std::min)(strip_height, rows - row);
      auto* top = reinterpret_cast<double*>(target.data()) + row;
      for (Index j = 0; j < used; ++j) pack(top + j * rows, size, j);
      for (Index j = 0; j < extra.cols(); ++j) pack(reals<Scalar>(extra, j) + row, size, used + j);
      for (Index j = 0; j < weights.cols(); j += 3) {
        for (Index i = 0; i < size; i += tile_height) {
          multiply(strip_.data() + i, weights, j, top + i, size - i, rows);
        }
      }
    }
  }

 private:
  static constexpr int parts = real_parts<Scalar>;
  static constexpr int tile_height = 4 * lanes;
  /// Taller strips read memory in longer runs, but leave the nearest cache.
  static constexpr Index strip_height = 32;
  using Tile = Eigen::Array<double, tile_height, 1>;

  void pack(const double* from, Index size, Index input) {
    using Strip = Eigen::Array<double, strip_height, 1>;
    double* to = &strip_(0, parts * input);
    if (size == strip_height) {
      Strip::Map(to) = Strip::Map(from);
    } else {
      std::copy_n(from, size, to);
    }
    if constexpr (ComplexScalar<Scalar>) turn(to, strip_height, to + strip_height);
  }

  /// Writes at most `size` rows of the three columns from j on, or of as many as there are.
  [[gnu::flatten]] static void multiply(const double* strip, const Columns<Scalar>& weights,
                                        Index j, double* top, Index size, Index stride) {
    const Index last = weights.cols() - 1;
    const double* a = reals<Scalar>(weights, j);
    const double* b = reals<Scalar>(weights, (std::min)(j + 1, last));
    const double* c = reals<Scalar>(weights, (std::min)(j + 2, last));
    Tile first = Tile::Zero(), second = first, third = first;
    for (Index i = 0; i < parts * weights.rows(); ++i) {
      const auto entries = Tile::MapAligned(strip + i * strip_height);
      first += entries * a[i];
      second += entries * b[i];
      third += entries * c[i];
    }
    const auto store = [&](Index column, const Tile& sums) {
      if (column > last) return;
      if (size >= tile_height) {
        Tile::Map(top + column * stride) = sums;
      } else {
        // A copy, because sums whose address is taken cannot stay in registers.
        std::copy_n(Tile(sums).data(), size, top + column * stride);
      }
    };
    store(j, first);
    store(j + 1, second);
    store(j + 2, third);
  }

  Matrix<double> strip_;
};

}  // namespace bandit_pca::detail::tall
