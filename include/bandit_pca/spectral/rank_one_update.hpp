#pragma once

#include <algorithm>
#include <bandit_pca/core/arguments.hpp>
#include <bandit_pca/core/magnitude.hpp>
#include <bandit_pca/core/random.hpp>
#include <bandit_pca/kernels/strip_product.hpp>
#include <bandit_pca/spectral/gram_schmidt.hpp>
#include <bandit_pca/spectral/secular.hpp>
#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

namespace bandit_pca {

/// Turns the eigensystem of A = U·diag(a)·U* into that of A + ρxx*, in place, in O(dn²) for n
/// orthonormal columns of length d.
///
/// The values may be in any order, and a column that x does not touch is left as it is. Rounding
/// does not build up in U. The object is only workspace: results do not depend on earlier calls,
/// and a call allocates only if it has more columns than there is room for.
template <AnyScalar Scalar = double>
class RankOneUpdate {
 public:
  using Values = Eigen::Ref<Vector<double>>;
  using Vectors = Eigen::Ref<Matrix<Scalar>>;

  /// The largest |aᵢ|, and the largest |ρ|‖x‖², that a call accepts.
  static constexpr double largest_value = 1e300;

  explicit RankOneUpdate(Index dimension)
      : RankOneUpdate(dimension, detail::require_dense_dimension(dimension)) {}

  /// For a matrix of low rank: makes room for only so many columns.
  RankOneUpdate(Index dimension, Index columns) {
    detail::require_dimension(dimension);
    detail::require_count("columns", columns, 0, (std::min)(dimension, max_dense_dimension));
    direction_.resize(dimension);
    reserve((std::max<Index>)(columns, 1));
  }

  /// Adds ρxx*. With fewer than d columns, x stands for its projection on their span.
  template <ExpressionOf<Scalar> Source>
  void add(Values values, Vectors vectors, double rho, const Source& x) {
    detail::require_count("the length of the vectors", vectors.rows(), dimension(), dimension());
    prepare(values, vectors);
    detail::copy_vector("x", x, direction_);
    coordinates_.head(values.size()).noalias() = vectors.adjoint() * direction_;
    update(values, vectors, rho);
  }

  /// Adds ρ(Uz)(Uz)*, for a column z with one entry for each eigenvector. Here the eigenvectors
  /// may be shorter than d.
  template <ExpressionOf<Scalar> Source>
  void add_in_basis(Values values, Vectors vectors, double rho, const Source& z) {
    prepare(values, vectors);
    if (z.rows() != values.size() || z.cols() != 1) {
      detail::fail("z must be ", values.size(), "x1, but is ", z.rows(), "x", z.cols());
    }
    coordinates_.head(values.size()) = z.matrix().template cast<Scalar>();
    update(values, vectors, rho);
  }

  [[nodiscard]] Index dimension() const { return direction_.size(); }

  void reserve(Index columns) {
    if (columns <= coordinates_.size()) return;
    rotation_.resize(detail::require_count("columns", columns, 0, max_dense_dimension) * columns);
    product_.reserve(columns);
    secular_.reserve(columns);
    order_.resize(columns);
    roots_.resize(columns);
    coordinates_.resize(columns);
  }

 private:
  using Real = RealOf<Scalar>;
  /// Entries of the matrix this far below their neighbours are dropped.
  static constexpr double negligible = 2 * std::numeric_limits<double>::epsilon();
  /// Updates between repairs, on average. A repair costs two products of U with a vector.
  static constexpr Index repair_period = std::same_as<Real, float> ? 2 : 16;

  void prepare(const Values& values, const Vectors& vectors) {
    detail::require_count("the length of the vectors", vectors.rows(), 0, dimension());
    detail::require_count("the number of vectors", vectors.cols(), 0, vectors.rows());
    detail::require_count("the number of values", values.size(), vectors.cols(), vectors.cols());
    for (const double value : values) detail::require_size("each value", value, largest_value);
    reserve(values.size());
  }

