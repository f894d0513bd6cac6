// Finds the top principal direction of handwritten digits without ever seeing one. Each round a
// learner names a unit vector w, a random image x stays hidden, and the learner is told −(xᵀw)².
//
// usage: digits DIGITS.csv REGRET.csv

#include "digits.hpp"
#include <Eigen/Eigenvalues>
#include <bandit_pca.hpp>
#include <bandit_pca/simulation.hpp>
#include <chrono>
#include <cstdio>
#include <fstream>

namespace bp = bandit_pca;
using Eigen::MatrixXd;
using Eigen::VectorXd;

namespace {

constexpr int stages = 25;
constexpr int rounds_a_stage = 80'000;
constexpr int rounds = stages * rounds_a_stage;

struct Result {
  std::string name;
  VectorXd direction;
  /// After each stage.
  std::vector<double> regrets;
};

/// The images less their mean, scaled so that every loss lies in [−1, 0].
MatrixXd centred(MatrixXd images) {
  images.colwise() -= images.rowwise().mean().eval();
  return images / images.colwise().norm().maxCoeff();
}

/// What PCA finds when it sees every pixel of every image.
VectorXd batch_pca(const MatrixXd& images) {
  const MatrixXd scatter = images * images.transpose();
  return Eigen::SelfAdjointEigenSolver<MatrixXd>(scatter).eigenvectors().rightCols(1);
}

/// Runs one learner on the stream, and keeps its line of the table up to date.
template <bp::Learner Learner>
Result run(const char* name, Learner learner, const MatrixXd& images, const VectorXd& truth) {
  bp::SampleStream<double> stream(images);
  bp::Simulation simulation(learner, stream);
  std::vector<double> regrets;
  std::chrono::duration<double, std::nano> time{};
  for (int stage = 1; stage <= stages; ++stage) {
    const auto start = std::chrono::steady_clock::now();
    simulation.run(rounds_a_stage);
    time += std::chrono::steady_clock::now() - start;
    regrets.push_back(simulation.regret());

    std::printf("\r%-15s [%-*s] %8.3f %8.0f %11.0f", name, stages, std::string(stage, '#').c_str(),
                std::norm(truth.dot(learner.best())), regrets.back(),
                time.count() / (stage * rounds_a_stage));
    std::fflush(stdout);
  }
  std::puts("");
  return {name, learner.best(), regrets};
}

void draw_side_by_side(const Result& result, const VectorXd& truth) {
  // A direction and its negative are the same answer.
  const VectorXd learned = result.direction * std::copysign(1, result.direction.dot(truth));
  const double largest = learned.cwiseAbs().cwiseMax(truth.cwiseAbs()).maxCoeff();
  std::printf("\n%-30s%s\n", (result.name + ", one number").c_str(), "batch PCA, every pixel");
  for (int y = 0; y < digits::side; ++y) {
    std::printf("%s      %s\n", digits::draw_row(learned, y, largest).c_str(),
                digits::draw_row(truth, y, largest).c_str());
  }
}

void write_regrets(const std::vector<Result>& results, const char* path) {
  std::ofstream file(path);
  file << "rounds";
  for (const Result& result : results) file << ',' << result.name;
  for (int stage = 0; stage < stages; ++stage) {
    file << '\n' << (stage + 1) * rounds_a_stage;
    for (const Result& result : results) file << ',' << result.regrets[stage];
  }
  if (!(file << std::endl)) throw std::runtime_error(std::string("cannot write ") + path);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: digits DIGITS.csv REGRET.csv");
  const MatrixXd images = centred(digits::read(argv[1]));
  const VectorXd truth = batch_pca(images);
  const Eigen::Index d = images.rows();

  std::printf(
      "%td handwritten digits (E. Alpaydin and C. Kaynak 1998, UCI repository, CC BY 4.0).\n",
      images.cols());
  std::printf("%d rounds; in each, a learner sees one number about one image.\n", rounds);
  std::printf("Overlap is the squared cosine with the direction of batch PCA.\n\n");
  std::printf("%-43s %8s %8s %11s\n", "learner", "overlap", "regret", "ns a round");

  const double mean_squared_frobenius = images.colwise().squaredNorm().array().square().mean();
  const auto theorem = bp::sparse_tuning(d, rounds, mean_squared_frobenius);
  const std::vector results{
      run("BanditPca", bp::BanditPca<double>(d), images, truth),
      run("LogDetOmd", bp::LogDetOmd<double>(d, theorem), images, truth),
      run("Spsa", bp::Spsa<double>(d), images, truth),
      run("PhaseStepping", bp::PhaseStepping<double>(d), images, truth),
      run("PhaseRetrieval", bp::PhaseRetrieval<double>(d), images, truth),
  };
  draw_side_by_side(results.front(), truth);
  write_regrets(results, argv[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
