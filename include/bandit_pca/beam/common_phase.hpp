#pragma once

#include <bandit_pca/beam/hardware.hpp>
#include <concepts>

namespace bandit_pca::detail {

/// Finds the pattern w of settings with the largest |h + Σgₖwₖ|, in O(d log d). h is a direct path.
///
/// For a common phase u, let each element take `best_for(u·gₖ)`. The sums so reached are the
/// corners of a convex polygon, and the answer is the corner farthest from 0. With the gains sorted
/// by angle, each corner takes one search for each setting. The tangents at two corners bound all
/// corners between them, so bisection visits few.
class CommonPhase {
 public:
  /// A tolerance that takes at most some 500 corners, and loses under 0.001 dB.
  static constexpr double rough = 1e-4;

  /// With room for so many elements.
  explicit CommonPhase(Index dimension = 0) { sorted_.reserve(dimension + 1); }

  /// The best u, to within `tolerance` of the amplitude. It is `usual` unless another is better.
  template <std::invocable<Index> Gain>
  Complex find(const Hardware& hardware, Index dimension, Gain gain, Complex direct = 0,
               Complex usual = 1, double tolerance = rough) {
    if (hardware.any_phase()) return direct == 0.0 ? usual : phasor(std::conj(direct));
    sorted_.assign(1, {-1, 0});
    for (Index k = 0; k < dimension; ++k) {
      const Complex value(gain(k));
      sorted_.push_back({bearing(std::conj(value)), value});
    }
    std::sort(sorted_.begin(), sorted_.end());
    for (Index k = 1; k <= dimension; ++k) sorted_[k].sum += sorted_[k - 1].sum;

    Search search{.hardware = &hardware, .direct = direct, .margin = 1 + tolerance, .best = usual};
    const Tangent first = touch(search, usual);
    Tangent from = first;
    for (int quarter = 1; quarter <= 4; ++quarter) {
      const Tangent to = quarter == 4 ? first : touch(search, times(from.phase, Complex(0, 1)));
      bisect(search, from, to);
      from = to;
    }
    return search.best;
  }

 private:
  /// A gain's conjugate's bearing, and the sum of the gains up to it.
  struct Entry {
    double bearing = 0;
    Complex sum;

    bool operator<(const Entry& other) const { return bearing < other.bearing; }
  };

  /// The polygon's extent Re(u·Σgₖwₖ) at the common phase u.
  struct Tangent {
    Complex phase;
    double extent = 0;
  };

  struct Search {
    const Hardware* hardware = nullptr;
    Complex direct;
    double margin = 1;
    Complex best;
    double amplitude = -1;
  };

  Tangent touch(Search& search, Complex phase) const {
    const Hardware& hardware = *search.hardware;
    const auto boundary = [&](int k) { return bearing(times(hardware.normal(k), phase)); };
    // Summed by parts, over the edges. The setting whose directions span bearing 0 gets the total.
    Complex field = search.direct;
    double last = boundary(hardware.corners() - 1);
    for (int k = 0; k < hardware.corners(); ++k) {
      const double next = boundary(k);
      const Complex value = hardware.corner(k).value;
      const auto end = std::upper_bound(sorted_.begin(), sorted_.end(), Entry{next, 0});
      field += times(value - hardware.corner(k + 1).value, (end - 1)->sum);
      if (next < std::exchange(last, next) - 1) field += times(value, sorted_.back().sum);
    }
    if (const double amplitude = modulus(field); amplitude > search.margin * search.amplitude) {
      if (search.amplitude >= 0) search.best = phasor(std::conj(field));
      search.amplitude = amplitude;
    }
    return {phase, times(phase, field).real()};
  }

  void bisect(Search& search, const Tangent& from, const Tangent& to) const {
    const double sine = cross(from.phase, to.phase);
    const double apex = modulus(from.extent * to.phase - to.extent * from.phase);
    const bool promising = sine > 1e-6 && apex > sine * search.margin * search.amplitude;
    if (!promising) return;
    const Tangent middle = touch(search, phasor(from.phase + to.phase));
    bisect(search, from, middle);
    bisect(search, middle, to);
  }

  std::vector<Entry> sorted_;
};

/// The pattern with the largest |`direct` + Σ gain(k)·wₖ|, to within `tolerance`.
template <ComplexScalar Scalar, std::invocable<Index> Gain>
Vector<Scalar> best_pattern(const Hardware& hardware, Index dimension, Gain gain,
                            double tolerance = CommonPhase::rough, Complex direct = 0) {
  const Complex phase =
      CommonPhase().find(hardware, dimension, gain, direct / hardware.scale(), 1, tolerance);
  Vector<Scalar> pattern(dimension);
  for (Index k = 0; k < dimension; ++k)
    pattern[k] = hardware.applied<Scalar>(hardware.best_for(times(phase, Complex(gain(k)))));
  return pattern;
}

}  // namespace bandit_pca::detail