  void update(Values& values, Vectors& vectors, double rho) {
    const auto coordinates = coordinates_.head(values.size());
    for (const Scalar coordinate : coordinates) {
      if (!detail::is_finite(coordinate)) detail::fail("z must be finite, but has ", coordinate);
    }
    const double length = detail::magnitude(coordinates);
    const double change = detail::require_finite("rho", rho) * length * length;
    detail::require_between("rho times the squared norm", change, -largest_value, largest_value);
    if (std::abs(change) < 1 / largest_value) return;

    const Index size = deflate(values, vectors, change, length);
    if (size == 0) return;
    // Dividing by the change also turns a negative ρ into a positive one.
    for (Index j = 0; j < size; ++j) secular_.pole(j) = values[order_[j]] / change;
    secular_.solve(size);
    for (Index j = 0; j < size; ++j) {
      roots_[j] = values[order_[secular_.origin(j)]] + change * secular_.offset(j);
      secular_.eigenvector(j, &rotation_[j * size]);
    }
    for (Index j = 0; j < size; ++j) values[order_[j]] = roots_[j];
    if (size > 1) rotate(vectors, size);
    // The last bits of a root are as good as a random draw, and need no state.
    Random random(std::bit_cast<std::uint64_t>(secular_.offset(0)));
    if (random.index(repair_period) == 0) {
      detail::repair_column<Scalar>(vectors, order_[random.index(size)], direction_, coordinates_);
    }
  }

  /// Lists the columns that the update mixes in `order_`, by ascending pole, with their real
  /// coordinates in `secular_`, and returns their number. Tolerances are local, so that one huge
  /// eigenvalue does not hide changes among small ones.
  Index deflate(Values& values, Vectors& vectors, double change, double length) {
    const auto end = order_.begin() + values.size();
    std::iota(order_.begin(), end, 0);
    std::sort(order_.begin(), end, [&, keys = values.data()](Index i, Index j) {
      return keys[i] == keys[j] ? i < j : (keys[i] < keys[j]) == (change > 0);
    });
    Index size = 0;
    for (Index position = 0; position < values.size(); ++position) {
      const Index j = order_[position];
      const double tolerance = negligible * (std::max)(std::abs(values[j]), std::abs(change));
      const DoubleOf<Scalar> coordinate = DoubleOf<Scalar>(coordinates_[j]) / length;
      double coupling = std::sqrt(std::norm(coordinate));
      if (std::abs(change) * coupling <= tolerance) continue;
      if constexpr (ComplexScalar<Scalar>) {
        vectors.col(j) *= Scalar(coordinate / coupling);
      } else {
        coupling = coordinate;
      }
      while (size > 0 && merge(values, vectors, size - 1, j, coupling, tolerance)) --size;
      order_[size] = j;
      secular_.coupling(size++) = coupling;
    }
    return size;
  }

  /// Rotates all of a listed column's coupling into column j, if their values are so close that
  /// the matrix stays diagonal.
  bool merge(Values& values, Vectors& vectors, Index listed, Index j, double& coupling,
             double tolerance) {
    const Index i = order_[listed];
    const double other = secular_.coupling(listed);
    const double gap = values[j] - values[i];
    const double square = coupling * coupling + other * other;
    if (std::abs(gap * (coupling * other / square)) > tolerance) return false;
    const double cosine = coupling / std::sqrt(square);
    const double sine = other / std::sqrt(square);
    auto unmoved = direction_.head(vectors.rows());
    unmoved = Real(cosine) * vectors.col(i) - Real(sine) * vectors.col(j);
    vectors.col(j) = Real(sine) * vectors.col(i) + Real(cosine) * vectors.col(j);
    vectors.col(i) = unmoved;
    values[i] += sine * sine * gap;
    values[j] -= sine * sine * gap;
    coupling = std::sqrt(square);
    return true;
  }

  /// Multiplies the listed columns by the eigenvectors of the secular equation.
  void rotate(Vectors& vectors, Index size) {
    const auto column = [first = vectors.data(), stride = vectors.outerStride(),
                         order = order_.data()](Index j) { return first + order[j] * stride; };
    const auto weights = [first = rotation_.data(), size](Index j) { return first + j * size; };
    product_.template multiply<Real>(vectors.rows(), size, size, column, weights, column);
  }

  Vector<Scalar> direction_;
  Vector<Scalar> coordinates_;
  Vector<double> roots_;
  std::vector<Index> order_;
  detail::SecularEquation secular_;
  Vector<Real> rotation_;
  detail::StripProduct<Scalar> product_;
};

}  // namespace bandit_pca
