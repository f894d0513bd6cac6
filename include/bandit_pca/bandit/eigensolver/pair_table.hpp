#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <numeric>
#include <span>
#include <vector>

namespace bandit_pca::detail {

/// What is known of one real part of an off-diagonal entry of the matrix, in the present basis.
struct PairEvidence {
  /// N: the readings so far, each weighted by its squared slope over its relative variance.
  double count = 0;
  /// D: the same, each times the gap at the time. A reading turns the pair by about residual/D.
  double stiffness = 0;
  /// The sum of all corrections so far, by which a late answer is brought up to date.
  double corrected = 0;
  /// See `ChangeAlarm`.
  float recent = 0;
  /// See `SecondOpinion::count_surprise`.
  int surprises = 0;

  [[nodiscard]] bool unread() const { return stiffness == 0; }

  void fields(Archive& archive) {
    archive(count, stiffness, corrected);
    // Version 1 held the monitors here.
    if (archive.version() == 1) archive.drop<float, int>();
    archive.require(count >= 0 && stiffness >= 0);
  }
};

/// Ranks the columns of a basis, and keeps evidence on each pair that has one of the first `rows`.
///
/// Callers name a pair by its ranks. Its signs refer to its columns in ascending order, so they
/// survive a change of ranks.
template <int Parts>
class PairTable {
 public:
  using Entry = std::span<PairEvidence, Parts>;

  PairTable(Index dimension, Index rows)
      : rows_(rows), columns_(dimension), evidence_(std::size_t{Parts} * rows * dimension) {
    std::iota(columns_.begin(), columns_.end(), 0);
    ranks_ = columns_;
  }

  [[nodiscard]] Index dimension() const { return static_cast<Index>(columns_.size()); }
  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index column(Index rank) const { return columns_[rank]; }
  [[nodiscard]] Index rank(Index column) const { return ranks_[column]; }

  Entry operator()(Index i, Index j) { return Entry(&evidence_[place(i, j)], Parts); }
  std::span<const PairEvidence, Parts> operator()(Index i, Index j) const {
    return std::span<const PairEvidence, Parts>(&evidence_[place(i, j)], Parts);
  }

  /// The mean count of the entry's parts.
  [[nodiscard]] double count(Index i, Index j) const {
    return ((*this)(i, j).front().count + (*this)(i, j).back().count) / 2;
  }

  /// Multiplies the evidence between rank i and the ranks after it.
  void scale(Index i, double count, double stiffness) {
    for (Index j = i + 1; j < dimension(); ++j) {
      for (PairEvidence& part : (*this)(i, j)) {
        part.count *= count;
        part.stiffness *= stiffness;
      }
    }
  }

  /// Follows a rotation of ranks i < j, which exchanges this `share` of their evidence. The O(d)
  /// part, on the ranks after i, is done only if `whole`.
  EIGEN_ALWAYS_INLINE void mix(Index i, Index j, double share, bool whole) {
    for (Index other = 0; other < (whole ? dimension() : i); ++other) {
      if (other == i || other == j) continue;
      const Entry first = (*this)(other, i);
      const Entry second = (*this)(other, j);
      for (int part = 0; part < Parts; ++part) {
        // A rival that turns towards the bulk takes on the larger variance of its entries.
        const double ratio = first[part].count / (second[part].count + 1);
        if (other < i && ratio > 1) {
          const double kept = 1 / (1 + dilution * share * (ratio - 1));
          first[part].count *= kept;
          first[part].stiffness *= kept;
        }
        exchange(first[part].count, second[part].count, share);
        exchange(first[part].stiffness, second[part].stiffness, share);
      }
    }
  }

  /// Swaps ranks i < j. If j has no row, i's evidence is lost.
  void swap(Index i, Index j) {
    for (Index other = 0; other < dimension(); ++other) {
      if (other == i || other == j) continue;
      const Entry own = (*this)(i, other);
      if ((std::min)(other, j) < rows_) {
        std::swap_ranges(own.begin(), own.end(), (*this)(j, other).begin());
      } else {
        std::fill(own.begin(), own.end(), PairEvidence{});
      }
    }
    swap_columns(i, j);
  }

  /// Ranks i and j keep their evidence, and exchange their columns.
  void swap_columns(Index i, Index j) {
    std::swap(columns_[i], columns_[j]);
    std::swap(ranks_[columns_[i]], ranks_[columns_[j]]);
  }

 private:
  /// 1 would mix the variances. More allows for the old readings' having been of other directions.
  static constexpr double dilution = 2;
  [[nodiscard]] std::size_t place(Index i, Index j) const {
    return Parts * ((std::min)(i, j) * columns_.size() + (std::max)(i, j));
  }

  static void exchange(double& first, double& second, double share) {
    const double moved = share * (second - first);
    first += moved;
    second -= moved;
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive.range(columns_.data(), dimension());
    for (PairEvidence& part : evidence_) archive(part);
    archive.working([&] {
      for (PairEvidence& part : evidence_) {
        archive(part.recent, part.surprises);
        archive.require(part.surprises >= 0 && part.surprises < 100);
      }
    });
    if (!archive.loading()) return;
    std::fill(ranks_.begin(), ranks_.end(), -1);
    for (Index rank = 0; rank < dimension(); ++rank) {
      archive.require(column(rank) >= 0 && column(rank) < dimension() && ranks_[column(rank)] < 0);
      ranks_[column(rank)] = rank;
    }
  }

  Index rows_;
  std::vector<Index> columns_;
  std::vector<Index> ranks_;
  std::vector<PairEvidence> evidence_;
};

}  // namespace bandit_pca::detail
