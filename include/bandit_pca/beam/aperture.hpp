#pragma once

#include <bandit_pca/beam/hardware.hpp>
#include <bit>

namespace bandit_pca {

/// Where the elements are: element k is in row k / `columns`. A line has one row.
struct Grid {
  Index rows = 0;
  Index columns = 0;

  bool operator==(const Grid&) const = default;
  void fields(detail::Archive& archive) { archive(rows, columns); }
};

/// The most elements on a grid.
inline constexpr Index max_grid_elements = Index{1} << 18;

namespace detail {

template <std::derived_from<std::exception> Error = std::invalid_argument>
Grid require_grid(Grid grid, Index dimension) {
  if (grid.rows < 1 || dimension % grid.rows != 0 || dimension / grid.rows != grid.columns) {
    fail<Error>("grid must have ", dimension, " elements, but has ", grid.rows, " rows and ",
                grid.columns, " columns");
  }
  if (dimension > max_grid_elements)
    fail<Error>("grid must have at most ", max_grid_elements, " elements, but has ", dimension);
  return grid;
}

/// The plane waves over a grid. They lie on a lattice that is about twice as fine as its beams
/// along each axis, so that a wave from any direction is a sum of few. Each has norm 1.
class Aperture {
 public:
  /// A value for each element, or for each wave.
  using Field = Vector<std::complex<float>>;
  /// Down the columns, and along the rows.
  using Axes = Eigen::Array2d;

  explicit Aperture(Grid grid = {1, 1})
      : grid_(grid), lattice_{finer(grid.rows), finer(grid.columns)} {
    const Index longest = (std::max)(lattice_.rows, lattice_.columns);
    for (Index k = 0; k < longest; ++k)
      roots_.emplace_back(
          std::polar(1.0, -turn * static_cast<double>(k) / static_cast<double>(longest)));
  }

  [[nodiscard]] Index elements() const { return grid_.rows * grid_.columns; }
  [[nodiscard]] Index waves() const { return lattice_.rows * lattice_.columns; }
  [[nodiscard]] Axes sides() const { return {grid_.rows, grid_.columns}; }

  /// Of element k, from the middle.
  [[nodiscard]] Axes place(Index k) const {
    return Axes(k / grid_.columns, k % grid_.columns) - (sides() - 1) / 2;
  }

  /// Of the pattern that is matched to this wave, in turns an element.
  [[nodiscard]] Axes tilt(Index wave) const {
    return Axes(wave / lattice_.columns, wave % lattice_.columns) /
           Axes(lattice_.rows, lattice_.columns);
  }

  /// The squared angle between two tilts, in beam widths.
  [[nodiscard]] double separation(const Axes& first, const Axes& second) const {
    return ((first - second - (first - second).round()) * sides()).square().sum();
  }

  /// The field that a pattern makes of each wave, in O(d log d).
  [[nodiscard]] Field spectrum(const Eigen::Ref<const Field>& pattern) const {
    return transform(pattern, grid_, lattice_);
  }

  /// The gains that waves of these amplitudes sum to.
  [[nodiscard]] Field gains(const Field& amplitudes) const {
    return transform(amplitudes, lattice_, grid_);
  }

  /// Spreads each wave's value over its neighbours, as a Gaussian of so many beam widths.
  [[nodiscard]] Eigen::ArrayXd blurred(const Eigen::ArrayXd& values, double width) const {
    Matrix<double> plane = values.reshaped(lattice_.columns, lattice_.rows);
    for (const Index side : {grid_.rows, grid_.columns}) {
      const Index size = plane.cols();
      const double deviation = width * static_cast<double>(size) / static_cast<double>(side);
      const Index reach = (std::min)(static_cast<Index>(3 * deviation), size / 2);
      Matrix<double> sum = Matrix<double>::Zero(plane.rows(), size);
      double total = 0;
      for (Index shift = -reach; shift <= reach; ++shift) {
        const double weight = std::exp(-std::pow(static_cast<double>(shift) / deviation, 2) / 2);
        const Index cut = (shift + size) % size;
        sum.leftCols(size - cut) += weight * plane.rightCols(size - cut);
        sum.rightCols(cut) += weight * plane.leftCols(cut);
        total += weight;
      }
      plane = sum.transpose() / total;
    }
    return plane.reshaped();
  }

  static constexpr double turn = 2 * std::numbers::pi;

 private:
  using Plane = Matrix<std::complex<float>>;

  static Index finer(Index side) {
    return static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(side + side / 2)));
  }

  [[nodiscard]] Field transform(const Eigen::Ref<const Field>& values, Grid from, Grid to) const {
    Plane plane = Plane::Map(values.data(), from.columns, from.rows);
    plane = transform_rows(plane, lattice_.rows).leftCols(to.rows).transpose();
    plane = transform_rows(plane, lattice_.columns).leftCols(to.columns).transpose();
    return plane.reshaped() * (1 / std::sqrt(static_cast<float>(elements())));
  }

  /// The Fourier transform of every row, padded to `size`. Whole columns go through each butterfly,
  /// which so vectorises.
  [[nodiscard]] Plane transform_rows(const Plane& plane, Index size) const {
    Plane result = Plane::Zero(plane.rows(), size);
    for (Index k = 0, reversed = 0; k < plane.cols(); ++k) {
      result.col(reversed) = plane.col(k);
      for (Index bit = size / 2; bit > 0 && ((reversed ^= bit) & bit) == 0;) bit /= 2;
    }
    Field turned(plane.rows());
    for (Index half = 1; half < size; half *= 2) {
      const Index stride = std::ssize(roots_) / (2 * half);
      for (Index low = 0; low < size; low += 2 * half) {
        for (Index k = 0; k < half; ++k) {
          turned = roots_[k * stride] * result.col(low + half + k);
          result.col(low + half + k) = result.col(low + k) - turned;
          result.col(low + k) += turned;
        }
      }
    }
    return result;
  }

  Grid grid_;
  Grid lattice_;
  std::vector<std::complex<float>> roots_;
};

/// The pattern that is best for `gain(k)` at the common phase 0, in the hardware's own units.
template <std::invocable<Index> Gain>
Aperture::Field matched_pattern(const Hardware& hardware, Index dimension, Gain gain) {
  Aperture::Field pattern(dimension);
  for (Index k = 0; k < dimension; ++k)
    pattern[k] = std::complex<float>(hardware.best_for(gain(k)).value);
  return pattern;
}

}  // namespace detail
}  // namespace bandit_pca
