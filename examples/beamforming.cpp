// Keeps a beam on a drifting complex channel from a power meter alone, as a real rig must: with
// 2-bit phase shifters, probes in flight, a warm start, a stopping rule and a checkpoint.

#include <bandit_pca/bandit/blind_beamformer.hpp>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <queue>
#include <support/command_line.hpp>
#include <support/csv_argument.hpp>
#include <support/progress.hpp>
#include "beamforming_rig.hpp"

namespace bp = bandit_pca;
using Learner = bp::BlindBeamformer<std::complex<double>>;

/// Writes beside the old checkpoint and then renames, so that a crash leaves one of them whole.
void save(const Learner& learner, const std::string& path) {
  const std::string unfinished = path + ".unfinished";
  std::ofstream file(unfinished, std::ios::binary);
  learner.save(file);
  file.close();
  if (!file) throw std::runtime_error("cannot write " + unfinished);
  std::filesystem::rename(unfinished, path);
}

Learner resume(const std::string& path, const Rig& rig) try {
  std::ifstream file(path, std::ios::binary);
  Learner learner = Learner::load(file);
  if (learner.dimension() != rig.elements() || learner.settings() != rig.phases())
    throw std::runtime_error("the array had another size, or other phases");
  std::printf("Resumed at round %lld.\n", static_cast<long long>(learner.rounds()));
  return learner;
} catch (const std::runtime_error& error) {
  throw std::runtime_error("cannot resume from " + path + ": " + error.what());
}

/// Sends probes without waiting for their readings, and returns when all have been answered. Gives
/// the true power that they carried, on average.
double play(Learner& learner, Rig& rig, int rounds, std::size_t most_in_flight) {
  std::queue<Learner::Probe> sent;
  double carried = 0;
  for (int left = rounds; left > 0 || !sent.empty(); sent.pop()) {
    for (; left > 0 && sent.size() < most_in_flight; --left) sent.push(learner.ask());
    const Rig::Codes& codes = sent.front().indices;
    carried += rig.power(codes, learner.rounds()) / rounds;
    learner.tell(sent.front().ticket, -rig.read(codes, learner.rounds()));
  }
  return carried;
}

int main(int argc, char** argv) try {
  Rig::Options options;
  int rounds = 50'000, in_flight = 8;
  double target = 0.7;
  bool cold = false, idle = false, stop = false;
  std::string checkpoint, picture = "beamforming.png";
  examples::CommandLine line("Keeps a beam on a drifting channel, from a power meter alone.");
  examples::CsvArgument csv(line, "channel",
                            "A CSV with a complex channel in each row. Left out, it is simulated");
  line.number("--elements", options.elements, 1, Rig::most_elements,
              "The size of the simulated array");
  line.number("--drift", options.drift_rounds, 1, 1'000'000'000,
              "Rounds for a path's phase to turn");
  line.number("--hold", options.hold, 1, 1'000'000'000, "Rounds that one channel, or row, lasts");
  line.number("--noise", options.noise, 0, 1000, "The standard deviation of a reading");
  line.number("--bits", options.bits, 1, 8, "The resolution of its phase shifters");
  line.number("--rounds", rounds, 1, 100'000'000, "Readings to take in this run");
  line.number("--in-flight", in_flight, 1, 100, "Probes sent before the first is answered");
  line.flag("--idle", idle, "The beam carries no traffic, so probes cost nothing");
  line.flag("--cold", cold, "Start without the old calibration");
  line.number("--target", target, 0, 1, "The power that counts as locked");
  line.flag("--stop", stop, "Stop once locked");
  line.output("--checkpoint", checkpoint, "A file to resume from, and to keep current");
  line.seed(options.seed);
  line.picture(picture);
  line.parse(argc, argv);

  Rig rig(options, csv.given() ? csv.complex_samples() : Eigen::MatrixXcd());
  const Learner::Options settings{
      .settings = rig.phases(), .in_use = !idle, .grid = {1, rig.elements()}, .seed = options.seed};
  Learner learner = std::filesystem::exists(checkpoint) ? resume(checkpoint, rig)
                    : cold                              ? Learner(rig.elements(), settings)
                           : Learner(bp::guess(rig.beam(rig.calibration())), settings);

  // Between stages nothing is in flight, so a checkpoint needs no list of open tickets.
  constexpr int stage = 100, stages_a_checkpoint = 250;
  PowerLog log(rig);
  bool locked = false;
  examples::Progress progress("beamforming", rounds);
  for (int done = 0; done < rounds && !(stop && locked); done += stage) {
    const double carried = play(learner, rig, std::min(stage, rounds - done), in_flight);
    const Rig::Codes beam = learner.best_indices();
    const std::int64_t now = learner.rounds();
    if (!checkpoint.empty() && done / stage % stages_a_checkpoint == 0) save(learner, checkpoint);

    // The stopping rule: the power is above the target by three standard errors.
    const auto [loss, error] = learner.best_loss();
    if (!locked && -loss - 3 * error > target) {
      locked = true;
      progress.clear();
      std::printf("Locked at round %lld: power %.3f ± %.3f, in truth %.3f.\n",
                  static_cast<long long>(now), -loss, error, rig.power(beam, now - 1));
    }
    log.add(beam, carried, now);
    progress.set(done);
  }
  progress.clear();
  if (!checkpoint.empty()) save(learner, checkpoint);
  if (!locked) std::printf("Never locked: the power was not clearly above %g.\n", target);
  if (!learner.health().responds)
    std::printf("The readings do not respond to the beam. Is it blocked, or the meter late?\n");
  log.report(picture);
} catch (const std::exception& error) {
  return examples::report(error);
}
