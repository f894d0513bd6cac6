#pragma once

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <numbers>
#include <string>
#include <support/csv.hpp>
#include <vector>

/// The jobs on which only the final answer counts, and the limit for each.
namespace arena::eigensolver {

using Eigen::Index;
using Eigen::VectorXd;

/// What a reading is, for a probe of mean gain μ. `Job::amount` is σ, or n. All but the first read
/// a power, which is minus μ where the job is to minimise it.
enum class Noise {
  additive,     ///< μ plus normal noise of deviation σ.
  shots,        ///< The mean of n shots that each succeed with chance μ.
  counts,       ///< A Poisson count of mean nμ, over n.
  flicker,      ///< μ times 1 plus normal noise of deviation σ.
  decibels,     ///< μ, rounded to a whole number of steps of σ dB.
  exponential,  ///< μ times an exponential draw, as under fading.
  gaussian,     ///< |x*w|² of a normal sample x.
  digits,       ///< The same of a random centred digit.
};

enum class Field { real, complex };

struct Job {
  std::string name;
  Field field;
  Index rank;
  std::int64_t readings;
  /// Minus the eigenvalues, falling. The eigenvectors are random.
  VectorXd gains;
  Noise noise;
  double amount;
  bool single_precision = false;

  [[nodiscard]] Index dimension() const { return gains.size(); }
  [[nodiscard]] double parts() const { return field == Field::complex ? 2 : 1; }

  /// The real numbers that make up the matrix.
  [[nodiscard]] double unknowns() const {
    const auto d = static_cast<double>(dimension());
    return d + parts() * d * (d - 1) / 2;
  }

  /// For digits, as if they were normal. For decibels, as if rounding were noise.
  [[nodiscard]] double variance(double mean) const {
    const double power = std::abs(mean);
    if (noise == Noise::additive) return amount * amount;
    if (noise == Noise::shots) return power * (1 - power) / amount;
    if (noise == Noise::counts) return power / amount;
    if (noise == Noise::flicker) return std::pow(amount * power, 2);
    if (noise == Noise::decibels) return std::pow(std::numbers::ln10 / 10 * amount * power, 2) / 12;
    return (noise == Noise::exponential ? 1 : 2 / parts()) * power * power;
  }

  /// The limit on the error, times the number of readings. See docs/eigensolver.md.
  [[nodiscard]] double limit() const {
    constexpr int tilts = 500;
    double sum = 0;
    for (Index i = 0; i < rank; ++i) {
      for (Index j = rank; j < dimension(); ++j) {
        double least = std::numeric_limits<double>::max();
        for (int step = 1; step < tilts; ++step) {
          const double e = static_cast<double>(step) / tilts;
          least = std::min(least, variance((1 - e) * gains[i] + e * gains[j]) / (4 * e * (1 - e)));
        }
        sum += parts() * std::sqrt(least) / (gains[i] - gains[j]);
      }
    }
    return sum * sum;
  }

  /// Until the limit is this `error`. Without noise, enough to read every unknown a few times.
  [[nodiscard]] double readings_for(double error) const {
    return std::max(limit() / error, 4 * unknowns() + 80);
  }

  [[nodiscard]] Job without_noise() const {
    Job quiet = *this;
    quiet.noise = Noise::additive;
    quiet.amount = 0;
    return quiet;
  }
};

/// The centred digits, a column each, and their principal axes.
struct Digits {
  Eigen::MatrixXd samples =
      examples::csv::read(EXAMPLE_DATA_DIR "/digits8x8.csv", {.ignore = {"label"}}).samples;
  Eigen::MatrixXd axes;
  VectorXd variances;

