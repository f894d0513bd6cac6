#pragma once

#include <algorithm>
#include <bandit_pca/bandit/bandit_pca.hpp>
#include <bandit_pca/bandit/log_det_omd.hpp>
#include <bandit_pca/baselines/phase_retrieval.hpp>
#include <bandit_pca/baselines/phase_stepping.hpp>
#include <bandit_pca/baselines/spsa.hpp>
#include <bandit_pca/sampling/dense_sampler.hpp>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

/// The learners that meet in the arena.
namespace arena {

namespace bp = bandit_pca;
using bp::Index;

/// What a contender may know of a scenario. Only the theorems' tunings use more than `dimension`.
struct Setting {
  Index dimension;
  std::int64_t horizon;
  /// r: the mean of ‖L‖²_F, plus dσ².
  double squared_frobenius;
  /// Where readings can be wild, a baseline gets them clipped to the range of the sound ones.
  double least = -bp::max_loss;
  double most = bp::max_loss;
};

enum class Kind {
  bandit_pca,
  sparse_theorem,
  dense_theorem,
  spsa,
  spsa_grid,
  phase_stepping,
  phase_retrieval
};

struct Contender {
  std::string name;
  Kind kind;
  /// For SPSA's grid: a, c, and t₀ in units of d².
  double a = 0;
  double c = 0;
  double t0 = 0;
};

inline std::vector<Contender> contenders() {
  std::vector<Contender> all{{"BanditPca", Kind::bandit_pca},
                             {"LogDetOmd", Kind::sparse_theorem},
                             {"Spsa", Kind::spsa},
                             {"PhaseStepping", Kind::phase_stepping},
                             {"PhaseRetrieval", Kind::phase_retrieval},
                             {"LogDetOmd-dense", Kind::dense_theorem}};
  for (const double a : {0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0}) {
    for (const double c : {0.03, 0.15, 0.4, 1.0}) {
      for (const double t0 : {1.0, 10.0})
        all.push_back({"Spsa-hindsight", Kind::spsa_grid, a, c, t0});
    }
  }
  return all;
}

/// Any contender, as one `Learner`, so that each scenario is compiled once.
template <bp::AnyScalar S>
class Player {
 public:
  using Scalar = S;
  using Action = bp::Vector<S>;
  using Feedback = double;

  Player(const Contender& contender, const Setting& setting, bp::Seed seed)
      : learner_(make(contender, setting, seed)), setting_(setting) {}

  const Action& predict() {
    return std::visit([](auto& learner) -> const Action& { return learner.predict(); }, learner_);
  }
  void update(double loss) {
    if (!std::holds_alternative<bp::BanditPca<S>>(learner_))
      loss = std::clamp(loss, setting_.least, setting_.most);
    std::visit([=](auto& learner) { learner.update(loss); }, learner_);
  }
  [[nodiscard]] Action best() const {
    return std::visit([](const auto& learner) { return learner.best(); }, learner_);
  }
  [[nodiscard]] Index dimension() const {
    return std::visit([](const auto& learner) { return learner.dimension(); }, learner_);
  }
  [[nodiscard]] std::int64_t rounds() const {
    return std::visit([](const auto& learner) { return learner.rounds(); }, learner_);
  }

 private:
  using Any = std::variant<bp::BanditPca<S>, bp::LogDetOmd<S>, bp::LogDetOmd<S, bp::DenseSampler>,
                           bp::Spsa<S>, bp::PhaseStepping<S>, bp::PhaseRetrieval<S>>;

  static Any make(const Contender& contender, const Setting& setting, bp::Seed seed) {
    const Index d = setting.dimension;
    const auto seeded = [&](bp::LogDetOmdOptions options) {
      options.seed = seed;
      return options;
    };
    switch (contender.kind) {
      case Kind::sparse_theorem:
        return bp::LogDetOmd<S>(
            d, seeded(bp::sparse_tuning(d, setting.horizon, setting.squared_frobenius)));
      case Kind::dense_theorem:
        return bp::LogDetOmd<S, bp::DenseSampler>(d, seeded(bp::dense_tuning(d, setting.horizon)));
      case Kind::spsa:
        return bp::Spsa<S>(d, {.seed = seed});
      case Kind::spsa_grid:
        return bp::Spsa<S>(
            d, {.a = contender.a, .c = contender.c, .t0 = contender.t0 * d * d, .seed = seed});
      case Kind::phase_stepping:
        return bp::PhaseStepping<S>(d, {.seed = seed});
      case Kind::phase_retrieval:
        return bp::PhaseRetrieval<S>(d, {.seed = seed});
      case Kind::bandit_pca:
        break;
    }
    return bp::BanditPca<S>(d, {.seed = seed});
  }

  Any learner_;
  Setting setting_;
};

}  // namespace arena
