// Focuses light through a scattering medium, from the photon counts of one detector behind it.

#include <bandit_pca/bandit/blind_beamformer.hpp>
#include <bandit_pca/baselines/dual_reference.hpp>
#include <bandit_pca/simulation/beam_rig.hpp>
#include <cstdio>
#include <support/command_line.hpp>
#include <support/plot.hpp>
#include <support/progress.hpp>

namespace bp = bandit_pca;
namespace plot = examples::plot;
using Complex = std::complex<double>;

/// The medium scatters each element's light at random over the pupil of a lens. A camera in the
/// focal plane sees speckle, and the detector is its middle pixel.
class Medium {
 public:
  Medium(bp::Index elements, int seed)
      : transmission_(bp::Random(seed, 2).normal_matrix<Complex>(pupil * pupil, elements)),
        lens_(pixels, pupil) {
    for (int k = 0; k < pupil; ++k) {
      const double place = (k + 0.5) / pupil - 0.5;
      for (int pixel = 0; pixel < pixels; ++pixel) {
        const double phase = 2 * std::numbers::pi * place * (pixel - middle) * pupil / pixels;
        lens_(pixel, k) = std::polar(std::exp(-12 * place * place), phase);
      }
    }
    transmission_ /= lens_.row(middle).squaredNorm() * std::sqrt(elements);
  }

  /// The camera's powers, whose mean is 1 for a pattern of random phases.
  [[nodiscard]] Eigen::MatrixXd image(const Eigen::VectorXcd& pattern) const {
    const Eigen::VectorXcd field = transmission_ * pattern;
    return (lens_ * field.reshaped(pupil, pupil) * lens_.transpose()).cwiseAbs2();
  }

  /// From each element to the detector.
  [[nodiscard]] Eigen::VectorXcd gains() const {
    const Eigen::MatrixXcd weights = lens_.row(middle).transpose() * lens_.row(middle);
    return transmission_.transpose() * weights.reshaped();
  }

 private:
  static constexpr bp::Index pupil = 36, pixels = 121, middle = 60;

  Eigen::MatrixXcd transmission_;
  Eigen::MatrixXcd lens_;
};

/// The whole loop. With real hardware, show the pattern and read the detector in place of `rig`.
template <bp::Learner Learner>
plot::Series focus(const std::string& name, Learner& learner, bp::BeamRig<> rig, int readings) {
  plot::Series curve{name};
  examples::Progress progress(name, readings);
  for (int done = 0; done <= readings; ++done) {
    if (done % std::max(1, readings / 200) == 0 || done == readings) {
      curve.x.push_back(done);
      curve.y.push_back(rig.power(learner.best()));
      progress.set(done);
    }
    const double power = rig.read(rig.power(learner.predict()));
    learner.update(-power);
  }
  progress.clear();
  const auto focused = std::find_if(curve.y.begin(), curve.y.end(),
                                    [&](double power) { return power >= 0.9 * rig.best_power(); });
  const std::string when = focused == curve.y.end()
                               ? "-"
                               : std::to_string(std::lround(curve.x[focused - curve.y.begin()]));
  std::printf("%-26s %11.0f %15s\n", name.c_str(), curve.y.back(), when.c_str());
  return curve;
}

int main(int argc, char** argv) try {
  int elements = 1024, levels = 0, passes = 24, seed = 0;
  double counts = 1;
  bool mirrors = false;
  std::string picture = "focusing.png";
  examples::CommandLine line("Focuses light through a scattering medium, from photon counts.");
  line.number("--elements", elements, 2, 16'384, "The size of the light modulator");
  line.number("--levels", levels, 0, 65'536, "Its phase levels; 0 is any phase");
  line.flag("--mirrors", mirrors, "Its elements are micromirrors instead, on or off");
  line.number("--counts", counts, 1e-3, 1e9, "The mean photons in a reading, before focusing");
  line.number("--readings", passes, 1, 1000, "Readings for each element");
  line.seed(seed);
  line.picture(picture);
  line.parse(argc, argv);

  const bp::Settings settings = mirrors      ? bp::on_off()
                                : levels > 0 ? bp::phase_levels(levels)
                                             : bp::Settings();
  const Medium medium(elements, seed);
  const bp::BeamRig<> rig(medium.gains(), {.settings = settings, .counts = counts, .seed = seed});
  bp::BlindBeamformer<> beam(elements, {.settings = settings, .seed = seed});
  bp::DualReference<> summed(elements, {.settings = settings});
  bp::DualReference<> last(elements, {.settings = settings, .summed = false});

  const int readings = passes * elements;
  std::printf("%-26s %11s %15s\n", "method", "enhancement", "readings to 0.9");
  const plot::Chart chart{.x = {.label = "readings", .low = 0, .high = readings},
                          .y = {.label = "enhancement", .low = 0, .high = 1.05 * rig.best_power()},
                          .series = {focus("BlindBeamformer", beam, rig, readings),
                                     focus("dual reference, summed", summed, rig, readings),
                                     focus("dual reference, last pass", last, rig, readings),
                                     {"the hardware's best",
                                      {0, 1.0 * readings},
                                      {rig.best_power(), rig.best_power()},
                                      plot::Style::dashed}},
                          .key = plot::Key::bottom_right};
  std::printf("%-26s %11.0f\n", "the hardware's best", rig.best_power());
  if (!beam.health().responds) std::printf("The readings do not respond to the patterns.\n");

  // Both show the amplitude, on one scale, which the focus saturates.
  const auto camera = [&](const std::string& title, const Eigen::VectorXcd& pattern) {
    return plot::Image{title, medium.image(pattern).cwiseSqrt(), 0, 4};
  };
  const std::string enhancement = std::to_string(std::lround(rig.power(beam.best())));
  plot::save(picture,
             {camera("Before: speckle", Eigen::VectorXcd::Ones(elements)),
              camera("After: " + enhancement + " times the light", beam.best()), chart},
             {.width = 1260, .height = 420});
  std::printf("The picture is in %s\n", picture.c_str());
} catch (const std::exception& error) {
  return examples::report(error);
}
