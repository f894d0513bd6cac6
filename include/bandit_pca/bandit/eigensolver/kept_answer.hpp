#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/core/loops.hpp>
#include <optional>

namespace bandit_pca::detail {

/// The directions to report while the basis is being learned anew, as after a fault of the
/// detector. An established answer stays until the readings establish another, or for as many
/// readings as it rests on.
template <AnyScalar Scalar>
class KeptAnswer {
 public:
  KeptAnswer(Index dimension, Index rank) : vectors_(dimension, rank) {
    std::fill_n(vectors_.data(), vectors_.size(), Scalar{});
  }

  /// What is known of an answer.
  struct Standing {
    /// If it is established.
    std::optional<double> error{};
    /// The round, and the readings that it rests on.
    double now = 0;
    double readings = 0;
  };

  [[nodiscard]] const Matrix<Scalar>& vectors() const { return vectors_; }

  /// Takes the first columns of `basis`.
  void take(const Matrix<Scalar>& basis, const Standing& standing) {
    for (Index i = 0; i < vectors_.cols(); ++i)
      std::copy_n(&basis(0, i), basis.rows(), &vectors_(0, i));
    error_ = standing.error.value_or(worthless);
    expiry_ = error_ < worthless ? standing.now + standing.readings : 0;
  }

  /// The same, unless the old ones are better and these do not show them to be wrong.
  void offer(const Matrix<Scalar>& basis, const Standing& standing) {
    const std::optional<double> error = standing.error;
    if (standing.now >= expiry_ ||
        (error && (*error < slack * error_ || distance(basis) > slack * *error)))
      take(basis, standing);
  }

  /// Keeps the present ones, whose error is about this, for however long it takes to find better.
  void pin(double error) {
    if (error >= worthless) return;
    error_ = error;
    expiry_ = never;
  }
  void pin() { pin(error_); }
  /// Lets go if other directions have about as little `error`.
  void unpin(double error) {
    if (pinned() && error < (std::max)(slack * error_, worthless / slack)) expiry_ = 0;
  }
  [[nodiscard]] bool pinned() const { return expiry_ >= never; }

 private:
  /// An answer with this error is not worth keeping.
  static constexpr double worthless = 0.1;
  static constexpr double never = 1e18;
  /// Estimates of an error differ by up to this factor by chance.
  static constexpr double slack = 2;

  /// k − ‖V*U‖².
  [[nodiscard]] double distance(const Matrix<Scalar>& basis) const {
    auto left = static_cast<double>(vectors_.cols());
    for (Index i = 0; i < vectors_.cols(); ++i) {
      for (Index j = 0; j < vectors_.cols(); ++j)
        left -= std::norm(dot(basis.rows(), &basis(0, i), &vectors_(0, j)));
    }
    return left;
  }

  friend class Archive;
  void fields(Archive& archive) { archive(vectors_, error_, expiry_); }

  Matrix<Scalar> vectors_;
  double error_ = worthless;
  double expiry_ = 0;
};

}  // namespace bandit_pca::detail
