#pragma once

#include <bandit_pca/beam/aperture.hpp>
#include <bandit_pca/beam/phase_steps.hpp>
#include "rigs.hpp"

/// The standard methods for an aperture on a grid.
namespace arena::beams {

/// What they share: the hardware, the aperture, and the pattern of this round.
class GridMethod {
 public:
  using Scalar = Complex;
  using Action = bp::Vector<Complex>;
  using Feedback = double;

  GridMethod(bp::Grid grid, const bp::Settings& settings)
      : grid_(grid), hardware_(settings), aperture_(grid) {}

  [[nodiscard]] Index dimension() const { return aperture_.elements(); }
  [[nodiscard]] std::int64_t rounds() const { return rounds_; }

 protected:
  using Axes = bp::detail::Aperture::Axes;

  /// The gain of element k for a wave of this tilt.
  [[nodiscard]] Complex wave(const Axes& tilt, Index k) const {
    return std::polar(1.0, -turn * (tilt * aperture_.place(k)).sum());
  }

  [[nodiscard]] Action steered(const Axes& tilt) const {
    return bp::detail::best_pattern<Complex>(hardware_, dimension(),
                                             [&](Index k) { return wave(tilt, k); });
  }

  [[nodiscard]] Complex setting(Complex gain) const {
    return hardware_.applied<Complex>(hardware_.best_for(gain));
  }

  bp::Grid grid_;
  bp::detail::Hardware hardware_;
  bp::detail::Aperture aperture_;
  Action action_;
  std::int64_t rounds_ = 0;
};

/// Plays the d orthogonal beams in turn, again and again, and answers with the brightest.
class BeamSweep : public GridMethod {
 public:
  using GridMethod::GridMethod;

  const Action& predict() { return action_ = steered(tilt(rounds_ % dimension())); }

  void update(double loss) {
    const Index beam = rounds_ % dimension();
    const std::int64_t passes = 1 + rounds_++ / dimension();
    if (passes == 1) losses_.push_back(0);
    losses_[beam] += (loss - losses_[beam]) / passes;
  }

  [[nodiscard]] Action best() const {
    return steered(tilt(std::min_element(losses_.begin(), losses_.end()) - losses_.begin()));
  }

 private:
  [[nodiscard]] Axes tilt(Index beam) const {
    return Axes(beam / grid_.columns, beam % grid_.columns) / aperture_.sides();
  }

  std::vector<double> losses_;
};

/// Plays random patterns, and steers to the wave whose powers in them best match the readings.
class MatchedFilter : public GridMethod {
 public:
  MatchedFilter(bp::Grid grid, const bp::Settings& settings, int seed)
      : GridMethod(grid, settings),
        random_(seed),
        fine_({grid.rows > 1 ? 2 * grid.rows : 1, 2 * grid.columns}),
        sums_(Eigen::ArrayX3d::Zero(fine_.waves(), 3)) {
    draw();
  }

  const Action& predict() { return action_; }

  void update(double loss) {
    Eigen::MatrixXcf padded =
        Eigen::MatrixXcf::Zero(2 * grid_.columns, fine_.elements() / (2 * grid_.columns));
    padded.topLeftCorner(grid_.columns, grid_.rows) =
        action_.reshaped(grid_.columns, grid_.rows).cast<std::complex<float>>();
    const Eigen::ArrayXd lit = fine_.spectrum(padded.reshaped()).cwiseAbs2().cast<double>();
    sums_.col(0) += lit;
    sums_.col(1) += lit.square();
    sums_.col(2) -= lit * loss;
    total_ -= loss;
    ++rounds_;
    draw();
  }

  [[nodiscard]] Action best() const {
    const Eigen::ArrayXd mean = sums_.col(0) / std::max<double>(1, rounds_);
    const Eigen::ArrayXd spread = (sums_.col(1) - mean * sums_.col(0)).max(1e-9).sqrt();
    Index wave = 0;
    ((sums_.col(2) - mean * total_) / spread).maxCoeff(&wave);
    return steered(fine_.tilt(wave));
  }

 private:
  void draw() {
    action_.resize(dimension());
    for (Complex& entry : action_) entry = hardware_.applied<Complex>(hardware_.any(random_));
  }

  bp::Random random_;
  /// Twice as large, so that its waves lie four to a beam.
  bp::detail::Aperture fine_;
  /// For each wave, of its power, that squared, and that times the reading.
  Eigen::ArrayX3d sums_;
  double total_ = 0;
};

/// Dual reference on each half's plane waves within a `radius`, in beams, as OpenWFS has it for
/// smooth aberrations. The passes add up if `summed`.
class FourierDualReference : public GridMethod {
 public:
  FourierDualReference(bp::Grid grid, const bp::Settings& settings, int radius, bool summed)
      : GridMethod(grid, settings),
        summed_(summed),
        steps_(bp::detail::phase_steps(hardware_)),
        gains_(Action::Zero(dimension())),
        pass_(gains_) {
    const int down = grid.rows > 1 ? radius : 0;
    for (int i = -down; i <= down; ++i) {
      // Half the columns tell only every second wave apart.
      for (int j = -radius / 2 * 2; j <= radius; j += 2) {
        if (i * i + j * j <= radius * radius) modes_.emplace_back(Axes(i, j) / aperture_.sides());
      }
    }
  }

  const Action& predict() {
    action_.resize(dimension());
    for (Index k = 0; k < dimension(); ++k)
      action_[k] = setting(tested(k) ? std::conj(step().phase) * wave(mode(), k) : gains_[k]);
    return action_;
  }

  void update(double loss) {
    for (Index k = 0; k < dimension(); ++k) {
      if (tested(k)) pass_[k] -= loss * step().weight * wave(mode(), k);
    }
    for (Index k = 0; (rounds_ + 1) % pass_length() == 0 && k < dimension(); ++k) {
      if (tested(k)) gains_[k] = (summed_ ? gains_[k] : 0) + std::exchange(pass_[k], 0);
    }
    ++rounds_;
  }

  [[nodiscard]] Action best() const {
    return bp::detail::best_pattern<Complex>(hardware_, dimension(),
                                             [&](Index k) { return gains_[k]; });
  }

 private:
  [[nodiscard]] Index pass_length() const { return std::ssize(modes_) * std::ssize(steps_); }
  [[nodiscard]] const bp::detail::PhaseStep& step() const {
    return steps_[rounds_ % steps_.size()];
  }
  [[nodiscard]] const Axes& mode() const { return modes_[rounds_ / steps_.size() % modes_.size()]; }
  [[nodiscard]] bool tested(Index k) const {
    return (2 * (k % grid_.columns) < grid_.columns) == (rounds_ / pass_length() % 2 == 0);
  }

  bool summed_;
  std::vector<bp::detail::PhaseStep> steps_;
  std::vector<Axes> modes_;
  Action gains_;
  /// What the present pass has found so far.
  Action pass_;
};

}  // namespace arena::beams
