#pragma once

#include <algorithm>
#include <bandit_pca/spectral/eigensystem.hpp>
#include <cmath>
#include <vector>

namespace bandit_pca::detail {

/// An estimate of the whole matrix of gains in the present basis, with a variance for each entry.
///
/// Columns go by falling gain, and the *cut* lies after the first k. A column's *distance* is that
/// of its gain from the nearest one across the cut. An entry has one real *part*, or two with the
/// same variance, and the entries' errors are taken to be independent.
template <AnyScalar Scalar>
class MatrixEstimate {
 public:
  explicit MatrixEstimate(Index rank) : rank_(rank) {}

  void resize(Index dimension) {
    doubts_.resize(dimension);
    unturned_.resize(dimension);
    variances_.resize(dimension, dimension);
    entries_.resize(dimension, dimension);
    reset(0, 1);
  }

  /// To `level` times the identity.
  void reset(double level, double variance) {
    std::fill_n(entries_.data(), entries_.size(), Wide{});
    std::fill_n(variances_.data(), variances_.size(), variance);
    for (Index i = 0; i < dimension(); ++i) entries_(i, i) = level;
  }

  [[nodiscard]] Index dimension() const { return entries_.rows(); }
  [[nodiscard]] Index rank() const { return rank_; }
  [[nodiscard]] double gain(Index i) const { return std::real(entries_(i, i)); }
  [[nodiscard]] double range() const { return gain(0) - gain(dimension() - 1); }
  [[nodiscard]] double variance(Index i, Index j) const { return variances_(j, i); }
  [[nodiscard]] bool across(Index i, Index j) const { return i < rank_ && j >= rank_; }

  /// For i ≤ j: what a probe with the phase 1, or i for part 1, has its slope in.
  [[nodiscard]] double entry(Index i, Index j, int part) const {
    return part == 0 ? std::real(entries_(j, i)) : std::imag(entries_(j, i));
  }

  /// The gain of a probe with the share `tilt` of its power on column j, but for the entry (i, j).
  [[nodiscard]] double blend(Index i, Index j, double tilt) const {
    return gain(i) + tilt * (gain(j) - gain(i));
  }

  /// Of `blend`, and of all of such a probe's gain.
  [[nodiscard]] double blend_variance(Index i, Index j, double tilt) const {
    return (1 - tilt) * (1 - tilt) * variance(i, i) + tilt * tilt * variance(j, j);
  }
  [[nodiscard]] double forecast_variance(Index i, Index j, double tilt) const {
    return blend_variance(i, j, tilt) + 4 * tilt * (1 - tilt) * variance(i, j);
  }

  [[nodiscard]] double gap(Index i, Index j) const { return gain(i) - gain(j) + least_gap; }
  [[nodiscard]] double distance(Index i) const {
    return i < rank_ ? gap(i, rank_) : gap(rank_ - 1, i);
  }

  void add(Index i, Index j, int part, double change) {
    entries_(j, i) += change * Phase{part}.value<Wide>();
    entries_(i, j) = Eigen::numext::conj(entries_(j, i));
  }

  void set_variance(Index i, Index j, double variance) {
    variances_(i, j) = variances_(j, i) = variance;
  }

  /// All entries, the gains, or the entries on either side of the cut or across it may be off by
  /// this much more variance.
  void loosen(double variance) {
    for (Index n = 0; n < variances_.size(); ++n) variances_(n) += variance;
  }
  void loosen_gains(double variance) {
    for (Index i = 0; i < dimension(); ++i) variances_(i, i) += variance;
  }
  void loosen_sides(double variance) {
    for (Index i = 0; i < dimension(); ++i) {
      for (Index j = side_begin(i); j < side_end(i); ++j) variances_(j, i) += variance;
    }
  }
  void loosen_across(double more) {
    for (Index i = 0; i < rank_; ++i) {
      for (Index j = rank_; j < dimension(); ++j) set_variance(i, j, variance(i, j) + more);
    }
  }

  /// The rows' steps suit a typical gap. Across a far narrower one they leave more than they state.
  void distrust_narrow_gaps() {
    for (Index i = 0; i < rank_; ++i) {
      const double typical = gap(i, (rank_ + dimension()) / 2);
      for (Index j = rank_; j < dimension(); ++j) {
        const double ratio = std::clamp(typical / gap(i, j), 1.0, most_distrust);
        set_variance(i, j, ratio * ratio * variance(i, j));
      }
    }
  }

