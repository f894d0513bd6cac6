#pragma once

#include <bandit_pca/core/random.hpp>
#include <cmath>

namespace bandit_pca {

/// Two eigenvectors and a phase s. They stand for uᵢ and v = s·uⱼ, or for uᵢ alone if i = j.
struct Pair {
  Index i = 0;
  Index j = 0;
  Phase phase;

  [[nodiscard]] bool within(Index dimension) const {
    return i >= 0 && i < dimension && j >= 0 && j < dimension;
  }

  void fields(detail::Archive& archive) { archive(i, j, phase); }
};

/// The Hermitian matrix c·(uᵢv* + vuᵢ*), or c·uᵢuᵢ* if i = j.
struct PairTerm {
  Pair pair;
  /// c.
  double entry = 0;
};

/// The Jacobi rotation, by the smaller angle, that diagonalises [[a, c], [c, b]].
struct PairRotation {
  double cos = 1;
  double sin = 0;
  /// The eigenvalues are a − shift and b + shift.
  double shift = 0;

  /// Angles below 1/`Small` come from series, which spares two square roots and two divisions. From
  /// 64 up the series are exact to rounding; up to 1,024, so nearly are the roots. Choose it so
  /// that most angles fall on one side, or the branch costs more than it saves.
  template <int Small = 64>
  requires(Small >= 64 && Small <= 1024) [[nodiscard]] EIGEN_ALWAYS_INLINE static PairRotation
      of(double a, double b, double c) {
    const double gap = b - a;
    if (std::abs(c) < std::abs(gap) / Small) return by_series(c / gap, c);
    // Denormals have too few digits to give a rotation.
    if (std::abs(c) < 1e-300) return {};
    const double square = gap * gap / 4 + c * c;
    // std::hypot is slow, and needed only where the square has left the range of a double.
    const double radius =
        square > 1e-290 && square < 1e290 ? std::sqrt(square) : std::hypot(gap / 2, c);
    const double sum = radius + std::abs(gap) / 2;
    const double tangent = std::copysign(1.0, gap) * c / sum;
    const double cosine = std::sqrt(sum / (2 * radius));
    // This is c·tan θ without waiting for the division. The angle is too large for much to cancel.
    const double shift = std::copysign(radius - std::abs(gap) / 2, gap);
    return {.cos = cosine, .sin = tangent * cosine, .shift = shift};
  }

  /// A rotation that is not Jacobi's, and so shifts nothing.
  [[nodiscard]] static PairRotation by_tangent(double tangent) {
    const double cosine = 1 / std::sqrt(1 + tangent * tangent);
    return {.cos = cosine, .sin = tangent * cosine};
  }

 private:
  /// The Taylor series in x = c/(b − a) = tan(2θ)/2.
  EIGEN_ALWAYS_INLINE static PairRotation by_series(double x, double c) {
    const double y = x * x;
    const double z = y * y;
    return {.cos = 1 + ((-1.0 / 2 * y + 11.0 / 8 * z) + y * z * (-69.0 / 16 + 1843.0 / 128 * y)),
            .sin = x * ((1 - 3.0 / 2 * y) + z * (31.0 / 8 - 187.0 / 16 * y + 4859.0 / 128 * z)),
            .shift = c * x * ((1 - y) + z * (2 - 5 * y + 14 * z))};
  }
};

}  // namespace bandit_pca
