#pragma once

#include <algorithm>
#include <bandit_pca/core/random.hpp>
#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

namespace bandit_pca {

/// What one element can apply to its part of the field. Empty means any phase, at modulus 1.
using Settings = std::vector<std::complex<double>>;

/// The most settings in a table: those of a 16-bit driver.
inline constexpr Index max_settings = 65'536;
/// The most elements of a beamformer.
inline constexpr Index max_elements = Index{1} << 24;

/// The phases 2πk/`count`, at modulus 1. Those on an axis are exact.
inline Settings phase_levels(Index count) {
  Settings levels(detail::require_count("the number of phase levels", count, 2, max_settings));
  for (Index k = 0; k < count; ++k) {
    const auto level = std::polar(1.0, 2 * std::numbers::pi * k / count);
    const bool on_axis = 4 * k % count == 0;
    levels[k] = {on_axis ? static_cast<int>(std::lround(level.real())) : level.real(),
                 on_axis ? static_cast<int>(std::lround(level.imag())) : level.imag()};
  }
  return levels;
}

/// Off and on, in that order, as a micromirror has.
inline Settings on_off() { return {0.0, 1.0}; }

namespace detail {

using Complex = std::complex<double>;

/// a·b, without the recovery from infinities that makes `operator*` a library call.
template <RealScalar Real>
std::complex<Real> times(std::complex<Real> a, std::complex<Real> b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// a and b as vectors in the plane: their inner product, and the area that they span.
inline double inner(Complex a, Complex b) { return a.real() * b.real() + a.imag() * b.imag(); }
inline double cross(Complex a, Complex b) { return a.real() * b.imag() - a.imag() * b.real(); }
inline double squared(Complex z) { return inner(z, z); }
inline double modulus(Complex z) { return std::sqrt(squared(z)); }

/// z at modulus 1, or 1 if z is 0.
inline Complex phasor(Complex z) {
  const double square = squared(z);
  return square > 1e-290 ? z * (1 / std::sqrt(square)) : 1;
}

/// A stand-in for the argument of z that is in the same order, and in [0, 4].
inline double bearing(Complex z) {
  const double cosine = z.real() / (std::abs(z.real()) + std::abs(z.imag()) + 1e-300);
  if (!is_finite(cosine)) return 0;
  return z.imag() < 0 ? 3 + cosine : 1 - cosine;
}

inline Index require_elements(Index dimension) {
  return require_count("dimension", dimension, 1, max_elements);
}

/// The geometry of a table of settings. The power is convex in each element's setting, so only the
/// corners of the table's convex hull are ever worth playing. They are numbered anticlockwise.
class Hardware {
 public:
  /// A setting, scaled so that the largest has modulus 1. With any phase, `corner` is 0.
  struct Setting {
    Complex value;
    int corner = 0;
  };

  /// From one corner to the next.
  struct Edge {
    Complex direction;
    double length = 0;
  };

  explicit Hardware(Settings settings = {}) : settings_(std::move(settings)) {
    build<std::invalid_argument>();
  }

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] bool any_phase() const { return settings_.empty(); }
  [[nodiscard]] int corners() const { return static_cast<int>(corners_.size()); }
  /// The largest modulus in the table.
  [[nodiscard]] double scale() const { return scale_; }
  /// The mean of the corners.
  [[nodiscard]] Complex centre() const { return centre_; }
  /// Their variance.
  [[nodiscard]] double contrast() const {
    double sum = 0;
    for (const Corner& corner : corners_) sum += squared(corner.value - centre_);
    return any_phase() ? 1 : (std::max)(sum / corners(), 1e-12);
  }

  /// Corner number `corner`, which may be one turn out of range.
  [[nodiscard]] Setting corner(int corner) const {
    corner += corner < 0 ? corners() : corner >= corners() ? -corners() : 0;
    return {corners_[corner].value, corner};
  }

  /// The setting s with the largest Re(s·gain).
  [[nodiscard]] Setting best_for(Complex gain) const {
    if (any_phase()) return {phasor(std::conj(gain))};
    const double wanted = bearing(std::conj(gain));
    int k = first_corner_[static_cast<std::size_t>(wanted * sectors_a_bearing_)];
    while (k < corners() && corners_[k].until < wanted) ++k;
    return corner(k);
  }

  /// That largest Re(s·gain).
  [[nodiscard]] double reach(Complex gain) const {
    if (any_phase()) return modulus(gain);
    if (corners() > few_corners) return times(best_for(gain).value, gain).real();
    double most = times(corners_[0].value, gain).real();
    for (const Corner& corner : corners_) most = (std::max)(most, times(corner.value, gain).real());
    return most;
  }

  /// The setting of this value, after it was rounded to single precision.
  [[nodiscard]] Setting nearest(Complex value) const {
    return any_phase() ? Setting{phasor(value)} : corner(corner_at(value).value_or(0));
  }

  /// Uniform over the corners, or over the phases.
  [[nodiscard]] Setting any(Random& random) const {
    if (!any_phase()) return corner(static_cast<int>(random.index(corners())));
    while (true) {
      const Complex point{2 * random.uniform() - 1, 2 * random.uniform() - 1};
      if (squared(point) < 1) return {phasor(point)};
    }
  }

  /// The mean of a gain whose element, at this setting, is part of a pattern that happens to be
  /// bright. An element that is off has no part in that, and is nudged just enough to stay off.
  [[nodiscard]] Complex bright_gain(Setting setting) const {
    return std::conj(setting.value - centre_ / 20.0);
  }

  /// The same for a pattern that was chosen to be bright, whose elements are off for a reason. An
  /// entry that is a corner stays that corner, even if another has more of the entry's own phase.
  [[nodiscard]] Complex guessed_gain(Complex entry) const {
    constexpr double off = 0.8;
    const Complex dark = squared(centre_) > 1e-12 ? -off * phasor(std::conj(centre_)) : 0;
    const Complex gain = squared(entry) > 1e-290 ? phasor(std::conj(entry)) : dark;
    const std::optional<int> k = corner_at(entry);
    return k && *k != best_for(gain).corner ? off * std::conj(outward(*k)) : gain;
  }

  /// Its place in the user's table.
  [[nodiscard]] int index(Setting setting) const {
    return any_phase() ? 0 : corners_[setting.corner].index;
  }

  /// As the user's table has it.
  template <ComplexScalar Scalar>
  [[nodiscard]] Scalar applied(Setting setting) const {
    return Scalar(any_phase() ? setting.value : settings_[index(setting)]);
  }

  /// The one after corner k.
  [[nodiscard]] const Edge& edge(int k) const { return corners_[k].edge; }

  /// The outward normal of the edge after corner k. Its length is the edge's.
  [[nodiscard]] Complex normal(int k) const {
    return times(corner(k + 1).value - corner(k).value, Complex(0, -1));
  }

 private:
  /// Up to so many, trying each is quicker than looking one up.
  static constexpr int few_corners = 8;

  struct Corner {
    Complex value;
    int index = 0;
    /// It is the best in the directions up to this `bearing`, from the last corner's.
    double until = 0;
    Edge edge{};
  };

  /// The corner that this is, to three digits, if any. They lie in order of angle about the centre.
  [[nodiscard]] std::optional<int> corner_at(Complex point) const {
    if (any_phase()) return std::nullopt;
    const Complex turn = std::conj(corners_[0].value - centre_);
    const auto angle = [&](Complex z) { return bearing(times(turn, z - centre_)); };
    const auto passed = [&, wanted = angle(point)](const Corner& c) {
      return angle(c.value) < wanted;
    };
    const auto next = static_cast<int>(
        std::partition_point(corners_.begin() + 1, corners_.end(), passed) - corners_.begin());
    const auto miss = [&](int k) { return modulus(corner(k).value - point); };
    const int nearest = miss(next) < miss(next - 1) ? corner(next).corner : next - 1;
    return miss(nearest) < 1e-3 ? std::optional(nearest) : std::nullopt;
  }

  /// The middle of the directions in which corner k is the best. The edges' normals cancel at a
  /// sharp corner, and the edges at a blunt one, so both are summed.
  [[nodiscard]] Complex outward(int k) const {
    const Complex before = phasor(normal(k - 1));
    const Complex after = phasor(normal(k));
    return phasor(before + after + times(before - after, Complex(0, 1)));
  }

  template <class Error>
  void build() {
    if (any_phase()) return;
    if (std::ssize(settings_) > max_settings)
      fail<Error>("settings must number at most ", max_settings, ", but are ", settings_.size());
    scale_ = 0;
    for (const Complex setting : settings_) {
      if (!is_finite(setting)) fail<Error>("settings must be finite, but one is ", setting);
      scale_ = (std::max)(scale_, std::abs(setting));
    }
    if (scale_ < 1e-15 || scale_ > 1e15)
      fail<Error>("the largest modulus of the settings must be in [1e-15, 1e15], but is ", scale_);
    wrap();
    if (corners() < 2)
      fail<Error>("settings must hold two different values, but hold only ", settings_[0]);
    chart();
  }

  /// Andrew's monotone chain. Of equal settings it keeps the first.
  void wrap() {
    std::vector<Corner> points;
    points.reserve(settings_.size());
    for (int k = 0; k < std::ssize(settings_); ++k) points.push_back({settings_[k] / scale_, k});
    std::sort(points.begin(), points.end(), [](const Corner& a, const Corner& b) {
      return std::tuple(a.value.real(), a.value.imag(), a.index) <
             std::tuple(b.value.real(), b.value.imag(), b.index);
    });
    const auto same = [](const Corner& a, const Corner& b) { return a.value == b.value; };
    points.erase(std::unique(points.begin(), points.end(), same), points.end());
    for (int side = 0; side < 2; ++side, std::reverse(points.begin(), points.end())) {
      const int start = corners();
      for (const Corner& point : points) {
        while (corners() >= start + 2 && !turns_left(point.value)) corners_.pop_back();
        corners_.push_back(point);
      }
      corners_.pop_back();
    }
  }

  [[nodiscard]] bool turns_left(Complex next) const {
    const Complex last = corners_.back().value;
    return cross(last - corners_[corners_.size() - 2].value, next - last) > 0;
  }

  /// Tabulates the first corner that can be best in each of several sectors a corner.
  void chart() {
    for (int k = 0; k < corners(); ++k) {
      corners_[k].until = bearing(normal(k));
      const Complex step = corner(k + 1).value - corner(k).value;
      corners_[k].edge = {phasor(step), modulus(step)};
      centre_ += corners_[k].value / static_cast<double>(corners());
    }
    const auto before = [](const Corner& a, const Corner& b) { return a.until < b.until; };
    std::rotate(corners_.begin(), std::min_element(corners_.begin(), corners_.end(), before),
                corners_.end());
    sectors_a_bearing_ = 2 * corners();
    for (int sector = 0, k = 0; sector <= 8 * corners(); ++sector) {
      while (k < corners() && corners_[k].until < sector / sectors_a_bearing_) ++k;
      first_corner_.push_back(k);
    }
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(settings_);
    if (archive.loading()) build<std::runtime_error>();
  }

  Settings settings_;
  double scale_ = 1;
  Complex centre_;
  std::vector<Corner> corners_;
  std::vector<int> first_corner_;
  double sectors_a_bearing_ = 0;
};

}  // namespace detail
}  // namespace bandit_pca
