#pragma once

#include <bandit_pca/bandit/beamformer/beam_model.hpp>

namespace bandit_pca::detail {

/// A pattern, kept as the gains that choose it. They are turned so that the beam arrives at phase
/// 0.
class Answer {
 public:
  explicit Answer(Index dimension) : gains_(dimension) { gains_.setZero(); }

  template <std::invocable<Index> Gain>
  void set(Gain gain, Complex direct = 0) {
    for (Index k = 0; k < dimension(); ++k) gains_[k] = std::complex<float>(gain(k));
    direct_ = direct;
  }

  /// The model's pattern at its present common phase.
  void set(const BeamModel& model) {
    set([&](Index k) { return model.aim(k); }, times(model.frame, model.direct));
  }

  [[nodiscard]] Complex gain(Index k) const { return Complex(gains_[k]); }
  [[nodiscard]] Index dimension() const { return gains_.size(); }

  /// The share of this answer's power that the model's pattern would have, were these gains true.
  [[nodiscard]] double share_of(const Hardware& hardware, const BeamModel& model) const {
    Complex own = direct_;
    Complex other = direct_;
    for (Index k = 0; k < dimension(); ++k) {
      own += times(gain(k), hardware.best_for(gain(k)).value);
      other += times(gain(k), hardware.best_for(model.aim(k)).value);
    }
    const Complex unseen = direct_ == 0.0 ? unseen_path * own : 0;
    return squared(other + unseen) / (squared(own + unseen) + 1e-100);
  }

  void fields(Archive& archive) { archive(gains_, direct_); }

 private:
  /// Of the beam's amplitude: a direct path that may be there unseen. It makes patterns differ that
  /// would be equally good without one. More holds more duels.
  static constexpr double unseen_path = 0.25;

  Vector<std::complex<float>> gains_;
  Complex direct_;
};

}  // namespace bandit_pca::detail
