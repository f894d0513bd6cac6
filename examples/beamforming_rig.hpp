#pragma once

#include <bandit_pca/simulation/beam_rig.hpp>
#include <cstdio>
#include <numbers>
#include <numeric>
#include <support/plot.hpp>
#include <utility>

/// This stands for your hardware: a line of antennas with phase shifters, the channel, and a
/// power meter behind it. All of it is a function of the round, so a later run can take it up.
class Rig {
 public:
  using Complex = std::complex<double>;
  using Beam = Eigen::VectorXcd;
  using Codes = Eigen::VectorXi;

  static constexpr int most_elements = 1024;

  struct Options {
    int elements = 64;
    int bits = 2;
    int drift_rounds = 100'000;
    int hold = 100;
    double noise = 0.03;
    int seed = 0;
  };

  /// The channel is each column of `recording` in turn, for `hold` rounds. With no recording it is
  /// a sum of plane waves, whose phases turn at their own speeds: at most once in `drift_rounds`.
  Rig(const Options& options, Eigen::MatrixXcd recording)
      : options_(options),
        phases_(bandit_pca::phase_levels(1 << options.bits)),
        columns_(std::move(recording)) {
    if (columns_.size() > 0) {
      if (elements() > most_elements || columns_.isZero(0)) {
        throw std::invalid_argument("a channel must have at most " + std::to_string(most_elements) +
                                    " elements, and not be zero throughout");
      }
      return;
    }
    bandit_pca::Random random(options.seed, 1);
    columns_.resize(options.elements, paths);
    for (auto path : columns_.colwise()) {
      const Complex step = std::polar(1.0, turn * random.uniform());
      auto gain = random.normal<Complex>();
      for (Complex& entry : path) entry = gain *= step;
    }
    speeds_.resize(paths);
    for (double& speed : speeds_) speed = std::cos(turn * random.uniform()) / options.drift_rounds;
  }

  /// The channel of that round, scaled so that the best beam the hardware can form has power 1.
  const Beam& channel(std::int64_t round) {
    const std::int64_t step = round / options_.hold;
    if (std::exchange(step_, step) == step) return channel_;
    if (speeds_.size() == 0) {
      channel_ = columns_.col(step % columns_.cols());
    } else {
      channel_.setZero(elements());
      for (int p = 0; p < paths; ++p) {
        channel_ += std::polar(1.0, turn * speeds_[p] * step * options_.hold) * columns_.col(p);
      }
    }
    channel_.stableNormalize();
    if (!channel_.isZero(0)) channel_ /= std::sqrt(simulated(channel_).best_power());
    return channel_;
  }

  /// What each code of a phase shifter applies, and what a code for each applies.
  [[nodiscard]] const bandit_pca::Settings& phases() const { return phases_; }
  [[nodiscard]] Beam beam(const Codes& codes) const {
    return codes.unaryExpr([&](int code) { return phases_[code]; });
  }

  /// The true power.
  double power(const Codes& codes, std::int64_t round) {
    return std::norm(channel(round).cwiseProduct(beam(codes)).sum());
  }

  /// What the meter shows.
  double read(const Codes& codes, std::int64_t round) {
    return power(codes, round) +
           options_.noise * bandit_pca::Random(options_.seed, 3 + round).normal();
  }

  /// An old calibration: the best codes for the first channel, with an error of half its size.
  Codes calibration() {
    const Beam error = bandit_pca::Random(options_.seed, 2).unit_vector<Complex>(elements());
    const Beam best = simulated(channel(0).normalized() + 0.5 * error).best_pattern();
    return best.unaryExpr([&](Complex phase) {
      return static_cast<int>(std::find(phases_.begin(), phases_.end(), phase) - phases_.begin());
    });
  }

  [[nodiscard]] Eigen::Index elements() const { return columns_.rows(); }

 private:
  static constexpr int paths = 4;
  static constexpr double turn = 2 * std::numbers::pi;

  /// It knows the best that these phases can do on a channel.
  [[nodiscard]] bandit_pca::BeamRig<> simulated(const Beam& channel) const {
    return bandit_pca::BeamRig<>(channel, {.settings = phases_});
  }

  Options options_;
  bandit_pca::Settings phases_;
  /// The recording, or the paths.
  Eigen::MatrixXcd columns_;
  Eigen::VectorXd speeds_;
  Beam channel_;
  std::int64_t step_ = -1;
};

/// The true powers of the beams, which only a simulation knows.
class PowerLog {
 public:
  explicit PowerLog(Rig& rig) : rig_(&rig), calibration_(rig.calibration()) {}

  void add(const Rig::Codes& learned, double carried, std::int64_t round) {
    for (examples::plot::Series& curve : curves_) curve.x.push_back(round);
    curves_[0].y.push_back(rig_->power(learned, round - 1));
    curves_[1].y.push_back(carried);
    curves_[2].y.push_back(rig_->power(calibration_, round - 1));
  }

  void report(const std::string& picture) const {
    std::printf("%-16s %6s %6s\n", "power", "mean", "last");
    for (const examples::plot::Series& curve : curves_) {
      const double total = std::accumulate(curve.y.begin(), curve.y.end(), 0.0);
      std::printf("%-16s %6.3f %6.3f\n", curve.name.c_str(), total / curve.y.size(),
                  curve.y.back());
    }
    const examples::plot::Chart chart{
        .title = "A beam on a drifting channel",
        .x = {"rounds"},
        .y = {.label = "power, over the hardware's best", .low = 0, .high = 1.02},
        .series = curves_};
    examples::plot::save(picture, {chart}, {.width = 800, .height = 440});
    std::printf("The picture is in %s\n", picture.c_str());
  }

 private:
  Rig* rig_;
  Rig::Codes calibration_;
  std::vector<examples::plot::Series> curves_{{"learned beam"}, {"played"}, {"old calibration"}};
};