  /// Jacobi's method, on `basis` too. Among the columns after the cut it removes only entries that
  /// together could move a gain, so its cost follows that of the readings since the last call.
  /// Returns whether the leaders are still about the same columns.
  bool diagonalise(Eigensystem<Scalar>& basis) {
    crossed_ = 0;
    for (Index i = 0; i < dimension(); ++i) unturned_[i] = gain(i);
    sort(basis);
    for (int pass = 0; pass < most_passes && sweep(basis); ++pass) sort(basis);
    for (Index i = 0; i < dimension(); ++i) {
      const double shift = std::abs(gain(i) - unturned_[i]);
      if (16 * shift * shift > variance(i, i))
        variances_(i, i) += std::pow((std::min)(shift, repulsion(i)), 2);
    }
    for (Index i = 0; i < dimension(); ++i) {
      double sum = 0;
      double largest = 0;
      for (Index j = side_begin(i); j < side_end(i); ++j) {
        const double term = variance(i, j) / distance(j);
        sum += weight(i, j) * term;
        largest = (std::max)(largest, term);
      }
      doubts_[i] = (std::max)(sum, lone_weight * largest) / distance(i);
    }
    return crossed_ < most_crossed;
  }

  /// The columns on i's side of the cut.
  [[nodiscard]] Index side_begin(Index i) const { return i < rank_ ? 0 : rank_; }
  [[nodiscard]] Index side_end(Index i) const { return i < rank_ ? rank_ : dimension(); }

  /// Σ weight·variance/(distanceᵢ·distanceⱼ) over i's side. The errors there would move an
  /// eigenvalue across the cut if, so scaled, their norm were 1. It is about twice the largest
  /// doubt's root.
  /// One large term has a longer tail than many small ones, so alone it counts `lone_weight` times.
  [[nodiscard]] double doubt(Index i) const { return doubts_[i]; }
  [[nodiscard]] double largest_doubt() const {
    return *std::max_element(doubts_.begin(), doubts_.end());
  }
  static constexpr double lone_weight = 4;
  static double weight(Index i, Index j) { return i == j ? gain_weight : parts; }

  /// The leaders' expected error. Its largest term counts half as much again: one squared normal
  /// has a long tail, and the narrowest gap is the least certain.
  [[nodiscard]] double error() const {
    double sum = 0;
    for (Index i = 0; i < rank_; ++i) {
      for (Index j = rank_; j < dimension(); ++j) sum += parts * angle(i, j);
    }
    return sum + widest_angle() / 2;
  }
  [[nodiscard]] double widest_angle() const {
    double widest = 0;
    for (Index i = 0; i < rank_; ++i) {
      for (Index j = rank_; j < dimension(); ++j) widest = (std::max)(widest, angle(i, j));
    }
    return widest;
  }

  /// Columns that are chosen by noisy entries have gains that lie too far apart, by up to this.
  [[nodiscard]] double repulsion(Index i) const {
    double sum = 0;
    for (Index j = 0; j < dimension(); ++j) {
      const double square = parts * variance(i, j);
      if (j != i) sum += 2 * square / (std::abs(gap(i, j)) + std::sqrt(square) + least_gap);
    }
    return sum;
  }

 private:
  using Wide = DoubleOf<Scalar>;
  static constexpr int parts = real_parts<Scalar>;
  /// Keeps ratios finite at an exact tie. Gains are in units of the first readings' spread.
  static constexpr double least_gap = 1e-40;
  /// A wrong gain could swap two columns unnoticed, and costs little to read.
  static constexpr double gain_weight = 4;
  /// A leader's entry is left if its square is under this share of its variance.
  static constexpr double negligible = 1e-3;
  /// The others are left while their squares, over their distances, sum to less than this.
  static constexpr double tolerated = 0.05;
  /// Beyond this a variance would swamp its neighbours' when the basis turns.
  static constexpr double most_distrust = 30;
  /// Leaders that turn further than this, in squared sines, are others than were read.
  static constexpr double most_crossed = 0.25;
  static constexpr int most_passes = 30;

