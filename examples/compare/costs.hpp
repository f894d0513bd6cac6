#pragma once

#include <algorithm>
#include <bandit_pca/baselines/sphere_net.hpp>
#include <cmath>

/// What a learner needs, within a factor of a few: enough to refuse a hopeless run at once.
namespace compare {

struct Sizes {
  double d = 0;
  double k = 1;
  double rank = 0;  ///< The most directions that the samples can span.
  bool is_complex = false;
};

/// Times are for real numbers.
struct Cost {
  double round_ns = 0;
  double best_ns = 0;
  double scalars = 0;              ///< Of memory.
  const char* obstacle = nullptr;  ///< Why it cannot run at all.
};

namespace costs {

inline Cost vectors(const Sizes& s) {
  return {50 + s.d * s.k * s.k, s.d * s.k * s.k, 8 * s.d * s.k};
}

inline Cost rotations(const Sizes& s) { return {50 + s.d, s.d, 1.1 * s.d * s.d}; }

inline Cost sweeps(const Sizes& s) {
  return {120 + s.d + 4 * s.k, s.d * s.k, s.d * (s.d + 4 * (s.k + 12))};
}

inline Cost solves_at_end(const Sizes& s) {
  return {10 * s.d + s.d * s.d / 4, s.d * s.d * s.d, 3 * s.d * s.d};
}

inline Cost solves_each_round(const Sizes& s) {
  return {(50 + s.d) * s.d * s.d, s.d * s.d * s.d, 4 * s.d * s.d};
}

inline Cost full_rank(const Sizes& s) {
  return {500 + (8 + s.d / 20) * s.rank * s.rank + 4 * s.d * s.rank, 4 * s.d * s.rank,
          5 * s.d * s.rank};
}

inline Cost dense_rounds(const Sizes& s) { return full_rank({s.d, s.k, s.d}); }

/// The stored rank depends on the data. The time is for a usual one, and the memory for the most.
inline Cost low_rank(const Sizes& s) {
  Cost cost = full_rank({s.d, s.k, std::min(s.rank, 20 + 3 * s.k)});
  cost.scalars = full_rank(s).scalars;
  return cost;
}

/// StreamingPca keeps the whole scatter matrix as far as d = 2,048, and beyond that only a sketch.
inline Cost scatter(const Sizes& s) {
  const double most = std::min(s.d, std::max(256.0, 4 * s.k));
  if (s.d > 2048) return {s.d * most / 10, 20 * s.d * most, 5 * s.d * most};
  return {30 + s.d * s.d / 100, std::min(s.d / 10, 5 * s.k) * s.d * s.d, s.d * (3 * s.d + 600)};
}

/// OnlinePca's experts come on top of that.
inline Cost sketches(const Sizes& s) {
  Cost cost = scatter(s);
  cost.round_ns += 1500 + s.d * (5 + 2 * s.k);
  cost.scalars += 3 * s.d * std::min(s.d, std::max(256.0, 16 * s.k));
  return cost;
}

inline Cost net(const Sizes& s) {
  const auto d = static_cast<Eigen::Index>(s.d);
  const double coarsest = s.is_complex ? bandit_pca::net_size<std::complex<double>>(d, 2)
                                       : bandit_pca::net_size<double>(d, 2);
  if (coarsest > bandit_pca::max_net_size)
    return {.obstacle = "takes at most 13 real or 7 complex columns"};
  const double points = std::max(4096.0, coarsest);
  const double unknowns = s.d * (s.d + 1) / 2;
  return {points * (5 + unknowns * unknowns / 6), points, 4 * points * unknowns};
}

}  // namespace costs
}  // namespace compare
