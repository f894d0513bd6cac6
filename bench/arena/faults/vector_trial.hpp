#pragma once

#include <arena/faults/lottery.hpp>
#include <bandit_pca/simulation/poisson.hpp>
#include <sstream>

namespace arena::faults {

/// A complex target of power 1, and in one rig of three a weaker one beside it. One rig of three
/// counts photons, and the others add Gaussian noise.
class VectorRig {
 public:
  using Action = bp::Vector<std::complex<double>>;

  explicit VectorRig(int seed)
      : random_(seed, 1),
        target_(random_.unit_vector<std::complex<double>>(std::lround(between(6, 48)))),
        rival_(random_.unit_vector<std::complex<double>>(dimension())),
        deviation_(between(0.01, 0.3)),
        rival_power_(random_.index(3) == 0 ? between(0.1, 0.5) : 0),
        counts_(random_.index(3) == 0 ? 1 / (deviation_ * deviation_) : 0),
        read_noise_(counts_ > 0 ? between(0.01, 1) / counts_ : deviation_) {
    rival_ = (rival_ - target_.dot(rival_) * target_).normalized();
  }

  double read(const Action& w) {
    double power = std::norm(target_.dot(w));
    if (rival_power_ > 0) power += rival_power_ * std::norm(rival_.dot(w));
    if (counts_ > 0) power = bp::detail::poisson(counts_ * power, random_) / counts_;
    return power + read_noise_ * random_.normal();
  }

  [[nodiscard]] double error_of(const Action& w) const { return 1 - std::norm(target_.dot(w)); }
  [[nodiscard]] Index dimension() const { return target_.size(); }

  /// For a run of `a`·d + `b`·(dσ)² rounds.
  [[nodiscard]] Scale scale_of(double a, double b) const {
    const auto d = static_cast<double>(dimension());
    return {std::round(a * d + b * std::pow(d * deviation_, 2)), 1, deviation_, read_noise_};
  }

  [[nodiscard]] std::string description() const {
    std::ostringstream text;
    text << "d = " << dimension() << ", deviation " << deviation_ << ", rival " << rival_power_
         << ", counts " << counts_;
    return text.str();
  }

 private:
  double between(double low, double high) { return log_uniform(random_, low, high); }

  bp::Random random_;
  Action target_;
  Action rival_;
  double deviation_;
  double rival_power_;
  double counts_;
  double read_noise_;
};

template <bp::Learner Learner>
struct VectorTrial : VectorRig {
  [[nodiscard]] double error() const { return error_of(learner.best()); }

  Learner learner;
  Scale scale;
};

}  // namespace arena::faults
