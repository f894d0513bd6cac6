#include <arena/faults/lottery.hpp>
#include <bandit_pca/bandit/blind_beamformer.hpp>
#include <bandit_pca/simulation/beam_rig.hpp>
#include <sstream>

namespace arena::faults {
namespace {

/// One speckle, on hardware of any phase or of 4 or 8 levels. A random pattern has a power of 1.
struct BeamTrial {
  using Rig = bp::BeamRig<>;

  static BeamTrial draw(int seed) {
    bp::Random random(seed, 5);
    const Index elements = std::lround(log_uniform(random, 8, 400));
    const double deviation = log_uniform(random, 0.1, 3);
    const Index levels = 4 * random.index(3);
    const bp::Settings settings = levels > 0 ? bp::phase_levels(levels) : bp::Settings{};
    const Rig rig(elements, {.settings = settings, .read_noise = deviation, .seed = seed});
    const double variance = deviation * deviation;
    const double rounds = static_cast<double>(elements) * (10 + 6 * variance) + 400 * variance;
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
  return {"BlindBeamformer", [](int seed, const std::vector<std::string>& names, bool trace) {
            return judge(BeamTrial::draw(seed), names, seed, trace);
          }};
}

}  // namespace arena::faults
