#pragma once

#include <bandit_pca/simulation/sample_stream.hpp>
#include <cmath>
#include <cstdint>

namespace bandit_pca {

/// The instance behind Kotłowski and Neu's lower bound, of order d·√(T/ln T): L = Z·I − εuu*, with
/// u uniform on the sphere, Z standard normal each round, and ε = d/(4√T). Z costs every direction
/// the same, so it counts as measurement noise.
template <AnyScalar Scalar = double>
class LowerBound : public SampleStream<Scalar> {
 public:
  LowerBound(Index dimension, std::int64_t horizon, Seed seed = 0)
      : SampleStream<Scalar>(target(dimension, horizon, seed), {.noise = 1, .seed = seed}) {}

  /// u.
  [[nodiscard]] Vector<Scalar> direction() const { return this->samples().col(0).normalized(); }

  /// ε.
  [[nodiscard]] double gap() const { return this->samples().squaredNorm(); }

 private:
  /// √ε·u, drawn independently of the noise.
  static Vector<Scalar> target(Index dimension, std::int64_t horizon, Seed seed) {
    detail::require_dense_dimension(dimension);
    const double rounds = detail::require_positive("horizon", static_cast<double>(horizon));
    const double gap = static_cast<double>(dimension) / (4 * std::sqrt(rounds));
    Random random(detail::environment_random(seed).bits());
    return static_cast<RealOf<Scalar>>(std::sqrt(gap)) * random.unit_vector<Scalar>(dimension);
  }
};

}  // namespace bandit_pca
