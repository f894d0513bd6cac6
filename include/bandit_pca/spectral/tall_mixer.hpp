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
      with_registers([&](auto widest) {
        for (Index j = 0; j < weights.cols(); j += 3) {
          for (Index i = 0; i < size; i += 4 * widest.width) {
            multiply(widest, strip_.data() + i, weights, j, top + i, size - i, rows);
          }
        }
      });
    }
  }

 private:
  static constexpr int parts = real_parts<Scalar>;
  /// Taller strips read memory in longer runs, but leave the nearest cache.
  static constexpr Index strip_height = 32;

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

  /// Writes four registers, or `size` rows if that is less, of up to three columns from j on.
  template <int Width>
  [[gnu::always_inline]] static void multiply(Register<Width> /*register*/, const double* strip,
                                              const Columns<Scalar>& weights, Index j, double* top,
                                              Index size, Index stride) {
    using Value = typename Register<Width>::Value;
    constexpr Index width = Register<Width>::width;
    const Index last = weights.cols() - 1;
    const std::array factors{reals<Scalar>(weights, j),
                             reals<Scalar>(weights, (std::min)(j + 1, last)),
                             reals<Scalar>(weights, (std::min)(j + 2, last))};
    Value sums[12] = {};
    for (Index i = 0; i < parts * weights.rows(); ++i) {
#pragma GCC unroll 12
      for (int n = 0; n < 12; ++n) {
        Value entries;
        std::memcpy(&entries, strip + i * strip_height + n / 3 * width, sizeof entries);
        sums[n] += entries * factors[n % 3][i];
      }
    }
#pragma GCC unroll 12
    for (int n = 0; n < 12; ++n) {
      const Index row = n / 3 * width;
      if (j + n % 3 > last || row >= size) continue;
      double* to = top + (j + n % 3) * stride + row;
      const Value sum = sums[n];
      if (row + width <= size) {
        std::memcpy(to, &sum, sizeof sum);
      } else {
        std::memcpy(to, &sum, (size - row) * sizeof(double));
      }
    }
  }

  Matrix<double> strip_;
};

}  // namespace bandit_pca::detail::tall