  /// Returns whether it turned anything.
  bool sweep(Eigensystem<Scalar>& basis) {
    // Until they are measured anew, the doubts' place holds the inverse distances.
    std::vector<double>& scales = doubts_;
    double left = 0;
    for (Index i = dimension() - 1; i >= rank_; --i) {
      scales[i] = 1 / distance(i);
      double sum = 0;
      for (Index j = i + 1; j < dimension(); ++j) sum += square(i, j) * scales[j];
      left += 2 * sum * scales[i];
    }
    const auto rest = static_cast<double>(dimension() - rank_);
    bool turned = false;
    for (Index i = 0; i < (left > tolerated ? dimension() : rank_); ++i) {
      for (Index j = i + 1; j < dimension(); ++j) {
        if (square(i, j) <= negligible * variance(i, j)) continue;
        if (i >= rank_ && square(i, j) * scales[i] * scales[j] * rest * rest < tolerated) continue;
        rotate<false>(i, j, basis);
        if constexpr (parts == 2) rotate<true>(i, j, basis);
        turned = true;
      }
    }
    return turned;
  }

  /// The variance of one part of the angle between two columns.
  [[nodiscard]] double angle(Index i, Index j) const {
    return variance(i, j) / (gap(i, j) * gap(i, j));
  }

  [[nodiscard]] double square(Index i, Index j) const {
    return Eigen::numext::abs2(entries_(j, i));
  }

  /// Removes one part of entry (i, j).
  template <bool Imaginary>
  void rotate(Index i, Index j, Eigensystem<Scalar>& basis) {
    const auto turn = PairRotation::of(gain(i), gain(j), entry(i, j, Imaginary));
    const double first = gain(i) - turn.shift;
    const double second = gain(j) + turn.shift;
    const double other = Imaginary ? entry(i, j, 0) : entry(i, j, 1);
    basis.rotate({i, j, {Imaginary}}, turn);
    detail::rotate<Imaginary, double>(parts * dimension(), turn.cos, turn.sin,
                                      detail::parts(&entries_(0, i)),
                                      detail::parts(&entries_(0, j)));
    entries_(i, i) = first;
    entries_(j, j) = second;
    entries_(j, i) = 0;
    add(i, j, parts - 1 - Imaginary * (parts - 1), other);
    mix_variances(i, j, turn.sin * turn.sin);
    crossed_ += across(i, j) ? turn.sin * turn.sin : 0;
    for (const Index column : {i, j}) {
      for (Index l = 0; l < dimension(); ++l) {
        entries_(column, l) = Eigen::numext::conj(entries_(l, column));
        variances_(column, l) = variances_(l, column);
      }
    }
  }

  /// Of columns i and j, after a rotation with this squared sine.
  void mix_variances(Index i, Index j, double share) {
    const double first = variance(i, i);
    const double second = variance(j, j);
    const double cross = variance(i, j);
    const double both = share * (1 - share);
    for (Index l = 0; l < dimension(); ++l) {
      const double moved = share * (variances_(l, j) - variances_(l, i));
      variances_(l, i) += moved;
      variances_(l, j) -= moved;
    }
    const double kept = (1 - share) * (1 - share);
    variances_(i, i) = kept * first + share * share * second + 4 * both * cross;
    variances_(j, j) = kept * second + share * share * first + 4 * both * cross;
    set_variance(i, j, cross + both * (first + second - 4 * cross) / parts);
  }

  void sort(Eigensystem<Scalar>& basis) {
    for (Index i = 0; i + 1 < dimension(); ++i) {
      Index highest = i;
      for (Index j = i + 1; j < dimension(); ++j) highest = gain(j) > gain(highest) ? j : highest;
      // After the cut, columns keep their places where the order is in doubt, so that the guard
      // against glitches can tell which have outliers.
      const double lead = gain(highest) - gain(i);
      if (lead <= 0 || (i >= rank_ && lead * lead < 4 * variance(i, i) && 8 * lead < distance(i)))
        continue;
      std::swap(unturned_[i], unturned_[highest]);
      basis.swap(i, highest);
      crossed_ += across(i, highest) ? 1 : 0;
      for (Index l = 0; l < dimension(); ++l) {
        std::swap(entries_(l, i), entries_(l, highest));
        std::swap(variances_(l, i), variances_(l, highest));
      }
      for (Index l = 0; l < dimension(); ++l) {
        std::swap(entries_(i, l), entries_(highest, l));
        std::swap(variances_(i, l), variances_(highest, l));
      }
    }
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(entries_, variances_);
    archive.range(doubts_.data(), dimension());
    for (Index n = 0; n < variances_.size(); ++n) archive.require(variances_(n) >= 0);
  }

  Index rank_;
  Matrix<Wide> entries_;
  Matrix<double> variances_;
  std::vector<double> doubts_;
  /// During `diagonalise`, the gains before it, and how far it has turned across the cut.
  std::vector<double> unturned_;
  double crossed_ = 0;
};

}  // namespace bandit_pca::detail
