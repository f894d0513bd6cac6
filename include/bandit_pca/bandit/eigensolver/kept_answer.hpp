#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/core/loops.hpp>
#include <concepts>

namespace bandit_pca::detail {

/// The last good answer. A fault is learned from before it is noticed, and can spoil the basis. So
/// the answer follows the basis only while that stays about as good. Otherwise it *holds*, until
/// the readings refute it, establish another, or have long shown a signal.
template <AnyScalar Scalar>
class KeptAnswer {
 public:
  KeptAnswer(Index dimension, Index rank) : vectors_(dimension, rank) {
    std::fill_n(vectors_.data(), vectors_.size(), Scalar{});
  }

  /// How far an estimate of the error can be trusted.
  enum class Trust { rough, fair, established };

  /// What is known of the basis's answer.
  struct Standing {
    double error = 1;
    Trust trust = Trust::fair;
    /// The readings so far, and whether the last of them showed a signal.
    double now = 0;
    bool signal = true;
  };

  [[nodiscard]] const Matrix<Scalar>& vectors() const { return vectors_; }
  [[nodiscard]] bool holds() const { return holds_; }

  /// Whether it is established, with little error, and has not been doubted since.
  [[nodiscard]] bool sure() const { return sure_; }

  /// The squared overlap of direction i with a unit vector.
  [[nodiscard]] double overlap(Index i, const Scalar* other) const {
    return std::norm(dot(vectors_.rows(), other, &vectors_(0, i)));
  }

  /// `column(i)` gives the entries of direction i.
  template <std::invocable<Index> Columns>
  void offer(Columns column, const Standing& standing) {
    if (standing.signal) patience_ -= standing.now - offered_;
    offered_ = standing.now;
    const double error =
        (std::max)(standing.error, standing.trust == Trust::rough ? least_rough : 0);
    holds_ = error_ < worthless && patience_ > 0 && standing.trust != Trust::established &&
             error > slack * (std::max)(error_, good);
    if (holds_) return;
    for (Index i = 0; i < vectors_.cols(); ++i)
      std::copy_n(column(i), vectors_.rows(), &vectors_(0, i));
    error_ = error < worthless ? error : worthless;
    sure_ = standing.trust == Trust::established && error < good;
    patience_ = patience * standing.now;
  }

  /// Holds until the next offer, if it is worth holding.
  void hold() {
    holds_ = error_ < worthless;
    sure_ = false;
  }

  /// The readings have shown it to be wrong, so it takes the next offer.
  void release() { patience_ = 0; }

 private:
  /// An answer with this error is not worth holding.
  static constexpr double worthless = 0.5;
  /// Any answer with this error will do. Less holds on for longer after the target has moved.
  static constexpr double good = 0.03;
  /// A rough estimate counts as at least this, so it never displaces a good answer.
  static constexpr double least_rough = 0.1;
  /// More lets a spoiled basis through, and less holds whenever the estimate wavers.
  static constexpr double slack = 1.2;
  /// Over the readings that the answer rests on. At a tie no other is ever established.
  static constexpr double patience = 3;

  friend class Archive;
  void fields(Archive& archive) { archive(vectors_, error_, patience_, offered_, holds_, sure_); }

  Matrix<Scalar> vectors_;
  double error_ = worthless;
  /// The readings with a signal for which it may yet hold.
  double patience_ = 0;
  /// The readings at the last offer.
  double offered_ = 0;
  bool holds_ = false;
  bool sure_ = false;
};

}  // namespace bandit_pca::detail
