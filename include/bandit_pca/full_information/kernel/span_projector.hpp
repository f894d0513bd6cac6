#pragma once

#include <Eigen/Jacobi>
#include <bandit_pca/full_information/capped_step.hpp>
#include <bandit_pca/sampling/systematic.hpp>
#include <bandit_pca/spectral/orthonormal_columns.hpp>
#include <bandit_pca/weights/largest.hpp>

namespace bandit_pca::detail {

/// `CappedGd`'s matrix E[P] on D features, of which only the first n have coordinates: a span that
/// grows, turns and shrinks. It stores the r ≤ n eigenvectors outside one repeated eigenvalue,
/// which is entry 0 of the weights.
template <AnyScalar Wide>
class SpanProjector {
 public:
  SpanProjector(Index features, Index rank, std::optional<double> eta)
      : features_(features), weights_(features, rank, 1, eta, 0), vectors_(1, 0), update_(1, 0) {}

  [[nodiscard]] Index features() const { return features_; }
  [[nodiscard]] Index stored() const { return vectors_.count(); }
  [[nodiscard]] const MirrorWeights<Euclidean>& weights() const { return weights_; }
  /// The repeated eigenvalue.
  [[nodiscard]] double repeated() const { return weights_.probabilities()[0]; }

  void make_room(Index room) {
    vectors_.lengthen(room);
    update_ = RankOneUpdate<Wide>(room, 0);
    axis_.resize(room);
    image_.resize(room);
  }

  /// A round of `CappedGd` on a sample with this direction and squared norm.
  void learn(const Vector<Wide>& unit, double size, Index n) {
    locate(unit, n);
    capped_step(weights_, vectors_, size, [&](const Values& values, double rho) {
      update_.add_in_basis(values, vectors_.vectors(), rho, vectors_.coordinates());
    });
  }

  /// z*E[P]z.
  [[nodiscard]] double gain(const Vector<Wide>& z) const {
    double sum = repeated() * squared_length(z);
    for (Index j = 0; j < stored(); ++j) sum += excess(j) * std::norm(column(j).dot(z));
    return sum;
  }

  /// How far `forget(q)` would move the matrix, in squared Frobenius norm.
  [[nodiscard]] double cost_of_forgetting(const Vector<Wide>& q) const {
    double first = 0;
    double second = 0;
    for (Index j = 0; j < stored(); ++j) {
      const double part = excess(j) * std::norm(column(j).dot(q));
      first += part;
      second += excess(j) * part;
    }
    return 2 * second - first * first;
  }

  /// Takes the unit vector q out of the stored part A: A ← (I − qq*)A(I − qq*). Then projects.
  void forget(const Vector<Wide>& q, Index n) {
    locate(q, n);
    // Less qq*, so that q stands apart as the lowest eigenvector, the change is −(qb* + bq*) with
    // b = Aq + (1 − q*Aq)q/2. That is two updates of rank one.
    image_.setZero();
    for (Index j = 0; j < stored(); ++j) {
      add_scaled(image_, excess(j) * vectors_.coordinates()[j], column(j));
    }
    add_scaled(image_, Wide((1 - std::real(q.dot(image_))) / 2), q);
    for (const double sign : {1.0, -1.0}) {
      axis_ = q;
      add_scaled(axis_, Wide(sign), image_);
      update_.add(values(), vectors_.vectors(), -sign / 2, axis_);
    }
    Index lowest = 0;
    values().minCoeff(&lowest);
    values()[lowest] = weights_.coordinates()[0];
    weights_.finish(negligible_loss, 0);
    prune(weights_, vectors_);
  }

  /// Follows Q ← QJ on coordinates j and j + 1.
  void turn(Index j, const Eigen::JacobiRotation<Wide>& rotation) {
    // Eigen takes a row's first entry even if it has none.
    if (vectors_.vectors().cols() == 0) return;
    vectors_.vectors().applyOnTheLeft(j, j + 1, rotation.adjoint());
  }

  /// Clears the rounding from a coordinate that has been forgotten.
  void clear(Index j) { vectors_.vectors().row(j).setZero(); }

  /// Draws `CappedGd`'s action, and writes those of its columns that lie in the span to the first
  /// columns of `out`, which is zero. Returns their number.
  Index draw(Index n, Random& random, Vector<Index>& chosen, Matrix<Wide>& out) const {
    const auto chance = [&](Index j) { return weights_.probabilities()[j < stored() ? j + 1 : 0]; };
    const Index count = systematic_sample_into(Vector<double>::NullaryExpr(n, chance),
                                               features_ - n, random, chosen);
    const Index known = copy_stored(chosen, count, out);
    for (Index j = known; j < count; ++j) draw_repeated(random, out, j);
    return count;
  }

  /// The `count` ≤ n likeliest directions.
  [[nodiscard]] Matrix<Wide> likeliest(Index n, Index count) const {
    Vector<Index> chosen(count);
    const Index known = (std::min)(count, stored());
    if (known > 0) select_largest(weights_.coordinates().tail(stored()), known, chosen);
    Matrix<Wide> result = Matrix<Wide>::Zero(n, count);
    gram_schmidt(result, copy_stored(chosen, known, result), count);
    return result;
  }

  void fields(Archive& archive, Index n) {
    archive(weights_, vectors_);
    archive.require(stored() <= n && weights_.size() == stored() + 1);
  }

 private:
  /// A round with a loss this small only projects.
  static constexpr double negligible_loss = 1e-290;

  auto values() { return weights_.coordinates().tail(stored()); }
  [[nodiscard]] auto column(Index j) const { return vectors_.vectors().col(j); }
  [[nodiscard]] double excess(Index j) const {
    return weights_.probabilities()[j + 1] - repeated();
  }

  void locate(const Vector<Wide>& unit, Index n) {
    if (vectors_.locate(unit, n)) weights_.append();
    update_.reserve(vectors_.capacity());
  }

  /// Copies the stored vectors among the first `count` chosen, which come first.
  Index copy_stored(const Vector<Index>& chosen, Index count, Matrix<Wide>& out) const {
    Index j = 0;
    for (; j < count && chosen[j] < stored(); ++j) out.col(j) = column(chosen[j]).head(out.rows());
    return j;
  }

  /// Sets column j to a uniformly random unit vector, orthogonal to the stored vectors and to the
  /// columns before it.
  void draw_repeated(Random& random, Matrix<Wide>& out, Index j) const {
    auto drawn = out.col(j);
    draw_orthogonal(random, drawn, [&] {
      subtract_projection(vectors_.vectors().topRows(out.rows()), drawn);
      subtract_projection(out.leftCols(j), drawn);
    });
  }

  Index features_;
  MirrorWeights<Euclidean> weights_;
  OrthonormalColumns<Wide> vectors_;
  RankOneUpdate<Wide> update_;
  Vector<Wide> axis_;
  Vector<Wide> image_;
};

}  // namespace bandit_pca::detail
