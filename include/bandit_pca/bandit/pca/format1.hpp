#pragma once

#include <bandit_pca/bandit/pca/probe_noise.hpp>
#include <bandit_pca/bandit/pca/warm_up.hpp>
#include <bandit_pca/core/loops.hpp>

namespace bandit_pca::detail {

/// What is kept of the fields that lie between the eigensystem and the probes in a `BanditPca` of
/// format 1. That format mixes what was learned with the working state of another method.
template <AnyScalar Scalar>
struct BanditPcaFormat1 {
  explicit BanditPcaFormat1(Index dimension) : weights(filled(dimension, 0.0)), losses(weights) {}

  void fields(Archive& archive) {
    using Reals = Vector<double>;
    archive(weights);
    archive.drop<Reals, double>();
    archive
        .drop<Vector<int>, std::array<double, 5>, bool, double, double, Index, Index>();  // sampler
    archive(warm_up);
    archive.drop<std::array<double, 5>, std::array<std::int64_t, 3>>();  // range of the losses
    archive(losses);
    archive.drop<Reals, double, double>();
    archive.drop<RunningMean, double>();  // changes of the reading
    archive(variances);
    archive.drop<double>();
    archive(evidence, age);
    archive.drop<double>();
    archive.drop<Vector<Scalar>, std::array<double, 3>>();                             // drift
    archive.drop<double, Vector<Scalar>, RunningMean, std::array<double, 3>, bool>();  // restarts
    archive(hub_loss);
    for (const RunningMean& variance : variances) archive.require(variance.never_negative());
    archive.require(evidence >= 0 && evidence < 1e20 && age >= 0);
  }

  [[nodiscard]] ProbeNoise noise() const {
    const auto deviation = [&](const RunningMean& variance) {
      return std::sqrt((variance.count() > 0 ? variance : variances[0]).mean());
    };
    const auto& [hub, tilted, weak] = variances;
    const auto count = static_cast<int>(std::clamp(hub.count(), 1.0, 1000.0));
    return ProbeNoise(deviation(hub), deviation(tilted), deviation(weak), count);
  }

  Vector<double> weights;
  WarmUp warm_up;
  Vector<double> losses;
  std::array<RunningMean, 3> variances{};
  double evidence = 0;
  double age = 0;
  RunningMean hub_loss;
};

}  // namespace bandit_pca::detail
