#pragma once

#include <arena/eigensolver/jobs.hpp>
#include <arena/log_uniform.hpp>
#include <array>
#include <bandit_pca/core/random.hpp>

/// Jobs drawn by lot.
namespace arena::eigensolver {

/// Powers from 1 to `condition`, rising: geometric, even, in clusters, or a few at either end of a
/// flat bulk.
inline VectorXd drawn_powers(Index d, double condition, bandit_pca::Random& random) {
  const Index shape = random.index(4);
  const Index clusters = 2 + random.index(4);
  const double width = log_uniform(random, 1e-3, 0.3);
  const double bulk = std::pow(condition, random.uniform());
  VectorXd powers(d);
  for (Index j = 0; j < d; ++j) {
    const double place = random.uniform();
    const double cluster =
        static_cast<double>(random.index(clusters)) / static_cast<double>(clusters - 1);
    powers[j] = std::array{std::pow(condition, place), 1 + (condition - 1) * place,
                           std::pow(condition, cluster) * (1 + width * place),
                           j < 2 * clusters ? std::pow(condition, place) : bulk}[shape];
  }
  std::sort(powers.begin(), powers.end());
  return powers;
}

inline constexpr std::array<std::pair<const char*, Noise>, 9> drawn_noises{{
    {"none", Noise::additive},
    {"additive", Noise::additive},
    {"additive", Noise::additive},
    {"shots", Noise::shots},
    {"counts", Noise::counts},
    {"flicker", Noise::flicker},
    {"decibels", Noise::decibels},
    {"exponential", Noise::exponential},
    {"gaussian", Noise::gaussian},
}};

/// d is from 2 to 64, k up to 6, and the condition number up to 10⁶, with either end sought. It is
/// named after its noise, and ends where its limit is 3e-4, after at most 200,000 readings.
inline Job drawn_job(int seed) {
  using enum Noise;
  constexpr double most_readings = 200'000;
  for (bandit_pca::Random random(seed, 5);;) {
    const auto d = static_cast<Index>(log_uniform(random, 2, 65));
    const Index k = random.index(2) == 0 ? 1 : 1 + random.index(std::min<Index>(6, d - 1));
    VectorXd gains = drawn_powers(d, log_uniform(random, 2, 1e6), random);
    gains /= gains[d - 1];
    gains = random.index(2) == 0 ? VectorXd(-gains) : VectorXd(gains.reverse());
    const auto& [name, noise] = drawn_noises[random.index(std::ssize(drawn_noises))];
    const Field field = random.index(2) == 0 ? Field::real : Field::complex;
    Job job{name, field, k, 0, gains, noise, 1};
    job.single_precision = random.index(2) == 0;
    if (gains[k - 1] == gains[k]) continue;

    const double excess = job.limit() / 3e-4 / log_uniform(random, 1000, most_readings);
    if (noise == additive) job.amount = 1 / std::sqrt(excess);
    if (noise == flicker || noise == decibels) job.amount = std::min(1.0, 1 / std::sqrt(excess));
    if (noise == counts) job.amount = excess;
    if (noise == shots) job.amount = std::min(100.0, std::ceil(excess));
    if (job.name == "none") job.amount = 0;
    if (job.readings_for(3e-4) > most_readings) continue;
    job.readings = static_cast<std::int64_t>(job.readings_for(3e-4));
    return job;
  }
}

}  // namespace arena::eigensolver
