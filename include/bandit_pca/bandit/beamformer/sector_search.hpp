#pragma once

#include <bandit_pca/beam/aperture.hpp>

namespace bandit_pca::detail {

/// Looks for the direction from which most of the light comes, by lighting one sector at a time.
///
/// If it all came as wave j, a reading would be b + a·pⱼ plus noise, where pⱼ is the probe's power
/// in that wave. With the offset b, the scale a and the noise all integrated out, each wave's
/// likelihood follows from the sums of a weighted regression.
class SectorSearch {
 public:
  /// The likeliest wave, and its regression.
  struct Finding {
    Index wave = 0;
    double offset = 0;
    double scale = 0;
    double deviation = 0;
    /// Of the scale, in its standard errors.
    double significance = 0;

    void fields(Archive& archive) { archive(wave, offset, scale, deviation, significance); }
  };

  explicit SectorSearch(const Aperture& aperture)
      : sums_(aperture.waves(), 7), posterior_(aperture.waves()) {
    sums_.setZero();
    for (Index j = 0; j < aperture.waves(); ++j)
      posterior_[j] = std::exp(-aperture.separation(aperture.tilt(j), {0, 0}) /
                               (2 * ahead_width * ahead_width));
    posterior_ =
        ahead * posterior_ / posterior_.sum() + (1 - ahead) / static_cast<double>(aperture.waves());
    sums_.col(prior) = posterior_.log();
  }

  [[nodiscard]] const Finding& finding() const { return finding_; }

  /// Takes in a power, at any scale and offset, for a pattern with this spectrum.
  void add(const Aperture::Field& spectrum, double power) {
    const Eigen::ArrayXd lit = spectrum.cwiseAbs2().cast<double>();
    const Eigen::ArrayXd weight = 1 / (1 + lit / misfit_power);
    sums_.col(prior) += weight.log() / 2;
    sums_.col(w) += weight;
    sums_.col(p) += weight * lit;
    sums_.col(y) += weight * power;
    sums_.col(pp) += weight * lit.square();
    sums_.col(py) += weight * lit * power;
    sums_.col(yy) += weight * power * power;
    ++count_;
  }

  void refit() {
    if (count_ < 2) return;
    const auto centred = [&](int both, int first, int second) -> Eigen::ArrayXd {
      return sums_.col(both) - sums_.col(first) * sums_.col(second) / sums_.col(w);
    };
    const Eigen::ArrayXd lever = centred(pp, p, p).cwiseMax(0) + scale_precision;
    const Eigen::ArrayXd slope = centred(py, p, y) / lever;
    const Eigen::ArrayXd total = centred(yy, y, y).cwiseMax(1e-290);
    // Light cannot be negative, so a falling line explains nothing.
    const Eigen::ArrayXd rest =
        (total - slope.cwiseMax(0).square() * lever).cwiseMax(least_rest * total);
    posterior_ =
        sums_.col(prior) - (sums_.col(w) * lever).log() / 2 - (count_ - 1) / 2 * rest.log();
    Index best = 0;
    posterior_ = (posterior_ - posterior_.maxCoeff(&best)).cwiseMax(-100).exp();
    posterior_ /= posterior_.sum();
    const double deviation = std::sqrt(rest[best] / (count_ - 1));
    finding_ = {best, (sums_(best, y) - slope[best] * sums_(best, p)) / sums_(best, w), slope[best],
                deviation, slope[best] * std::sqrt(lever[best]) / deviation};
  }

  /// Whether the light is clearly there, and in one place. Two settings cannot tell a direction
  /// from its mirror image.
  [[nodiscard]] bool found(const Aperture& aperture, const Hardware& hardware) const {
    if (finding_.significance < significance) return false;
    const Aperture::Axes tilt = aperture.tilt(finding_.wave);
    const Aperture::Axes mirror = hardware.corners() == 2 ? Aperture::Axes(-tilt) : tilt;
    double near = 0;
    for (Index j = 0; j < aperture.waves(); ++j) {
      if (posterior_[j] < 1e-8) continue;
      const Aperture::Axes other = aperture.tilt(j);
      if ((std::min)(aperture.separation(other, tilt), aperture.separation(other, mirror)) <
          place_radius * place_radius)
        near += posterior_[j];
    }
    return near > confidence;
  }

