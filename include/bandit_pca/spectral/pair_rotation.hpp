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
  double tan = 0;
  /// The eigenvalues are a − shift and b + shift.
  double shift = 0;

  [[nodiscard]] double cos_squared() const { return 1 / (1 + tan * tan); }
  [[nodiscard]] double sin_squared() const { return tan * tan * cos_squared(); }

  [[nodiscard]] static PairRotation of(double a, double b, double c) {
    if (c == 0) return {};
    const double half_gap = (b - a) / 2;
    const double square = half_gap * half_gap + c * c;
    // std::hypot is slow, and needed only where the square has left the range of a double.
    const double radius =
        square > 1e-290 && square < 1e290 ? std::sqrt(square) : std::hypot(half_gap, c);
    const double sum = radius + std::abs(half_gap);
    const double tangent = std::copysign(1.0, half_gap) * c / sum;
    return {.tan = tangent, .shift = tangent * c};
  }
};

}  // namespace bandit_pca
