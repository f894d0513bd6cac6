#pragma once

#include <Eigen/Cholesky>
#include <bandit_pca/bandit/beamformer/pattern_spectra.hpp>
#include <bandit_pca/bandit/beamformer/wave_prior.hpp>
#include <bandit_pca/kernels/panel_product.hpp>
#include <span>

namespace bandit_pca::detail {

/// A pattern's readings, as `WaveFit` takes them.
struct WaveReading {
  /// Of the pattern, among all that were played.
  Index number = 0;
  /// Their mean, and how many they are.
  double power = 0;
  double count = 0;
  /// The variance that the last fit left in the pattern's field, and the factor on the variance of
  /// a reading that it could not explain.
  double blur = 0;
  double doubt = 1;

  void fields(Archive& archive) {
    archive(number, power, count, blur, doubt);
    archive.require(count >= 0 && blur >= 0 && doubt >= 1);
  }
};

/// Fits the plane waves' amplitudes c, a direct path and an offset to all the readings at once.
///
/// Each step linearises the readings about the mean, and solves for the strongest waves in the
/// space of the readings. The other waves are only tested against the residuals. With V the
/// variance left in a pattern's field, its reading's mean gains V and its variance V². The first
/// wave has amplitude 1.
class WaveFit {
 public:
  using Field = Aperture::Field;
  using Patterns = Matrix<std::complex<float>>;

  WaveFit() = default;

  /// `variance` is that of a dark reading.
  WaveFit(const Aperture& aperture, Index wave, double variance)
      : prior_(aperture, wave),
        mean_(Field::Unit(aperture.waves(), wave)),
        noise_{first_doubt * variance, variance / 4, first_flicker} {}

  [[nodiscard]] const Field& amplitudes() const { return mean_; }
  [[nodiscard]] double offset() const { return offset_; }
  /// The direct path, and whether it stands clear of its error.
  [[nodiscard]] Complex direct() const { return direct_; }
  [[nodiscard]] bool has_direct() const { return has_direct_; }
  /// The variance of a reading: its noise, and the part of the gains that no few waves hold.
  [[nodiscard]] double noise(double power) const {
    return noise_[0] + power * (noise_[1] + power * noise_[2]);
  }

  /// Takes one step, and gives so many draws of the error of the amplitudes, a column each.
  Patterns step(const Aperture& aperture, const Patterns& patterns, std::span<WaveReading> readings,
                Index draws, Random& random) {
    const auto more = static_cast<Index>(waves_a_reading * static_cast<double>(readings.size()));
    System system{readings, prior_.strongest((std::min)(first_waves + more, most_waves))};
    linearise(aperture, patterns, system);
    solve(system);
    const Matrix<Complex> errors = draw_errors(system, (std::max)(draws, least_draws), random);
    refit_noise(system, errors);
    refit_prior(aperture, patterns, system);

    Patterns all(aperture.waves(), draws);
    const Eigen::ArrayXf sizes = (curiosity * prior_.variances()).sqrt().cast<float>();
    for (Index k = 0; k < draws; ++k) {
      for (Index j = 0; j < aperture.waves(); ++j)
        all(j, k) = sizes[j] * random.phase<Complex>().value<std::complex<float>>();
      for (Index j = 0; j < system.waves(); ++j)
        all(system.active[j], k) = std::complex<float>(errors(j, k));
    }
    return all;
  }

  void fields(Archive& archive) {
    archive(prior_, mean_, direct_, direct_variance_, has_direct_, offset_, noise_);
    archive.require(direct_variance_ > 0 && noise_[0] >= 0 && noise_[1] >= 0 && noise_[2] >= 0);
  }

 private:
  /// How many waves are solved for. More follow a wider spectrum, at a cost in time.
  static constexpr Index first_waves = 32;
  static constexpr double waves_a_reading = 1.6;
  static constexpr Index most_waves = 320;
  /// The draws also give each V.
  static constexpr Index least_draws = 12;
  /// The share of their variance with which the other waves are drawn. More finds a new path
  /// sooner, and refines the known ones later.
  static constexpr double curiosity = 0.2;
  /// The shares that count of V in a reading's mean, of V² in its variance, and of the other waves'
  /// variance there. The prior is too wide on purpose, so that in full they would hide the signal.
  static constexpr double blur_mean = 0.8;
  static constexpr double blur_variance = 0.6;
  static constexpr double rest_variance = 0.12;
  /// V adds at most this share of a reading's power, or it could stand in for the mean altogether.
  static constexpr double most_blur = 0.3;
  /// The share of the fields by which a step may move them. More is faster, and may diverge.
  static constexpr double trust = 0.35;
  /// The search chose its best fit, so its noise is too low and its offset unsure, by these
  /// factors.
  static constexpr double first_doubt = 4;
  static constexpr double offset_doubt = 10;
  /// Of the variances that the fit leaves in the waves, the share that draws their neighbours in.
  static constexpr double latent_energy = 0.7;
  /// In variances. A reading further off counts as if it were just so far.
  static constexpr double outlying = 9;
  /// Relative variances of a reading: the first guess, and the least that rounding allows.
  static constexpr double first_flicker = 1e-4;
  static constexpr double rounding = 1e-6;
  /// The least prior variance of the direct path, from which it can still grow.
  static constexpr double least_direct = 0.05;

