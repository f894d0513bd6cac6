#pragma once

#include <algorithm>
#include <bandit_pca/simulation/environment.hpp>
#include <bandit_pca/simulation/sequence.hpp>

namespace bandit_pca {

/// For learners that play sets: m sorted indices cost the sum of their entries of a loss vector.
template <RealScalar Real = double>
class LossVectors {
 public:
  using Action = Vector<Index>;

  LossVectors(Index dimension, Index set_size, Sequence<Vector<Real>> losses)
      : set_size_(
            detail::require_count("set_size", set_size, 1, detail::require_dimension(dimension))),
        sequence_(detail::require_sequence(std::move(losses))),
        losses_(dimension),
        totals_(Vector<double>::Zero(dimension)) {}

  Response<const Vector<Real>&> respond(const Action& set) {
    detail::require_count("the size of action", set.size(), set_size_, set_size_);
    Index least = 0;
    for (const Index index : set) {
      least = 1 + detail::require_count("an index of action", index, least, totals_.size() - 1);
    }
    detail::copy_vector("losses", sequence_(round_), losses_);
    ++round_;
    totals_ += losses_.template cast<double>();
    double loss = 0;
    for (const Index index : set) loss += losses_(index);
    return {losses_, loss};
  }

  [[nodiscard]] double best_loss() const {
    Vector<double> totals = totals_;
    std::nth_element(totals.begin(), totals.begin() + set_size_, totals.end());
    return totals.head(set_size_).sum();
  }

 private:
  Index set_size_;
  Sequence<Vector<Real>> sequence_;
  std::int64_t round_ = 0;
  Vector<Real> losses_;
  Vector<double> totals_;
};

}  // namespace bandit_pca
