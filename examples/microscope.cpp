// Corrects a microscope's aberration, from the photon counts of one bead in its focus.

#include <bandit_pca/bandit/blind_beamformer.hpp>
#include <bandit_pca/simulation/beam_rig.hpp>
#include <cstdio>
#include <support/command_line.hpp>
#include <support/plot.hpp>
#include <support/progress.hpp>

namespace bp = bandit_pca;
namespace plot = examples::plot;
using Complex = std::complex<double>;

constexpr double pi = std::numbers::pi;

/// The field over a square pupil, row by row. Its phase is a random polynomial of this rms.
Eigen::VectorXcd aberration(int side, int degree, double rms, int seed) {
  bp::Random random(seed, 2);
  const Eigen::ArrayXd places = Eigen::ArrayXd::LinSpaced(side, -1, 1);
  Eigen::MatrixXd phase = Eigen::MatrixXd::Zero(side, side);
  for (int i = 0; i <= degree; ++i) {
    for (int j = 0; i + j <= degree; ++j) {
      phase += random.normal() * places.pow(i).matrix().normalized() *
               places.pow(j).matrix().normalized().transpose();
    }
  }
  phase.array() -= phase.mean();
  return (Complex(0, rms * side) * phase.normalized().array()).exp().reshaped() / side;
}

/// The phase over the pupil, from that of the focus.
plot::Image pupil(const std::string& title, const Eigen::VectorXcd& field, int side) {
  const Eigen::ArrayXcd turned = field * std::conj(field.sum());
  return {title, turned.arg().reshaped(side, side), -pi, pi};
}

/// The amplitude in the focal plane, over a perfect focus's, within 8 beam widths of the bead.
plot::Image focus(const std::string& title, const Eigen::VectorXcd& field, int side) {
  const Eigen::MatrixXd turns = Eigen::VectorXd::LinSpaced(129, -8, 8) *
                                Eigen::RowVectorXd::LinSpaced(side, 0, side - 1) / side;
  const Eigen::MatrixXcd lens = (Complex(0, 2 * pi) * turns.array()).exp();
  return {title, (lens * field.reshaped(side, side) * lens.transpose()).cwiseAbs() / side, 0, 1};
}

/// The whole loop. With real hardware, show the pattern and read the detector in place of `rig`.
Eigen::VectorXcd correct(const char* name, bp::BlindBeamformer<> beam, bp::BeamRig<> rig,
                         int readings) {
  examples::Progress progress(name, readings);
  while (beam.rounds() < readings) {
    beam.update(-rig.read(rig.power(beam.predict())));
    progress.set(beam.rounds());
  }
  progress.clear();
  std::printf("%-16s %6.3f%s\n", name, rig.share(beam.best()),
              beam.health().responds ? "" : "  (the readings have not been seen to respond)");
  return beam.best();
}

int main(int argc, char** argv) try {
  int side = 32, degree = 5, readings = 300, seed = 0;
  double rms = 2, counts = 10;
  std::string picture = "microscope.png";
  examples::CommandLine line("Corrects a microscope's aberration, from the counts of one bead.");
  line.number("--side", side, 2, 256, "The light modulator's elements along each side");
  line.number("--degree", degree, 1, 20, "Of the polynomial that is the aberration");
  line.number("--rms", rms, 0, 100, "The aberration, in radians");
  line.number("--counts", counts, 1e-3, 1e9, "The mean photons in a reading of a random pattern");
  line.number("--readings", readings, 1, 100'000'000, "Readings to take");
  line.seed(seed);
  line.picture(picture);
  line.parse(argc, argv);

  const Eigen::VectorXcd before = aberration(side, degree, rms, seed);
  const bp::BeamRig<> rig(before, {.counts = counts, .seed = seed});
  const bp::Index d = rig.dimension();
  std::printf("The Strehl ratio after %d readings\n", readings);
  std::printf("%-16s %6.3f\n", "uncorrected", rig.share(Eigen::VectorXcd::Ones(d)));
  correct("without a grid", bp::BlindBeamformer<>(d, {.seed = seed}), rig, readings);
  const Eigen::VectorXcd after = before.cwiseProduct(
      correct("with the grid", bp::BlindBeamformer<>(d, {.grid = {side, side}, .seed = seed}), rig,
              readings));

  plot::save(picture,
             {pupil("Phase before", before, side), focus("Focus before", before, side),
              pupil("Phase after", after, side), focus("Focus after", after, side)},
             {.width = 1280, .height = 350});
  std::printf("The picture is in %s\n", picture.c_str());
} catch (const std::exception& error) {
  return examples::report(error);
}
