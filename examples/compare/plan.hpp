#pragma once

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>
#include "learners.hpp"
#include "settings.hpp"

/// Which learners run, and for how many rounds.
namespace compare {

inline constexpr const char* usual_learners =
    "BanditPca,BanditEigensolver,LogDetOmd,Spsa,PhaseStepping,StreamingPca,OnlinePca,CappedMeg,"
    "Ccipca";
/// The most points on a curve.
inline constexpr int checkpoints = 60;

template <class Scalar>
struct Job {
  Entry<Scalar> learner;
  bp::Index k;
  std::int64_t rounds;
  double round_seconds = 0;  ///< These three are estimates.
  double minutes = 0;
  double gib = 0;

  [[nodiscard]] bool is_bandit() const {
    return learner.kind == Kind::bandit || learner.kind == Kind::bandit_top;
  }
};

inline std::string learner_names() {
  std::string names;
  for (const auto& entry : all_learners<double>())
    names += (names.empty() ? "" : ", ") + entry.name;
  return names;
}

/// So that bandit_pca and banditpca mean BanditPca.
inline std::string letters_of(const std::string& name) {
  std::string letters;
  for (const unsigned char c : name) {
    if (std::isalnum(c) != 0) letters += static_cast<char>(std::tolower(c));
  }
  return letters;
}

/// The learners in a list with commas, each once and in the catalogue's order.
template <class Scalar>
std::vector<Entry<Scalar>> learners_named(const std::string& list) {
  std::vector<Entry<Scalar>> learners = all_learners<Scalar>();
  if (letters_of(list) == "all") return learners;
  std::vector<std::string> wanted;
  std::istringstream names(list.empty() ? usual_learners : list);
  for (std::string name; std::getline(names, name, ',');) {
    wanted.push_back(letters_of(name));
    const auto matches = [&](const auto& entry) { return letters_of(entry.name) == wanted.back(); };
    if (std::none_of(learners.begin(), learners.end(), matches)) {
      throw std::invalid_argument("there is no learner \"" + name + "\"; give all, or some of " +
                                  learner_names());
    }
  }
  std::erase_if(learners, [&](const auto& entry) {
    return std::count(wanted.begin(), wanted.end(), letters_of(entry.name)) == 0;
  });
  return learners;
}

/// Whole passes over the file, so that the regret is against the best directions in hindsight.
inline std::int64_t usual_bandit_rounds(double d, double rows) {
  const double enough = std::max(1e5, 250 * d * d);  // A bandit learner needs many times d².
  const double affordable = 1e9 / d;                 // A round is O(d): this is some seconds.
  return static_cast<std::int64_t>(rows * std::ceil(std::min(enough, affordable) / rows));
}

/// Empty, or why this much time and memory is too much.
inline std::string excess(double minutes, double gib, const Settings& settings,
                          const char* shorter) {
  std::ostringstream text;
  text << std::fixed;
  text.precision(1);
  if (gib > settings.max_gib) {
    text << "may need " << gib << " GiB; leave out columns with --ignore, or raise --max-gib";
  } else if (minutes > settings.max_minutes) {
    text << "may take " << (minutes > 120 ? minutes / 60 : minutes)
         << (minutes > 120 ? " hours; " : " minutes; ") << shorter << ", or raise --max-minutes";
  }
  return text.str();
}

/// Refuses a learner that was named and does not fit. One of a ready list is left out with a note.
template <class Scalar>
std::vector<Job<Scalar>> plan(bp::Index dimension, bp::Index rows, const Settings& settings,
                              std::vector<std::string>& notes) {
  constexpr bool is_complex = bp::ComplexScalar<Scalar>;
  constexpr double work = is_complex ? 3 : 1;  // A complex step, in real ones.
  constexpr double gib = sizeof(Scalar) / 0x1p30;
  const auto d = static_cast<double>(dimension), n = static_cast<double>(rows), r = std::min(d, n);
  const std::string batch = excess(work * (n * d * r / 5 + r * r * r) / 60e9, 4 * d * r * gib,
                                   settings, "take fewer rows with --last-line");
  if (!batch.empty()) throw std::invalid_argument("batch PCA of this file " + batch);

  const bool named = !settings.learners.empty() && letters_of(settings.learners) != "all";
  // Those whom nobody asked for must not make a first try slow.
  const bool is_first_try = settings.learners.empty() &&
                            settings.rounds + settings.bandit_rounds == 0 &&
                            settings.max_minutes == Settings{}.max_minutes;
  Settings limits = settings;
  if (is_first_try) limits.max_minutes = 3;

  std::vector<Job<Scalar>> jobs;
  for (const Entry<Scalar>& learner : learners_named<Scalar>(settings.learners)) {
    const bool finds_several = learner.kind == Kind::subspace || learner.kind == Kind::bandit_top;
    Job<Scalar> job{learner, finds_several ? settings.k : 1, rows};
    if (job.is_bandit()) job.rounds = usual_bandit_rounds(d, n);
    if (settings.rounds > 0) job.rounds = settings.rounds;
    if (settings.bandit_rounds > 0 && job.is_bandit()) job.rounds = settings.bandit_rounds;

    const auto rounds = static_cast<double>(job.rounds), k = static_cast<double>(job.k);
    const Cost cost = learner.cost({d, k, std::min(r, rounds), is_complex});
    job.round_seconds = work * (cost.round_ns + d * k) / 1e9;
    job.minutes =
        settings.runs *
        (rounds * job.round_seconds + work * checkpoints * (cost.best_ns + d * r * k) / 1e9) / 60;
    job.gib = cost.scalars * gib;

    const std::string cause =
        cost.obstacle ? cost.obstacle
                      : excess(job.minutes, job.gib, limits,
                               is_first_try ? "name it in --learners" : "lower --rounds or --runs");
    if (cause.empty()) {
      jobs.push_back(job);
    } else if (named) {
      throw std::invalid_argument(learner.name + ' ' + cause);
    } else {
      notes.push_back("left out " + learner.name + ", which " + cause);
    }
  }
  if (jobs.empty()) throw std::invalid_argument("no learner fits: " + notes.back());
  const auto is_short = [&](const Job<Scalar>& job) {
    return job.is_bandit() && static_cast<double>(job.rounds) < 20 * d * d;
  };
  if (std::any_of(jobs.begin(), jobs.end(), is_short)) {
    notes.push_back(
        "a bandit learner needs many times d^2 = " + std::to_string(dimension * dimension) +
        " rounds; --bandit-rounds gives it more");
  }
  if (std::any_of(jobs.begin(), jobs.end(), [&](const auto& job) { return job.rounds < rows; })) {
    notes.emplace_back("there are fewer rounds than rows, so a run does not meet every row");
  }
  return jobs;
}

}  // namespace compare
