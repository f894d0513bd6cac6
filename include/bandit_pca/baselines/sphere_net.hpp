#pragma once

#include <bandit_pca/core/arguments.hpp>
#include <bandit_pca/core/loops.hpp>
#include <optional>

namespace bandit_pca {

/// The most unit vectors in `GeometricHedge`'s net.
inline constexpr Index max_net_size = 65'536;

/// The unit vectors in that net at this resolution, or some number above `max_net_size`.
template <AnyScalar Scalar>
double net_size(Index dimension, Index resolution) {
  auto size = static_cast<double>(detail::require_dimension(dimension));
  detail::require_count("resolution", resolution, 2, max_net_size);
  for (Index k = 0; k < real_parts<Scalar> * (dimension - 1) && size <= max_net_size; ++k) {
    size *= static_cast<double>(resolution);
  }
  return size;
}

namespace detail {

/// Unit vectors through the cells of a cube's faces: one entry is 1, and each real part of the
/// others is the centre of one of m equal cells of [−1, 1]. There are d·m^(ν(d−1)), and every unit
/// u has one with 1 − |u*w|² ≤ ν(d−1)/m².
template <AnyScalar Scalar>
class SphereNet {
 public:
  /// Allocates nothing. Left out, m is the largest that gives a net of the usual size.
  SphereNet(Index dimension, std::optional<Index> resolution)
      : dimension_(require_dimension(dimension)),
        cells_(require_count("resolution", resolution.value_or(2), 2, max_net_size)) {
    while (!resolution && cells_ < usual_cells && count(cells_ + 1) <= usual_size) ++cells_;
    if (count(cells_) > max_net_size) {
      fail("the net must have at most ", max_net_size, " points, but has more at dimension ",
           dimension, " and resolution ", cells_);
    }
  }

  [[nodiscard]] Index dimension() const { return dimension_; }
  [[nodiscard]] Index size() const { return static_cast<Index>(count(cells_)); }

  /// One in each column.
  [[nodiscard]] Matrix<Scalar> points() const {
    Matrix<Scalar> result = Matrix<Scalar>::Zero(dimension_, size());
    for (Index n = 0; n < result.cols(); ++n) {
      auto* point = parts(&result(0, n));
      const Index face = n % dimension_;
      Index digits = n / dimension_;
      for (Index k = 0; k < real_parts<Scalar> * dimension_; ++k) {
        if (k / real_parts<Scalar> == face) continue;
        point[k] = static_cast<RealOf<Scalar>>(2 * (digits % cells_) + 1 - cells_) / cells_;
        digits /= cells_;
      }
      result(face, n) = 1;
      result.col(n).normalize();
    }
    return result;
  }

 private:
  /// A finer net comes nearer to the best direction, and a round takes time in proportion.
  static constexpr double usual_size = 4096;
  static constexpr Index usual_cells = 32;

  [[nodiscard]] double count(Index cells) const { return net_size<Scalar>(dimension_, cells); }

  Index dimension_;
  Index cells_;
};

}  // namespace detail
}  // namespace bandit_pca
