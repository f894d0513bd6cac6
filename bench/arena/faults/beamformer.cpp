#include <arena/faults/lottery.hpp>
#include <bandit_pca/bandit/blind_beamformer.hpp>
#include <bandit_pca/simulation/beam_rig.hpp>
#include <sstream>

namespace arena::faults {
namespace {

/// One speckle, on hardware of any phase or of 4 or 8 levels. A random pattern has a power of 1.
struct BeamTrial {
  using Rig = bp::BeamRig<>;

  static BeamTrial draw(int seed, const std::vector<std::string>& names = {}) {
    bp::Random random(seed, 5);
    const Index elements = std::lround(log_uniform(random, 8, 400));
    const double deviation = log_uniform(random, 0.1, 3);
    const Index levels = 4 * random.index(3);
    const bp::Settings settings = levels > 0 ? bp::phase_levels(levels) : bp::Settings{};
    Rig::Options options{.settings = settings, .read_noise = deviation, .seed = seed};
    const double peak = Rig(elements, options).best_power();
    const double variance = deviation * deviation;
    const double rounds = static_cast<double>(elements) * (10 + 6 * variance) + 400 * variance;
    if (among(names, "direct-path")) {
      const double amplitude = std::sqrt(peak * log_uniform(random, 0.01, 10));
      options.direct_path = std::polar(amplitude, 2 * std::numbers::pi * random.uniform());
    }
    if (among(names, "saturation")) options.saturation = peak * log_uniform(random, 0.25, 1);
    if (among(names, "bleaching")) options.bleaching = log_uniform(random, 0.1, 3) / rounds;
    const Rig rig(elements, options);
    return {rig,
            bp::BlindBeamformer<>(elements, {.settings = settings, .seed = seed}),
            {std::round(rounds), rig.best_power(), deviation, deviation}};
  }

  double read(const Rig::Action& pattern) { return -rig.respond(pattern).feedback; }
  [[nodiscard]] double error() const { return 1 - rig.share(learner.best()); }

  [[nodiscard]] std::string description() const {
    std::ostringstream text;
    text << rig.dimension() << " elements, " << learner.settings().size() << " levels, deviation "
         << scale.deviation;
    return text.str();
  }

  Rig rig;
  bp::BlindBeamformer<> learner;
  Scale scale;
};

}  // namespace

Entrant beamformer_entrant() {
  const auto run = [](int seed, const std::vector<std::string>& names, bool trace) {
    return judge(BeamTrial::draw(seed), BeamTrial::draw(seed, names), names, seed, trace);
  };
  return {"BlindBeamformer", run, {"direct-path", "saturation", "bleaching"}};
}

}  // namespace arena::faults
