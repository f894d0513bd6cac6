#pragma once

#include <algorithm>
#include <array>
#include <support/conformance.hpp>

/// Most of a `Subject` for learners that play subspaces or sets. Derive and add `make`.
namespace support {

/// A k or m for `make`: in [1, d], and 1 for a d that must be refused.
inline Index random_rank(Index d, bp::Random& random) {
  return 1 + random.index(std::clamp<Index>(d, 1, 64));
}

/// A vector of the wrong size, or with one entry that is not finite.
template <bp::AnyScalar Scalar>
bp::Vector<Scalar> bad_vector(Index d, bp::Random& random) {
  const Index kind = random.index(4);
  bp::Vector<Scalar> values = bp::Vector<Scalar>::Ones(kind == 3 ? d + 1 : d);
  values(random.index(d)) =
      static_cast<bp::RealOf<Scalar>>(std::array{nan, infinity, -infinity, 1.0}[kind]);
  return values;
}

/// For a learner that plays a d×k orthonormal basis and is told a sample.
template <bp::Learner L>
struct SubspaceSubject {
  using Learner = L;
  using Scalar = typename L::Scalar;
  static constexpr double allowed = tolerance<Scalar>;

  /// Mostly dense samples, with some zeros and some along an axis, which repeat.
  static void feed(L& learner, bp::Random& random, double scale) {
    bp::Vector<Scalar> sample = random.unit_vector<Scalar>(learner.dimension());
    const Index kind = random.index(8);
    if (kind < 2) sample.setZero();
    if (kind == 1) sample(random.index(sample.size())) = 1;
    sample *= static_cast<bp::RealOf<Scalar>>(scale);
    learner.update(sample);
  }

  static void feed_bad(L& learner, bp::Random& random) {
    learner.update(bad_vector<Scalar>(learner.dimension(), random));
  }

  static void check_action(const L& learner, const typename L::Action& action) {
    REQUIRE(action.rows() == learner.dimension());
    REQUIRE(action.cols() == learner.best().cols());
    REQUIRE(orthonormality_error(dense(action)) <= allowed);
  }

  /// 0 ⪯ E[P] ⪯ I with trace k, and `expected_loss` is no less than 0.
  static void check_state(const L& learner) {
    if constexpr (requires { learner.mean_projector(); }) {
      const Dense projector = dense(learner.mean_projector());
      const Eigen::VectorXd values = spectrum(projector).values;
      REQUIRE(distance(projector, projector.adjoint()) <= allowed);
      REQUIRE(values.minCoeff() >= -allowed);
      REQUIRE(values.maxCoeff() <= 1 + allowed);
      REQUIRE(std::abs(values.sum() - learner.best().cols()) <= allowed * learner.dimension());
      const bp::Vector<Scalar> sample = bp::Vector<Scalar>::Ones(learner.dimension());
      REQUIRE(learner.expected_loss(sample) >= -allowed * learner.dimension());
    }
  }
};

/// For a learner that plays m sorted indices and is told a vector of losses.
template <bp::Learner L>
struct SetSubject {
  using Learner = L;
  using Real = typename L::Scalar;

  static void feed(L& learner, bp::Random& random, double scale) {
    bp::Vector<Real> losses(learner.dimension());
    for (Real& loss : losses) loss = static_cast<Real>(scale * random.uniform());
    learner.update(losses);
  }

  static void feed_bad(L& learner, bp::Random& random) {
    learner.update(bad_vector<Real>(learner.dimension(), random));
  }

  static void check_action(const L& learner, const typename L::Action& action) {
    REQUIRE(action.size() == learner.best().size());
    REQUIRE(action.minCoeff() >= 0);
    REQUIRE(action.maxCoeff() < learner.dimension());
    REQUIRE(
        (std::adjacent_find(action.begin(), action.end(), std::greater_equal<>()) == action.end()));
  }

  /// The weights are a distribution capped at 1/m.
  static void check_state(const L& learner) {
    if constexpr (requires { learner.weights(); }) {
      const Eigen::VectorXd weights = learner.weights().template cast<double>();
      check_distribution(weights, tolerance<Real>);
      REQUIRE(weights.maxCoeff() * learner.best().size() <= 1 + tolerance<Real>);
    }
  }
};

}  // namespace support