  /// The unknowns are the real parts of the active waves and the direct path, their imaginary
  /// parts, and the offset. Each is in units of its prior deviation, and each reading of its own.
  struct System {
    std::span<WaveReading> readings;
    std::vector<Index> active;
    /// For each amplitude: its mean, the prior deviation of each part, and its field in each
    /// pattern.
    Vector<Complex> mean{};
    Eigen::ArrayXd roots{};
    Matrix<Complex> spectra{};
    double offset_root = 0;
    /// For each reading: its believed field, and its deviation.
    Vector<Complex> fields{};
    Eigen::ArrayXd deviations{};
    /// J, a column for each reading and one that pins the common phase, and what they should give.
    /// With LLᵀ = I + JᵀJ, `solve` turns them into J·L⁻ᵀ and the residuals.
    Matrix<double> slopes{};
    Vector<double> targets{};
    /// L⁻¹, and the diagonal of (LLᵀ)⁻¹.
    Matrix<double> whitener{};
    Eigen::ArrayXd freedom{};

    [[nodiscard]] Index waves() const { return std::ssize(active); }
    [[nodiscard]] Index size() const { return waves() + 1; }
    [[nodiscard]] Index count() const { return std::ssize(readings); }

    /// The amplitudes of some values of the unknowns.
    [[nodiscard]] Matrix<Complex> amplitudes(const Matrix<double>& unknowns) const {
      Matrix<Complex> values(size(), unknowns.cols());
      for (Index k = 0; k < unknowns.cols(); ++k) {
        for (Index j = 0; j < size(); ++j)
          values(j, k) = roots[j] * Complex(unknowns(j, k), unknowns(size() + j, k));
      }
      return values;
    }

    /// Makes column i the slopes of Re(`row`·c).
    void set_slopes(Index i, const Vector<Complex>& row) {
      slopes.col(i).head(size()) = roots * row.real().array();
      slopes.col(i).segment(size(), size()) = -roots * row.imag().array();
    }
  };

  void linearise(const Aperture& aperture, const Patterns& patterns, System& system) {
    const Index waves = system.waves();
    system.mean.setConstant(system.size(), direct_);
    system.roots.setConstant(system.size(), std::sqrt(direct_variance_ / 2));
    double rest = prior_.variances().sum();
    for (Index j = 0; j < waves; ++j) {
      system.mean[j] = Complex(mean_[system.active[j]]);
      system.roots[j] = std::sqrt(prior_.variances()[system.active[j]] / 2);
      rest = (std::max)(0.0, rest - prior_.variances()[system.active[j]]);
    }
    system.offset_root = offset_doubt * std::sqrt(1 + noise_[0]);
    system.spectra.setOnes(system.size(), system.count());
    system.fields.resize(system.count());
    system.deviations.resize(system.count());
    system.slopes.setZero(2 * system.size() + 1, system.count() + 1);
    system.targets.setZero(system.count() + 1);
    for (Index i = 0; i < system.count(); ++i) {
      const WaveReading& reading = system.readings[i];
      const Field& spectrum = spectra_.of(aperture, patterns, reading.number);
      for (Index j = 0; j < waves; ++j) system.spectra(j, i) = Complex(spectrum[system.active[j]]);
      const Complex field = system.fields[i] =
          system.spectra.col(i).cwiseProduct(system.mean).sum();
      const double power = squared(field);
      const double variance = noise(power + reading.blur) / reading.count +
                              blur_variance * reading.blur * reading.blur +
                              rest_variance * power * rest + rounding * (1 + power * power);
      const double deviation = system.deviations[i] = std::sqrt(reading.doubt * variance);
      system.set_slopes(i, 2 / deviation * std::conj(field) * system.spectra.col(i));
      system.slopes(2 * system.size(), i) = system.offset_root / deviation;
      system.targets[i] =
          (reading.power + power - (std::min)(blur_mean * reading.blur, most_blur * power + 1)) /
          deviation;
    }
    // No reading tells the common phase, so it is pinned to a hundredth of a radian.
    Vector<Complex> pin = system.mean.conjugate();
    pin[waves] = 0;
    system.set_slopes(system.count(), Complex(0, 100 / (pin.squaredNorm() + 1e-9)) * pin);
  }

