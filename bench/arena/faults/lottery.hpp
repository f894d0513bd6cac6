#pragma once

#include <algorithm>
#include <arena/faults/faults.hpp>
#include <bandit_pca/core/learner.hpp>
#include <cstdio>

/// Plays a rig once clean and once with faults, and judges the faulty run.
namespace arena::faults {

inline bool among(const std::vector<std::string>& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

/// A rig with a learner on it, both drawn from a seed. Its target never moves.
template <class T>
concept Trial = requires(T& trial, const T& view) {
  requires bp::Learner<decltype(trial.learner)>;
  { view.scale } -> std::convertible_to<Scale>;
  /// The power that the detector shows for an action, and the error of `best()`.
  { trial.read(trial.learner.predict()) } -> std::same_as<double>;
  { view.error() } -> std::same_as<double>;
  { view.description() } -> std::same_as<std::string>;
};

/// What one run has shown.
struct Run {
  double error = 1;
  /// `best()` was lost after it had been good.
  bool relapsed = false;
  /// The learner's own `error()` was under a tenth of a true one that matters.
  bool overclaimed = false;
};

struct Outcome {
  Run clean;
  Run faulty;

  [[nodiscard]] bool wrong() const { return faulty.error > std::max(0.1, 5 * clean.error); }
  [[nodiscard]] bool failed() const { return wrong() || faulty.relapsed || faulty.overclaimed; }
  [[nodiscard]] bool slow() const { return !failed() && faulty.error > 0.02 + 5 * clean.error; }
};

/// The faults of one run.
class Faults {
 public:
  /// Those of `kinds` that are `names`. Each is the same for a seed, whatever goes with it.
  Faults(const std::vector<Kind>& kinds, const std::vector<std::string>& names, const Scale& scale,
         int seed)
      : random_(seed, 7) {
    for (std::size_t k = 0; k < kinds.size(); ++k) {
      if (!among(names, kinds[k].name)) continue;
      Lot lot{scale, bp::Random(seed, 8 + k)};
      faults_.emplace_back(lot.onset, kinds[k].draw(lot));
    }
  }
  Faults() = default;

  Reading apply(Reading reading) {
    for (auto& [onset, fault] : faults_) {
      if (reading.round >= onset) fault(reading, random_);
    }
    return reading;
  }

 private:
  std::vector<std::pair<double, Fault>> faults_;
  bp::Random random_;
};

/// Plays until `scale.rounds` readings have told something. A `trace` prints each look at `best()`.
template <Trial T>
Run play(T& trial, Faults faults, bool trace = false) {
  constexpr double looks = 200;
  const auto stride = static_cast<std::int64_t>(std::ceil(trial.scale.rounds / looks));
  if (trace) std::printf("%10s %10s %12s %10s\n", "round", "told", "reading", "error");
  Run run;
  bool was_good = false;
  double told = 0;
  for (std::int64_t round = 0; told < trial.scale.rounds; ++round) {
    const Reading reading =
        faults.apply({static_cast<double>(round), trial.read(trial.learner.predict())});
    reading.discarded ? trial.learner.discard() : trial.learner.update(-reading.power);
    told += reading.tells ? 1 : 0;
    if ((round + 1) % stride != 0 && told < trial.scale.rounds) continue;
    run.error = trial.error();
    was_good = was_good || run.error < 0.05;
    run.relapsed = run.relapsed || (was_good && run.error > 0.3);
    if constexpr (requires { trial.learner.error(); }) {
      if (run.error >= 0.02 && trial.learner.error() < run.error / 10) run.overclaimed = true;
    }
    if (trace)
      std::printf("%10.0f %10.0f %12.4g %10.4f\n", reading.round, told, reading.power, run.error);
  }
  return run;
}

/// Judges one seed with the faults of these `names`. `faulty` has those of the rig itself.
template <Trial T>
Outcome judge(T clean, T faulty, const std::vector<std::string>& names, int seed, bool trace) {
  if (trace) std::printf("%s, %.0f rounds\n", faulty.description().c_str(), faulty.scale.rounds);
  return {play(clean, {}), play(faulty, {detector_kinds(), names, faulty.scale, seed}, trace)};
}

/// The same on a rig that has no faults of its own.
template <Trial T>
Outcome judge(const T& trial, const std::vector<std::string>& names, int seed, bool trace = false) {
  return judge(trial, trial, names, seed, trace);
}

/// A learner as the lottery sees it.
struct Entrant {
  std::string name;
  /// Judges one seed with the faults of these names, and may trace it.
  std::function<Outcome(int seed, const std::vector<std::string>& names, bool trace)> judge;
  /// Faults of its own rig, which `judge` applies by name. They are further kinds.
  std::vector<std::string> rig_faults = {};
};

/// The names of the kinds that every learner meets: the usual ones, or the further ones.
inline std::vector<std::string> kind_names(bool further) {
  std::vector<std::string> names;
  for (const Kind& kind : detector_kinds()) {
    if (kind.further == further) names.push_back(kind.name);
  }
  return names;
}

/// `count` different ones of `names`, or all if there are fewer.
inline std::vector<std::string> draw_names(std::vector<std::string> names, int count, int seed) {
  bp::Random random(seed, 6);
  while (std::ssize(names) > count) names.erase(names.begin() + random.index(std::ssize(names)));
  return names;
}

Entrant pca_entrant();
Entrant eigensolver_entrant();
Entrant beamformer_entrant();

}  // namespace arena::faults
