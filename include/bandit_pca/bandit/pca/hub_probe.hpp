#pragma once

#include <bandit_pca/spectral/pair_rotation.hpp>

namespace bandit_pca::detail {

/// One try of `BanditPca`: w = √(1−e)·uᵢ + √e·s·uⱼ, or uᵢ if i = j. Columns never change places, so
/// it means the same however late it is answered.
struct HubProbe {
  enum class Kind {
    /// The hub, alone or tilted so little that it tells of the hub's own loss and noise.
    hub,
    /// The hub, tilted further.
    wide,
    /// Weak directions only.
    scout,
    /// One direction of an earlier probe, played again.
    retest,
    /// No column, but the answer that is held over a restart.
    incumbent
  };

  Pair pair{};
  /// e, the squared sine of the angle from uᵢ; 0 if i = j.
  double tilt = 0;
  /// √(1−e) and √e.
  double cos = 1;
  double sin = 0;
  /// G, which turns a tilt's residual into the off-diagonal entry of the estimate.
  double gain = 0;
  Kind kind = Kind::hub;

  [[nodiscard]] bool alone() const { return pair.i == pair.j; }

  [[nodiscard]] bool is_check() const { return kind >= Kind::retest; }

  template <AnyScalar Scalar>
  [[nodiscard]] bool valid(Index dimension) const {
    return pair.within(dimension) && (ComplexScalar<Scalar> || !pair.phase.imaginary()) &&
           tilt >= 0 && tilt < 1 && gain >= 0 && gain < 1e100;
  }

  void fields(Archive& archive) {
    archive(pair, tilt, cos, sin, gain);
    if (archive.version() == 1) {
      archive.drop<double>();
      const bool from_hub = archive.read<bool>();
      const bool near_hub = archive.read<bool>();
      kind = near_hub ? Kind::hub : from_hub ? Kind::wide : Kind::scout;
    } else {
      archive.choice(kind, Kind::incumbent);
    }
  }
};

}  // namespace bandit_pca::detail
