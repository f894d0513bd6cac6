// Finds the top principal directions of handwritten digits without ever seeing one. Each round a
// learner names a unit vector w, a random image x stays hidden, and the learner is told −(xᵀw)².

#include <Eigen/Eigenvalues>
#include <array>
#include <bandit_pca/bandit/bandit_eigensolver.hpp>
#include <bandit_pca/bandit/bandit_pca.hpp>
#include <bandit_pca/bandit/log_det_omd.hpp>
#include <bandit_pca/bandit/log_det_tuning.hpp>
#include <bandit_pca/baselines/phase_retrieval.hpp>
#include <bandit_pca/baselines/phase_stepping.hpp>
#include <bandit_pca/baselines/spsa.hpp>
#include <bandit_pca/simulation/regret.hpp>
#include <bandit_pca/simulation/sample_stream.hpp>
#include <chrono>
#include <cstdio>
#include <support/command_line.hpp>
#include <support/csv.hpp>
#include <support/plot.hpp>
#include <support/progress.hpp>

namespace bp = bandit_pca;
namespace plot = examples::plot;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr bp::Index side = 8;
constexpr bp::Index directions = 3;

/// The images less their mean, scaled so that every loss lies in [−1, 0].
MatrixXd centred(MatrixXd images) {
  images.colwise() -= images.rowwise().mean().eval();
  return images / images.colwise().norm().maxCoeff();
}

/// What PCA finds when it sees every pixel of every image.
MatrixXd batch_pca(const MatrixXd& images) {
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(images * images.transpose());
  return solver.eigenvectors().rightCols(directions).rowwise().reverse();
}

/// Row `y` of a direction as shades, from blank at −`largest` to solid at `largest`.
std::string draw_row(const VectorXd& direction, bp::Index y, double largest) {
  constexpr std::array shades{"   ", "░░░", "▒▒▒", "▓▓▓", "███"};
  std::string text;
  for (const double pixel : direction.segment(y * side, side)) {
    text += shades.at(std::lround(2 + 2 * pixel / largest));
  }
  return text;
}

/// Draws each learned direction beside batch PCA's, and returns the same as panels.
std::vector<plot::Panel> draw_side_by_side(const MatrixXd& learned, const MatrixXd& truth) {
  std::vector<plot::Panel> panels;
  for (bp::Index k = 0; k < directions; ++k) {
    // A direction and its negative are the same answer.
    const double cosine = learned.col(k).dot(truth.col(k));
    const VectorXd found = std::copysign(1, cosine) * learned.col(k);
    const double largest = found.cwiseAbs().cwiseMax(truth.col(k).cwiseAbs()).maxCoeff();
    std::printf("\nDirection %td, overlap %.3f\n", k + 1, cosine * cosine);
    std::printf("%-30s%s\n", "BanditEigensolver, one number", "batch PCA, every pixel");
    for (bp::Index y = 0; y < side; ++y) {
      std::printf("%s      %s\n", draw_row(found, y, largest).c_str(),
                  draw_row(truth.col(k), y, largest).c_str());
    }
    for (const auto& [name, pixels] :
         {std::pair{"BanditEigensolver ", found}, {"batch PCA ", truth.col(k)}}) {
      panels.emplace_back(plot::Image{name + std::to_string(k + 1),
                                      pixels.reshaped(side, side).transpose(), -largest, largest});
    }
  }
  return panels;
}

/// The top directions, from as few readings as can be.
bp::BanditEigensolver<double> solve(const MatrixXd& images, int rounds, int seed) {
  bp::BanditEigensolver<double> solver(images.rows(), directions, {.seed = seed});
  bp::SampleStream<double> stream(images, {.seed = seed});
  examples::Progress progress("BanditEigensolver", rounds);
  while (solver.rounds() < rounds) {
    solver.update(stream.respond(solver.predict()).feedback);
    if (solver.rounds() % 10'000 == 0) progress.advance(10'000);
  }
  return solver;
}

