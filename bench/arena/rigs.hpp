#pragma once

#include <bandit_pca/simulation/noise.hpp>
#include <bandit_pca/simulation/sample_stream.hpp>
#include <cmath>
#include <cstdint>
#include <functional>
#include <utility>

/// The arena's own environments: targets that change, and meters whose noise is not Gaussian.
namespace arena {

namespace bp = bandit_pca;
using bp::Index;

/// One round's loss: zero − a·|a*w|² − b·|b*w|².
struct Levels {
  double a = 1;
  double b = 0;
  double zero = 0;
};

/// Turns a loss into a reading with that mean.
using Meter = std::function<double(double loss, bp::Random&)>;

inline Meter gaussian(double deviation) {
  return [=](double loss, bp::Random& random) { return loss + deviation * random.normal(); };
}

/// Student's t with three degrees of freedom: a variance, but no fourth moment.
inline Meter heavy_tailed(double deviation) {
  return [=](double loss, bp::Random& random) {
    double square = 0;
    for (int k = 0; k < 3; ++k) square += std::pow(random.normal(), 2);
    return loss + deviation * random.normal() / std::sqrt(square);
  };
}

/// The share of `shots` tries that succeed, each with probability −loss.
inline Meter shot_noise(int shots) {
  return [=](double loss, bp::Random& random) {
    double hits = 0;
    for (int k = 0; k < shots; ++k) hits += random.uniform() < -loss ? 1 : 0;
    return -hits / shots;
  };
}

/// Two random orthogonal targets a and b, whose strengths follow a schedule.
template <bp::AnyScalar Scalar = double>
class Targets {
 public:
  using Action = bp::Vector<Scalar>;
  using Schedule = std::function<Levels(std::int64_t round)>;

  Targets(
      Index dimension, bp::Seed seed, Meter meter,
      Schedule schedule = [](std::int64_t) { return Levels{}; })
      : random_(bp::detail::environment_random(seed)),
        a_(random_.unit_vector<Scalar>(dimension)),
        b_(random_.unit_vector<Scalar>(dimension)),
        meter_(std::move(meter)),
        schedule_(std::move(schedule)) {
    b_ = (b_ - a_.dot(b_) * a_).normalized();
  }

  bp::Response<double> respond(const Action& w) {
    const Levels levels = schedule_(round_++);
    total_ = {total_.a + levels.a, total_.b + levels.b, total_.zero + levels.zero};
    double loss = levels.zero;
    if (levels.a != 0) loss -= levels.a * std::norm(a_.dot(w));
    if (levels.b != 0) loss -= levels.b * std::norm(b_.dot(w));
    return {meter_(loss, random_), loss};
  }

  [[nodiscard]] double best_loss() const { return total_.zero - std::max(total_.a, total_.b); }

  /// Moves a to a random axis. Only a schedule without b may follow.
  void aim_at_axis() { a_.setUnit(random_.index(a_.size())); }

  [[nodiscard]] const Action& a() const { return a_; }
  [[nodiscard]] const Action& b() const { return b_; }

 private:
  bp::Random random_;
  Action a_;
  Action b_;
  Meter meter_;
  Schedule schedule_;
  Levels total_{0, 0, 0};
  std::int64_t round_ = 0;
};

/// A unit channel h that takes a random step every d rounds, and forgets itself in about
/// `coherence` rounds. `best_loss` is that of playing h itself, so the regret is Σ 1 − |h*w|².
template <bp::AnyScalar Scalar>
class Drift {
 public:
  using Action = bp::Vector<Scalar>;

  Drift(Index dimension, double coherence, const bp::NoiseOptions& options)
      : noise_(options),
        channel_(noise_.random().unit_vector<Scalar>(dimension)),
        step_(dimension),
        kept_(std::exp(-static_cast<double>(dimension) / coherence)) {}

  bp::Response<double> respond(const Action& w) {
    if (++round_ % channel_.size() == 0) {
      noise_.random().fill_normal(step_);
      channel_ = kept_ * channel_ + std::sqrt((1 - kept_ * kept_) / channel_.size()) * step_;
      channel_.normalize();
    }
    return noise_.read(-std::norm(channel_.dot(w)));
  }

  [[nodiscard]] double best_loss() const { return -static_cast<double>(round_); }

 private:
  bp::Noise noise_;
  Action channel_;
  Action step_;
  double kept_;
  std::int64_t round_ = 0;
};

/// A stream of new samples y = normalise(Z·x + g/√d), with Z and g standard normal. w costs
/// −(y·w)².
class Spiked {
 public:
  using Action = bp::Vector<double>;

  Spiked(Index dimension, bp::Seed seed)
      : random_(bp::detail::environment_random(seed)),
        spike_(std::sqrt(dimension) * random_.unit_vector(dimension)),
        batch_(dimension, 64),
        used_(batch_.cols()),
        scatter_(bp::Matrix<double>::Zero(dimension, dimension)) {}

  bp::Response<double> respond(const Action& w) {
    if (used_ == batch_.cols()) draw_batch();
    const double loss = -std::norm(batch_.col(used_++).dot(w));
    return {loss, loss};
  }

  [[nodiscard]] double best_loss() const {
    const auto unused = batch_.rightCols(batch_.cols() - used_);
    const bp::Matrix<double> shown = scatter_ - unused * unused.transpose();
    return -Eigen::SelfAdjointEigenSolver<bp::Matrix<double>>(shown).eigenvalues().maxCoeff();
  }

 private:
  void draw_batch() {
    random_.fill_normal(batch_);
    for (auto sample : batch_.colwise()) {
      sample += random_.normal() * spike_;
      sample.normalize();
    }
    scatter_.noalias() += batch_ * batch_.transpose();
    used_ = 0;
  }

  bp::Random random_;
  Action spike_;
  bp::Matrix<double> batch_;
  Index used_;
  bp::Matrix<double> scatter_;
};

}  // namespace arena