  Digits() {
    samples.colwise() -= samples.rowwise().mean().eval();
    const Eigen::MatrixXd covariance = samples * samples.transpose() / samples.cols();
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(covariance);
    axes = solver.eigenvectors().rowwise().reverse();
    variances = solver.eigenvalues().reverse().cwiseMax(0);
  }
};

inline const Digits& digits() {
  static const Digits loaded;
  return loaded;
}

inline VectorXd spikes(Index d, std::initializer_list<double> top, double rest = 0) {
  VectorXd gains = VectorXd::Constant(d, rest);
  std::copy(top.begin(), top.end(), gains.begin());
  return gains;
}

inline VectorXd even(Index d) { return VectorXd::LinSpaced(d, 1, 0); }

inline VectorXd power_law(Index d, double power = 1) {
  return VectorXd::LinSpaced(d, 1, static_cast<double>(d)).array().pow(-power);
}

/// The solver's constants were set on these, and on jobs with ties or no noise.
inline std::vector<Job> main_jobs() {
  using enum Noise;
  using enum Field;
  return {
      {"noisy", real, 1, 50'000, spikes(32, {1}), additive, 0.1},
      {"short", real, 1, 1000, spikes(32, {1}), additive, 0.1},
      {"complex", complex, 1, 50'000, spikes(64, {1}), additive, 0.1},
      {"image", real, 1, 4096, spikes(256, {1}), additive, 2.0 / 256},
      {"3-qubits", complex, 1, 100'000, spikes(8, {1}), shots, 1},
      {"depolarised", complex, 1, 100'000, spikes(8, {0.9125}, 0.0125), shots, 1},
      {"close-three", real, 1, 150'000, spikes(20, {1, 0.9, 0.8}), additive, 0.2},
      {"full-rank", real, 1, 200'000, even(32), additive, 0.1},
      {"power-law", real, 1, 50'000, power_law(48), additive, 0.03},
      {"power-law-4", real, 4, 200'000, power_law(48), additive, 0.03},
      {"two-streams", complex, 2, 20'000, spikes(32, {1, 0.5, 0.1}), additive, 0.05},
      {"digits", real, 1, 500'000, eigensolver::digits().variances, Noise::digits, 0},
      {"digits-3", real, 3, 500'000, eigensolver::digits().variances, Noise::digits, 0},
  };
}

/// No constant was set on these.
inline std::vector<Job> held_out_jobs() {
  using enum Noise;
  using enum Field;
  return {
      {"qubit", complex, 1, 5000, spikes(2, {0.8, 0.2}), shots, 1},
      {"large", real, 1, 20'000, spikes(1000, {1}), additive, 0.002},
      {"loud", complex, 1, 200'000, spikes(12, {1}), additive, 3},
      {"equal-four", complex, 4, 30'000, spikes(20, {1, 1, 1, 1, 0.3}), additive, 0.1},
      {"all-but-one", real, 11, 20'000, even(12), additive, 0.02},
      {"half", real, 12, 60'000, power_law(24, 0.5), additive, 0.002},
      {"mixed-state", complex, 3, 200'000, spikes(16, {0.5, 0.3, 0.2}), shots, 1},
      {"batches", complex, 1, 3000, spikes(32, {0.969}, 0.001), shots, 100},
      {"photons", real, 2, 40'000, spikes(40, {1, 0.6}, 0.02), counts, 10},
      {"spiked-stream", complex, 1, 100'000, spikes(30, {3, 2}, 1), gaussian, 0},
      {"slow-decay", real, 2, 100'000, power_law(100, 0.5), additive, 0.02},
  };
}

inline VectorXd geometric(Index d, double condition) {
  return VectorXd::LinSpaced(d, 0, std::log(condition)).array().exp();
}

/// The losses 0, then 1s, and one 1,000.
inline VectorXd one_high(Index d) {
  VectorXd losses = spikes(d, {0}, 1);
  losses[d - 1] = 1000;
  return losses;
}

inline VectorXd laplacian(Index d) {
  const auto last = static_cast<double>(d);
  return 2 - 2 * (VectorXd::LinSpaced(d, 1, last) * std::numbers::pi / (last + 1)).array().cos();
}

/// The energies of an open Ising chain whose coupling and field are 1: sums over free fermions.
inline VectorXd ising(int spins) {
  VectorXd energies = VectorXd::Zero(Index{1} << spins);
  for (Index state = 0; state < energies.size(); ++state) {
    for (int mode = 0; mode < spins; ++mode) {
      const double half = 2 * std::sin(std::numbers::pi * (2 * mode + 1) / (4 * spins + 2));
      energies[state] += (state >> mode & 1) != 0 ? half : -half;
    }
  }
  std::sort(energies.begin(), energies.end());
  return energies;
}

/// The losses spread far wider than the gap that decides the answer. Each job ends where its limit
/// is 3e-4. They too set constants.
inline std::vector<Job> wide_jobs() {
  using enum Noise;
  using enum Field;
  const VectorXd penalty{{-0.5, -0.45, -0.1, 0.2, 0.5, 0.6, 0.9, 99}};
  return {
      {"geometric-100", real, 1, 4714, -geometric(16, 100), additive, 0.2},
      {"geometric-1000", real, 1, 8439, -geometric(16, 1000), additive, 0.5},
      {"penalty", complex, 1, 8466, -penalty, additive, 0.03},
      {"one-high", real, 1, 7500, -one_high(32), additive, 0.05},
      {"laplacian", real, 1, 2275, -laplacian(32), additive, 0.01},
      {"ising", real, 1, 5316, -ising(6), additive, 0.1},
      {"one-dominant", complex, 2, 6546, spikes(16, {1000, 1}), additive, 0.05},
  };
}

/// Hard for a loop that stops by `error()`. They too set constants.
inline std::vector<Job> awkward_jobs() {
  using enum Noise;
  using enum Field;
  return {
      {"fading", real, 1, 20'000, spikes(2, {1, 0.3}), exponential, 0},
      {"decibels", real, 1, 20'000, spikes(16, {1}, 0.01), decibels, 1},
      {"decibels-even", real, 1, 20'000, even(16).array() + 0.1, decibels, 1},
      {"null", complex, 1, 40'000, -geometric(12, 1000), counts, 10},
      {"close-rival", real, 1, 100'000, spikes(48, {1, 0.97}), additive, 0.01},
      {"weak-second", real, 2, 10'000, spikes(48, {1, 0.01}), additive, 1e-4},
      {"one-high-1000", real, 1, 50'000, -one_high(1000), additive, 0.003},
  };
}

/// These have no noise, and so no limit.
inline std::vector<Job> quiet_jobs() {
  using enum Noise;
  using enum Field;
  return {
      {"quiet-2d", real, 1, 256, spikes(128, {1}), additive, 0},
      {"quiet-8d", real, 1, 1024, spikes(128, {1}), additive, 0},
      {"quiet-three", complex, 3, 3000, spikes(32, {1, 0.6, 0.3}), additive, 0},
      {"quiet-decay", real, 1, 2000, power_law(32), additive, 0},
  };
}

}  // namespace arena::eigensolver
