#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>
#include <support/csv.hpp>
#include <support/printable.hpp>
#include <vector>
#include "result.hpp"
#include "settings.hpp"

/// What is printed.
namespace compare {

inline void print_preparation(const examples::csv::Table& table, const Settings& settings,
                              double largest_norm) {
  std::printf("%s: %td rows of %zu %s values\n", settings.file.c_str(), table.samples.cols(),
              table.names.size(), table.is_complex ? "complex" : "real");
  for (const std::string& note : table.notes) std::printf("  %s\n", note.c_str());
  std::printf("Centring: %s\n", settings.no_center
                                    ? "none"
                                    : "each column's mean is taken off (--no-center leaves it)");
  if (settings.standardize) {
    std::printf(
        "Scaling:  each column to the same variance, then all so that the longest row has norm "
        "1\n");
  } else {
    std::printf(
        "Scaling:  all divided by %.6g, the longest row's norm (--standardize evens out the "
        "columns)\n",
        largest_norm);
  }
  std::printf("Order:    %s\n",
              settings.in_order
                  ? "the file's, from the top again after the last row"
                  : "shuffled anew for each pass over the file (--in-order keeps the file's)");
  std::printf("Runs:     %d, from seed %lld\n", settings.runs,
              static_cast<long long>(settings.seed));
}

/// One row or column that swamps the rest decides the result, and is seldom meant to.
inline void print_warnings(const examples::csv::Table& table) {
  const Eigen::MatrixXd& samples = table.samples;
  const double total = samples.squaredNorm();
  Eigen::Index at = 0;
  const double row = samples.colwise().squaredNorm().maxCoeff(&at) / total;
  if (row > 0.03 && row * static_cast<double>(samples.cols()) > 15) {
    std::printf("Note:     row %td of the data alone has %.0f%% of the variance\n", at + 1,
                100 * row);
  }
  Eigen::VectorXd columns = Eigen::VectorXd::Zero(std::ssize(table.names));
  for (Eigen::Index t = 0; t < samples.cols(); ++t) {
    for (Eigen::Index i = 0; i < samples.rows(); ++i) {
      columns[table.is_complex ? i / 2 : i] += samples(i, t) * samples(i, t);
    }
  }
  if (const double column = columns.maxCoeff(&at) / total; column > 0.9) {
    const std::string name = examples::printable(table.names[at]);
    std::printf(
        "Note:     \"%.40s\" alone has %.0f%% of the variance; if the units differ, pass "
        "--standardize\n",
        name.c_str(), 100 * column);
  }
}

/// `parts` are the principal directions' parts of the whole variance, in decreasing order.
inline void print_spectrum(const Eigen::VectorXd& parts, int k) {
  std::printf("Variance:");
  for (Eigen::Index j = 0; j < std::min<Eigen::Index>(parts.size(), 5); ++j) {
    std::printf("%s %.1f%%", j > 0 ? "," : "", 100 * parts[j]);
  }
  std::printf(" along batch PCA's first directions\n");
  if (k < parts.size() && parts[k] > 0.9 * parts[k - 1]) {
    std::printf("Note:     directions %d and %d nearly tie, so two good answers may be far apart\n",
                k, k + 1);
  }
}

inline void print_heading(bool is_bandit) {
  std::printf("\n%s\n",
              is_bandit ? "Bandit learners play a direction w, and see only -|x*w|^2 of the row x."
                        : "Full-information learners play k directions, and then see the row x.");
  std::printf("%-23s %3s %10s %10s %9s %7s %7s %7s %9s\n", "learner", "k", "rounds", "regret",
              "+/-", "played", "best()", "worst", "us/round");
}

inline void print_row(const Result& result, int runs) {
  // About four digits, and no exponent.
  const double regret = result.regret.back();
  const int decimals =
      static_cast<int>(std::clamp(3 - std::floor(std::log10(std::abs(regret) + 1e-9)), 0.0, 6.0));
  std::printf("%-23s %3td %10.0f %10.*f ", result.name.c_str(), result.directions.cols(),
              result.rounds.back(), decimals, regret);
  if (runs > 1) {
    std::printf("%9.*f", decimals, result.regret_deviation);
  } else {
    std::printf("%9s", "-");
  }
  std::printf(" %6.1f%% %6.1f%% %6.1f%% %9.2f\n", 100 * result.played_share,
              100 * result.share.back(), 100 * result.worst_share, 1e6 * result.round_seconds);
  std::fflush(stdout);
}

inline void print_legend() {
  std::printf(
      "\n"
      "regret  the scaled variance that the learner's plays missed, against batch PCA's k "
      "directions:\n"
      "        the mean of the runs, and their standard deviation (for a bandit learner, k is 1)\n"
      "played  the variance that its plays held, as a share of batch PCA's\n"
      "best()  the same share for its final answer: the mean of the runs, and the worst run\n");
}

}  // namespace compare