int main(int argc, char** argv) try {
  int rounds = 2'000'000, seed = 0;
  std::string picture = "digits.png", drawing = "directions.png";
  examples::CommandLine line("Learns the top directions of digits from one number an image.");
  line.number("--rounds", rounds, 1000, 1'000'000'000, "Readings for each learner");
  line.seed(seed);
  line.picture(picture);
  line.output("--directions", drawing, "The picture of the directions, a PNG");
  line.parse(argc, argv);
  if (!drawing.ends_with(".png")) throw std::invalid_argument("--directions must end in .png");

  const MatrixXd images = centred(
      examples::csv::read(EXAMPLE_DATA_DIR "/digits8x8.csv", {.ignore = {"label"}}).samples);
  const MatrixXd truth = batch_pca(images);
  const bp::Index d = images.rows();
  std::printf(
      "%td handwritten digits (E. Alpaydin and C. Kaynak 1998, UCI repository, CC BY 4.0).\n",
      images.cols());
  std::printf("%d rounds; in each, a learner sees one number about one image.\n", rounds);
  std::printf("Overlap is the squared cosine with the direction of batch PCA.\n");

  const auto solver = solve(images, rounds, seed);
  const std::vector<plot::Panel> panels = draw_side_by_side(solver.eigenvectors(), truth);
  std::printf("\nTheir span is off by %.4f; ",
              directions - (truth.transpose() * solver.eigenvectors()).squaredNorm());
  if (solver.error() < directions) {
    std::printf("the solver's own estimate is %.4f.\n", solver.error());
  } else {
    std::puts("the solver has not yet ruled out a tie.");
  }

  std::printf("\nWhere the loss along the way counts too, these look for the first direction:\n");
  std::printf("%-15s %8s %8s %11s\n", "learner", "overlap", "regret", "ns a round");

  plot::Chart chart{.title = "Regret on handwritten digits (lower is better)",
                    .x = {"rounds"},
                    .y = {"regret"},
                    .key = plot::Key::top_left};
  const auto run = [&](const char* name, bp::Learner auto learner) {
    constexpr int stages = 25;
    bp::SampleStream<double> stream(images, {.seed = seed});
    bp::Simulation simulation(learner, stream);
    plot::Series curve{name, {0}, {0}, plot::Style::line_and_points};
    std::chrono::duration<double, std::nano> time{};
    examples::Progress progress(name, stages);
    for (std::int64_t stage = 1; stage <= stages; ++stage) {
      const auto start = std::chrono::steady_clock::now();
      simulation.run(stage * rounds / stages - learner.rounds());
      time += std::chrono::steady_clock::now() - start;
      curve.x.push_back(learner.rounds());
      curve.y.push_back(simulation.regret());
      progress.advance();
    }
    progress.clear();
    std::printf("%-15s %8.3f %8.0f %11.0f\n", name, std::norm(truth.col(0).dot(learner.best())),
                curve.y.back(), time.count() / rounds);
    chart.series.push_back(curve);
  };

  const double mean_squared_frobenius = images.colwise().squaredNorm().array().square().mean();
  auto theorem = bp::sparse_tuning(d, rounds, mean_squared_frobenius);
  theorem.seed = seed;
  run("BanditPca", bp::BanditPca<double>(d, {.seed = seed}));
  run("LogDetOmd", bp::LogDetOmd<double>(d, theorem));
  run("Spsa", bp::Spsa<double>(d, {.seed = seed}));
  run("PhaseStepping", bp::PhaseStepping<double>(d, {.seed = seed}));
  run("PhaseRetrieval", bp::PhaseRetrieval<double>(d, {.seed = seed}));
  plot::print(chart);
  plot::save(picture, {chart}, {.width = 760, .height = 460});
  plot::save(drawing, panels, {.width = 1140, .height = 220});
  std::printf("\nThe pictures are also in %s and %s\n", drawing.c_str(), picture.c_str());
} catch (const std::exception& error) {
  return examples::report(error);
}