  /// Of a few chirps about likely waves, the one whose reading is least certain.
  [[nodiscard]] Aperture::Field probe(const Aperture& aperture, const Hardware& hardware,
                                      Random& random) const {
    const std::vector<Index> likely = sample(random);
    const double dim =
        1 + (finding_.scale > 0
                 ? (std::min)(dim_deviations * finding_.deviation / finding_.scale, 1e3)
                 : 1);
    Aperture::Field best;
    double most = -1;
    for (int k = 0; k < candidates; ++k) {
      Aperture::Field pattern = chirp(aperture, hardware, likely[random.index(samples)], random);
      const Aperture::Field spectrum = aperture.spectrum(pattern);
      const Eigen::ArrayXf levels = (spectrum(likely).array().abs2() + dim).log();
      const double variance = (levels - levels.mean()).square().mean();
      if (variance <= most) continue;
      most = variance;
      best = std::move(pattern);
    }
    return best;
  }

  void fields(Archive& archive) {
    archive(sums_, posterior_, finding_, count_);
    archive.require(finding_.wave >= 0 && finding_.wave < posterior_.size());
  }

 private:
  /// The prior's share that is about straight ahead, and its width in beams.
  static constexpr double ahead = 0.25;
  static constexpr double ahead_width = 1.5;
  /// A reading's variance doubles at this power in the wave. Lower suits many paths, and higher
  /// one.
  static constexpr double misfit_power = 15;
  /// Of the prior of a, in units of the noise. Lower suits a quiet rig, and higher a noisy one.
  static constexpr double scale_precision = 0.1;
  /// The share of the readings' variance that no single wave explains, as it lies off the lattice.
  static constexpr double least_rest = 0.003;
  /// The search ends once a is so many standard errors, and this share of the posterior lies within
  /// so many beams. Sooner leaves more to the fit, and more often starts it in the dark.
  static constexpr double significance = 4.5;
  static constexpr double confidence = 0.93;
  static constexpr double place_radius = 1.6;
  /// Light under so many deviations counts as none in choosing a probe.
  static constexpr double dim_deviations = 5;
  /// The chirps that are compared, and the draws from the posterior by which. More take more time.
  static constexpr int candidates = 8;
  static constexpr Index samples = 256;
  /// How far a sector's two widths differ, in their exponent, and its centre strays, in widths.
  static constexpr double elongation = 0.2;
  static constexpr double jitter = 0.3;

  /// The columns of `sums_`: the log of the prior and the weights, and weighted sums.
  enum : std::uint8_t { prior, w, p, y, pp, py, yy };

  [[nodiscard]] std::vector<Index> sample(Random& random) const {
    std::vector<Index> waves(samples, finding_.wave);
    double due = random.uniform();
    for (Index j = 0, drawn = 0; j < posterior_.size(); ++j) {
      for (due += samples * posterior_[j]; due >= 1 && drawn < samples; --due) waves[drawn++] = j;
    }
    return waves;
  }

  /// A tilt that changes evenly across the aperture lights a sector.
  static Aperture::Field chirp(const Aperture& aperture, const Hardware& hardware, Index wave,
                               Random& random) {
    const Aperture::Axes sides = aperture.sides();
    const double breadth = random.uniform();
    Aperture::Axes tilt = aperture.tilt(wave);
    Aperture::Axes sweep;
    for (int axis = 0; axis < 2; ++axis) {
      const double width = std::pow(
          sides[axis], -std::clamp(breadth + elongation * (random.uniform() - 0.5), 0.0, 1.0));
      tilt[axis] += jitter * width * (random.uniform() - 0.5);
      sweep[axis] = random.phase<double>().sign() * (width - 1 / sides[axis]) / (2 * sides[axis]);
    }
    const double phase = random.uniform();
    const auto along = [&](int axis, double start) {
      Vector<Complex> values(static_cast<Index>(sides[axis]));
      for (Index k = 0; k < values.size(); ++k) {
        const double x = static_cast<double>(k) - (sides[axis] - 1) / 2;
        values[k] = std::polar(1.0, -Aperture::turn * (start + x * (tilt[axis] + sweep[axis] * x)));
      }
      return values;
    };
    const Matrix<Complex> gains = along(1, 0) * along(0, phase).transpose();
    return matched_pattern(hardware, aperture.elements(), [&](Index k) { return gains(k); });
  }

  Eigen::Array<double, Eigen::Dynamic, 7, Eigen::ColMajor> sums_;
  Eigen::ArrayXd posterior_;
  Finding finding_;
  double count_ = 0;
};

}  // namespace bandit_pca::detail
