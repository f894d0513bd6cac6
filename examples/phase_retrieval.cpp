// Recovers an image x from intensities alone. Each measurement shows it through a mask w and reads
// one number, (w·x)² plus noise. Classical phase retrieval draws its masks at random.
// BanditEigensolver and phase stepping choose theirs from the readings so far, and so gather far
// more light. The solver also knows when to stop.

#include <bandit_pca/bandit/bandit_eigensolver.hpp>
#include <bandit_pca/baselines/phase_stepping.hpp>
#include <cstdio>
#include <support/command_line.hpp>
#include <support/csv_argument.hpp>
#include <support/plot.hpp>
#include <support/progress.hpp>
#include "classical_retrieval.hpp"

namespace bp = bandit_pca;
namespace plot = examples::plot;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The classical side stores every mask, and takes O(pixels³) time.
constexpr int most_pixels = 48 * 48;

MatrixXd face(int side) {
  return MatrixXd::NullaryExpr(side, side, [=](bp::Index row, bp::Index column) {
    const double x = (2 * column + 1.0) / side - 1, y = 1 - (2 * row + 1.0) / side;
    const bool eye = std::hypot(std::abs(x) - 0.33, y - 0.3) < 0.15;
    const bool mouth = std::abs(std::hypot(x, y) - 0.52) < 0.09 && y < -0.2;
    return std::hypot(x, y) > 0.9 ? 0 : eye || mouth ? 0.15 : 0.8 + 0.2 * y;
  });
}

int main(int argc, char** argv) try {
  int side = 24, per_pixel = 32, seed = 0;
  double noise = 2, tolerance = 0.04;
  std::string picture = "phase_retrieval.png";
  examples::CommandLine line("Recovers an image from intensities, adaptively and classically.");
  examples::CsvArgument csv(line, "image",
                            "A CSV of grey levels, a line for each row. Left out, a face is drawn");
  line.number("--side", side, 4, 48, "The width of that face, in pixels");
  line.number("--per-pixel", per_pixel, 1, 64, "The most measurements for each pixel");
  line.number("--tolerance", tolerance, 0, 1, "The relative error at which to stop");
  line.number("--noise", noise, 0, 1000,
              "A reading's deviation, over a random mask's mean reading");
  line.seed(seed);
  line.picture(picture);
  line.parse(argc, argv);

  const MatrixXd image = csv.given() ? MatrixXd(csv.real_samples().transpose()) : face(side);
  if (image.isZero(0)) throw std::invalid_argument("the image is all zeros");
  if (image.size() > most_pixels) {
    throw std::invalid_argument("the image may have " + std::to_string(most_pixels) +
                                " pixels, but has " + std::to_string(image.size()));
  }
  const VectorXd truth = image.reshaped().stableNormalized();
  const bp::Index d = truth.size();
  bp::Random random(seed, 1);
  const auto measure = [&](auto& learner) {
    learner.update(-(std::norm(truth.dot(learner.predict())) + noise / d * random.normal()));
  };

  bp::BanditEigensolver<double> solver(d, 1, {.seed = seed});
  bp::PhaseStepping<double> stepping(d, {.seed = seed});
  ClassicalRetrieval classical(d, per_pixel * d, seed);
  // error() is the squared sine of the angle to the truth: about the squared relative error.
  const auto done = [&] {
    return solver.error() <= tolerance * tolerance || solver.rounds() == per_pixel * d;
  };
  plot::Chart chart{
      .title = "Error", .x = {"measurements for each pixel", true}, .y = {"relative error", true}};
  for (const char* name : {"BanditEigensolver", "phase stepping", "spectral", "spectral + fit"}) {
    chart.series.push_back({.name = name, .style = plot::Style::line_and_points});
  }
  std::vector<VectorXd> estimates;
  std::printf("Relative error of %td pixels:\n", d);
  std::puts("per pixel     solver   stepping   spectral      + fit");
  examples::Progress progress("phase retrieval", per_pixel);
  for (int stage = 1; estimates.empty() || !done(); stage *= 2) {
    do measure(solver);
    while (solver.rounds() < stage * d && !done());
    // The others get as many readings.
    while (stepping.rounds() < solver.rounds()) measure(stepping);
    while (classical.rounds() < solver.rounds()) measure(classical);
    estimates = {solver.best(), stepping.best(), classical.spectral_estimate()};
    estimates.push_back(classical.fit(estimates.back()));

    const double count = static_cast<double>(solver.rounds()) / d;
    progress.clear();
    std::printf("%9.3g", count);
    for (int k = 0; k < 4; ++k) {
      if (estimates[k].dot(truth) < 0) estimates[k] *= -1;  // No intensity tells x from −x.
      chart.series[k].x.push_back(count);
      chart.series[k].y.push_back((estimates[k] - truth).norm());
      std::printf(" %10.2g", chart.series[k].y.back());
    }
    std::puts("");
    chart.x.ticks.push_back(stage);
    progress.set(count);
  }
  progress.clear();
  std::printf("%s, at an estimated error of %.2g.\n",
              solver.error() <= tolerance * tolerance ? "Stopped" : "Ran out of measurements",
              std::sqrt(solver.error()));
  if (!solver.health().responds) std::puts("The readings do not respond to the probes.");

  const auto panel = [&](const char* title, const VectorXd& pixels) {
    return plot::Image{title, pixels.reshaped(image.rows(), image.cols()), truth.minCoeff(),
                       truth.maxCoeff()};
  };
  plot::save(picture,
             {panel("Truth", truth), panel("Adaptive: BanditEigensolver", estimates[0]),
              panel("Classical: spectral + fit", estimates[3]), chart},
             {.columns = 2, .width = 840, .height = 720});
  std::printf("The picture is in %s\n", picture.c_str());
} catch (const std::exception& error) {
  return examples::report(error);
}