  void solve(System& system) {
    system.whitener.setIdentity(system.count() + 1, system.count() + 1);
    Matrix<double> gram = system.whitener;
    PanelProduct<double> panels;
    panels.add_gram(system.slopes, gram);
    const Eigen::LLT<Eigen::Ref<Matrix<double>>> factor(gram);
    factor.matrixL().solveInPlace(system.whitener);
    panels.multiply(system.slopes, Matrix<double>(system.whitener.transpose()), system.slopes);
    const Vector<double> white = system.whitener * system.targets;
    const Matrix<double> unknowns = system.slopes * white;
    system.targets = system.whitener.transpose() * white;
    system.freedom = system.whitener.colwise().squaredNorm();
    // A linearisation holds only near the fields that it was made at.
    const Vector<Complex> change = system.amplitudes(unknowns) - system.mean;
    const double reach = trust * system.fields.norm();
    system.mean +=
        reach / (std::max)(reach + 1e-100, (system.spectra.transpose() * change).norm()) * change;
    mean_.setZero();
    for (Index j = 0; j < system.waves(); ++j)
      mean_[system.active[j]] = std::complex<float>(system.mean[j]);
    direct_ = system.mean[system.waves()];
    offset_ = system.offset_root * unknowns(2 * system.size(), 0);
  }

  /// Draws from the prior, less the fit to the readings that they would give.
  static Matrix<Complex> draw_errors(const System& system, Index draws, Random& random) {
    const Matrix<double> prior = random.normal_matrix(system.slopes.rows(), draws);
    const Matrix<double> noise = random.normal_matrix(system.count() + 1, draws);
    const Matrix<double> read = product<double>(prior.transpose(), system.slopes).transpose() +
                                product<double>(system.whitener, noise);
    return system.amplitudes(prior - product<double>(system.slopes, read));
  }

  /// A multiplicative step up the likelihood. Each reading is judged by how the others predict it.
  void refit_noise(const System& system, const Matrix<Complex>& errors) {
    const Matrix<Complex> blurs = product<Complex>(errors.transpose(), system.spectra);
    std::array<double, 3> found{};
    std::array<double, 3> expected{};
    for (Index i = 0; i < system.count(); ++i) {
      WaveReading& reading = system.readings[i];
      const double square = system.targets[i] * system.targets[i];
      double share = reading.doubt / (reading.count * system.deviations[i] * system.deviations[i]);
      for (int k = 0; k < 3; ++k, share *= squared(system.fields[i]) + reading.blur) {
        found[k] += share * noise_[k] * square;
        expected[k] += share * noise_[k] * system.freedom[i];
      }
      reading.blur = blurs.col(i).squaredNorm() / static_cast<double>(errors.cols());
      reading.doubt = (std::max)(1.0, reading.doubt * square / (outlying * system.freedom[i]));
    }
    // A term that no reading rests on stays as it is.
    for (int k = 0; k < 3; ++k)
      noise_[k] *= std::clamp((3 * found[k] + 1) / (3 * expected[k] + 1), 1 / 3.0, 3.0);
  }

  void refit_prior(const Aperture& aperture, const Patterns& patterns, const System& system) {
    // Every wave that was left out has about the same precision, and its own pull on the residuals.
    Field pull = Field::Zero(aperture.elements());
    double precision = 1e-30;
    for (Index i = 0; i < system.count(); ++i) {
      const auto pattern = patterns.col(system.readings[i].number);
      const Complex slope = std::conj(system.fields[i]) / system.deviations[i];
      pull += std::complex<float>(slope * system.targets[i]) * pattern;
      precision += system.freedom[i] * squared(slope) * pattern.squaredNorm() /
                   static_cast<double>(aperture.elements());
    }
    WavePrior::Evidence evidence{
        aperture.spectrum(pull).cwiseAbs2().cast<double>() / (precision * precision),
        Eigen::ArrayXd::Constant(aperture.waves(), 1 / precision), prior_.variances()};

    // The share of its prior variance that the readings have taken from an amplitude.
    const Eigen::ArrayXd taken = system.slopes.rowwise().squaredNorm();
    const auto known = [&](Index j) {
      return std::clamp((taken[j] + taken[system.size() + j]) / 2, 1e-9, 1 - 1e-9);
    };
    for (Index j = 0; j < system.waves(); ++j) {
      const Index wave = system.active[j];
      const double left = prior_.variances()[wave] * (1 - known(j));
      evidence.square[wave] = squared(system.mean[j] / known(j));
      evidence.variance[wave] = left / known(j);
      evidence.energy[wave] = squared(system.mean[j]) + latent_energy * left;
    }
    prior_.refit(aperture, evidence, aperture.gains(mean_).squaredNorm() + 1e-12);

    const double share = known(system.waves());
    has_direct_ = squared(direct_) > outlying * direct_variance_ * (1 - share);
    direct_variance_ =
        std::clamp(std::sqrt(direct_variance_ * squared(direct_) / share), least_direct, 1e6);
  }

  PatternSpectra spectra_;
  WavePrior prior_;
  Field mean_;
  Complex direct_;
  double direct_variance_ = 1;
  bool has_direct_ = false;
  double offset_ = 0;
  /// The terms of `noise`.
  std::array<double, 3> noise_{};
};

}  // namespace bandit_pca::detail
