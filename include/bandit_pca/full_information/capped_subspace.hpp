#pragma once

#include <bandit_pca/core/centring.hpp>
#include <bandit_pca/core/rank_limit.hpp>
#include <bandit_pca/core/saved_state.hpp>
#include <bandit_pca/full_information/capped_step.hpp>
#include <bandit_pca/full_information/component_order.hpp>
#include <bandit_pca/sampling/systematic.hpp>
#include <bandit_pca/spectral/compose.hpp>
#include <bandit_pca/spectral/partial_basis.hpp>
#include <bandit_pca/weights/largest.hpp>
#include <utility>

namespace bandit_pca::detail {

/// Whose chances a capped learner's matrix holds: the k directions played, or the d − k left out.
enum class Weighs { kept, dropped };

/// The one routine of the capped matrix learners: add ±ηxx*, shift all eigenvalues by one scalar,
/// and clamp. Only the r eigenvectors outside one repeated eigenvalue are stored, in O(dr) memory.
/// That eigenvalue is entry 0 of the weights, and eigenvector j has entry j + 1.
template <class Derived, AnyScalar ScalarType, Geometry G, Weighs Side>
class CappedSubspace : public Saveable<Derived> {
 public:
  using Scalar = ScalarType;
  using Action = Matrix<Scalar>;
  using Feedback = Vector<Scalar>;

  /// A random d×k orthonormal basis, whose projector has the mean `mean_projector()`.
  const Action& predict() {
    if (!std::exchange(pending_, true)) {
      const Index count = systematic_sample_into(chances().tail(stored_rank()),
                                                 dimension() - stored_rank(), random_, chosen_);
      basis_.write_basis(chosen_, count, random_, action_);
    }
    return action_;
  }

  template <ExpressionOf<Scalar> Source>
  void update(const Source& sample) {
    learn(centring_.stage(sample));
    centring_.commit();
    pending_ = false;
  }

  /// The heaviest part of the play: the span of its k likeliest directions, with the columns by
  /// decreasing variance. Like the play, it follows recent samples.
  [[nodiscard]] Action best() const {
    ComponentOrder<Scalar> order = order_;
    Vector<Index> chosen(chosen_.size());
    move_to_likeliest(order, basis_, chosen);
    return std::move(order).axes();
  }

  /// E[P], as a d×d matrix.
  [[nodiscard]] Matrix<Scalar> mean_projector() const {
    require_dense_dimension(dimension());
    const double repeated = chances()[0];
    Matrix<Scalar> projector =
        compose<Scalar>(basis_.vectors(), (chances().tail(stored_rank()) - repeated).matrix());
    projector.diagonal().array() += static_cast<RealOf<Scalar>>(repeated);
    return projector;
  }

  /// E‖x − Px‖², for the sample as `update` would centre it.
  template <ExpressionOf<Scalar> Source>
  [[nodiscard]] double expected_loss(const Source& sample) const {
    const auto misses = (1 - offset) - sign * weights_.probabilities().array();
    const auto x = centring_.centred(sample);
    const Eigen::ArrayXd inside = basis_.coordinates_of(x).cwiseAbs2();
    const double outside = (std::max)(0.0, squared_length(x) - inside.sum());
    return (misses.tail(stored_rank()) * inside).sum() + misses[0] * outside;
  }

  /// With a self-set rate, a bound on the expected regret so far.
  [[nodiscard]] std::optional<double> regret_bound() const { return weights_.regret_bound(); }
  /// r, which sets the cost of a round.
  [[nodiscard]] Index stored_rank() const { return basis_.rank(); }
  [[nodiscard]] Index dimension() const { return basis_.dimension(); }
  [[nodiscard]] std::int64_t rounds() const { return centring_.count(); }

 protected:
  CappedSubspace(Index dimension, Index rank, std::optional<double> eta, double share, bool center,
                 Seed seed)
      : weights_(dimension, weighed(dimension, rank), 1, eta, share),
        basis_(dimension),
        centring_(dimension, center),
        order_(dimension, rank),
        random_(seed),
        chosen_(rank),
        action_(first_axes<Scalar>(dimension, rank)) {}

  [[nodiscard]] const Centring<Scalar>& centring() const { return centring_; }

 private:
  /// A direction with probability p in the weights is played with chance offset + sign·p.
  static constexpr double offset = Side == Weighs::kept ? 0 : 1;
  static constexpr double sign = Side == Weighs::kept ? 1 : -1;

  static Index weighed(Index dimension, Index rank) {
    require_rank("rank", dimension, rank);
    return Side == Weighs::kept ? rank : dimension - rank;
  }

  [[nodiscard]] auto chances() const { return offset + sign * weights_.probabilities().array(); }

  void learn(const Vector<DoubleOf<Scalar>>& x) {
    const double length = magnitude(x);
    const double size = length * length;
    (void)weights_.step(size);  // Refuses a sample that is too large, before anything changes.
    if (size > 0 && basis_.locate(x, length)) weights_.append();
    capped_step(weights_, basis_, sign * size,
                [&](const Values& values, double rho) { basis_.add(values, rho); });
    if (order_.is_due(rounds() + 1)) move_to_likeliest(order_, basis_, chosen_);
    if (size > 0) order_.add(basis_.direction(), size);
  }

  /// Moves the frame of `order` to the k likeliest directions. Samples only ever raise a
  /// direction's chance, so the stored ones all beat the repeated one. `basis` is `basis_`, which
  /// lends its workspace unless it is const.
  void move_to_likeliest(ComponentOrder<Scalar>& order, auto& basis, Vector<Index>& chosen) const {
    const Index count = (std::min)(chosen.size(), stored_rank());
    select_largest(sign * weights_.coordinates().tail(stored_rank()), count, chosen);
    Random fixed;
    order.move([&](Action& frame) { basis.write_basis(chosen, count, fixed, frame); });
  }

  friend class Saveable<Derived>;
  friend class Archive;
  [[nodiscard]] Shape shape() const { return {dimension(), action_.cols()}; }
  static std::int64_t least_saved(Shape shape) {
    return std::int64_t{shape.dimension} * shape.rank;
  }
  static Derived blank(Shape shape) { return Derived(shape.dimension, shape.rank); }

  void fields(Archive& archive) {
    archive(weights_, basis_, centring_, order_, random_, action_, pending_);
    if (!archive.loading()) return;
    archive.require(weights_.size() == stored_rank() + 1);
    archive.require(looks_orthonormal(action_, action_.cols()));
  }

  MirrorWeights<G> weights_;
  PartialBasis<Scalar> basis_;
  Centring<Scalar> centring_;
  ComponentOrder<Scalar> order_;
  Random random_;
  Vector<Index> chosen_;
  Action action_;
  bool pending_ = false;
};

}  // namespace bandit_pca::detail
