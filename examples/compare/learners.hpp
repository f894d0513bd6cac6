#pragma once

#include <bandit_pca/core/random.hpp>
#include <complex>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>
#include "costs.hpp"

namespace compare {

namespace bp = bandit_pca;

/// What a learner may know before it starts.
struct Problem {
  bp::Index d = 0;
  bp::Index k = 1;
  std::int64_t rounds = 0;
  double mean_square = 1;  ///< The mean of ‖x‖², where the largest is 1.
  double mean_fourth = 1;  ///< The mean of ‖x‖⁴.
  bp::Seed seed = 0;
};

/// Any learner.
template <class Scalar>
struct Player {
  virtual ~Player() = default;
  /// Plays a round on x, and returns the part of ‖x‖² that the directions it played held.
  virtual double play(const bp::Vector<Scalar>& x) = 0;
  /// Orthonormal columns.
  [[nodiscard]] virtual bp::Matrix<Scalar> best() const = 0;
};

enum class Kind {
  bandit,      ///< Plays one direction w, and sees only −|x*w|².
  bandit_top,  ///< The same, and answers with k directions.
  direction,   ///< Plays one direction, and sees x.
  subspace,    ///< Plays k directions, and sees x.
};

template <class Scalar>
struct Entry {
  std::string name;
  Kind kind;
  Cost (*cost)(const Sizes&);
  std::unique_ptr<Player<Scalar>> (*make)(const Problem&);
};

template <class Scalar>
std::vector<Entry<Scalar>> all_learners();
extern template std::vector<Entry<std::complex<double>>> all_learners();

}  // namespace compare
