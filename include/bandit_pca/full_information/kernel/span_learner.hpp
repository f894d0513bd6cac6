#pragma once

#include <bandit_pca/full_information/kernel/feature_span.hpp>
#include <bandit_pca/full_information/kernel/growing_budget.hpp>
#include <bandit_pca/full_information/kernel/span_projector.hpp>
#include <bandit_pca/full_information/kernel/span_scatter.hpp>
#include <bit>
#include <limits>

namespace bandit_pca::detail {

/// What `KernelCappedGd` is built with, once checked.
struct SpanSettings {
  Index features;
  Index rank;
  Index budget;
  double tolerance;
};

/// All of `KernelCappedGd` that does not depend on the kernel: which samples to keep, and
/// `CappedGd` in their span. A sample comes with its norm ‖φ‖ and the coordinates z of φ/‖φ‖.
template <AnyScalar Wide>
class SpanLearner {
 public:
  SpanLearner(Index dimension, const SpanSettings& settings, std::optional<double> eta,
              Index budget_limit)
      : settings_(settings),
        growth_(budget_limit),
        span_(dimension),
        projector_(settings.features, settings.rank, eta),
        chosen_(settings.rank) {
    make_room(room_for(0));
  }

  [[nodiscard]] const SpanSettings& settings() const { return settings_; }
  [[nodiscard]] const FeatureSpan<Wide>& span() const { return span_; }
  [[nodiscard]] const SpanProjector<Wide>& projector() const { return projector_; }
  [[nodiscard]] Index budget_limit() const { return growth_.limit(); }
  [[nodiscard]] std::int64_t dropped() const { return dropped_; }

  [[nodiscard]] std::optional<double> regret_bound() const {
    const std::optional<double> within = projector_.weights().regret_bound();
    return within && dropped_ == 0 ? std::optional(*within + outside_) : std::nullopt;
  }

  /// Overwrites z. It refuses a sample before it changes anything.
  void learn(const Vector<Wide>& x, double length, Vector<Wide>& z) {
    (void)projector_.weights().step(length * length);
    if (is_full() && squared_length(z) < 0.99) {
      fail("feature_dimension must be at least ", count() + 1, ", but is ", settings_.features);
    }
    const std::optional<Index> crowded = admit(x, length, z);
    const double share = squared_length(z);
    const double size = length * length * (std::min)(share, 1.0);
    z *= 1 / std::sqrt(share);
    projector_.learn(z, size, count());
    scatter_.add(z, size, count());
    answers_as_saved_ = false;
    if (!crowded && count() > settings_.budget) {
      settings_.budget = growth_.reviewed(settings_.budget, settings_.rank, [&] {
        return scatter_.leading(count(), settings_.rank).values.sum();
      });
    }
    if (crowded || count() > settings_.budget) drop(crowded ? *crowded : least_missed());
    if (const Index room = room_for(count()); room > span_.room()) make_room(room);
  }

  void draw(Random& random, Matrix<Wide>& action) {
    action.setZero(count(), settings_.rank);
    to_coefficients(action, projector_.draw(count(), random, chosen_, action), scratch_);
  }

  [[nodiscard]] Matrix<Wide> best() const {
    Matrix<Wide> result = Matrix<Wide>::Zero(count(), settings_.rank);
    const Index k = (std::min)(count(), settings_.rank);
    if (k == 0) return result;
    result.leftCols(k) = answers_as_saved_
                             ? scatter_.leading_within(projector_.likeliest(count(), k))
                             : scatter_.leading(count(), k).vectors;
    Vector<Wide> scratch(count());
    to_coefficients(result, k, scratch);
    return result;
  }

  void fields(Archive& archive) {
    span_.fields(archive, (std::min)(settings_.budget, settings_.features),
                 [this](Index n) { return room_for(n); });
    if (archive.loading()) make_room(span_.room());
    projector_.fields(archive, count());
    scatter_.fields(archive, count());
    archive(outside_, dropped_);
    archive.require(outside_ >= 0 && is_count(dropped_));
    if (archive.version() == 1) {
      answers_as_saved_ = true;
      return;
    }
    archive(answers_as_saved_, growth_);
    archive.working([&] { archive(turned_away_); });
    archive.require(turned_away_ >= 0 && turned_away_ < 1e290);
  }

 private:
  /// A squared distance from the span is known to about this much of the squared coefficients.
  static constexpr double rounding = 1e-14;
  /// Older samples tried for each one dropped. More choose a little better, for O(n²) each.
  static constexpr int rivals = 5;

  [[nodiscard]] Index count() const { return span_.count(); }

  [[nodiscard]] bool is_full() const {
    return count() == settings_.features || count() == span_.room();
  }

  /// One more than n, since a sample joins before another leaves.
  [[nodiscard]] Index room_for(Index n) const {
    const auto doubled = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(n) + 1));
    return (std::min)((std::max<Index>)(doubled, 8), settings_.budget + 1);
  }

  void make_room(Index room) {
    span_.make_room(room);
    projector_.make_room(room);
    scatter_.make_room(room);
    scratch_.resize(room);
    image_.resize(room);
  }

  /// Keeps the sample if it is far enough from the span. Returns an older one that is then too near
  /// the span of the others, if there is one: dropping it keeps the Gram matrix well conditioned.
  std::optional<Index> admit(const Vector<Wide>& x, double length, Vector<Wide>& z) {
    const Index n = count();
    const double residual = is_full() ? 0 : (std::max)(0.0, 1 - squared_length(z));
    if (residual > settings_.tolerance) {
      scratch_ = z;
      span_.to_coefficients(scratch_);
      if (residual > rounding * squared_length(scratch_)) {
        outside_ += length * length * residual * projector_.repeated();
        z[n] = std::sqrt(residual);
        span_.append(x, length, z);
        Index nearest = 0;
        const double largest = scratch_.cwiseAbs2().maxCoeff(&nearest);
        return residual < settings_.tolerance * largest ? std::optional(nearest) : std::nullopt;
      }
    }
    outside_ += length * length * (std::sqrt(residual) + residual);
    return std::nullopt;
  }

  /// Of the newest sample and a few random ones, that whose loss would move E[P] and the scatter
  /// least. Trying all would take O(n³).
  ///
  /// A single sample never outweighs a long past, so a late cluster would never get in. The newest
  /// therefore also counts for those that have been turned away before it.
  Index least_missed() {
    const Index newest = count() - 1;
    // In this unit the scatter has the norm of a projector of rank k.
    const double unit = scatter_.norm(count()) / std::sqrt(settings_.rank);
    const auto cost = [&](Index i, double enough) {
      span_.own_direction(i, scratch_);
      double square = (std::max)(0.0, projector_.cost_of_forgetting(scratch_));
      if (unit * std::sqrt(square) < enough) {
        square += (std::max)(0.0, scatter_.cost_of_forgetting(scratch_, count(), unit, image_));
      }
      return unit * std::sqrt(square);
    };
    const double own = cost(newest, (std::numeric_limits<double>::max)());
    std::pair least(own + turned_away_, newest);
    Random random(dropped_);
    for (int k = 0; k < rivals; ++k) {
      const Index i = random.index(newest);
      if (const double found = cost(i, least.first); found < least.first) least = {found, i};
    }
    turned_away_ +=
        least.second == newest ? own : -std::clamp(least.first - own, 0.0, turned_away_);
    return least.second;
  }

  void drop(Index i) {
    const Index n = count();
    span_.own_direction(i, scratch_);
    projector_.forget(scratch_, n);
    span_.remove(i, [&](Index j, const Eigen::JacobiRotation<Wide>& rotation) {
      projector_.turn(j, rotation);
      scatter_.turn(j, rotation, n);
    });
    projector_.clear(n - 1);
    growth_.discard(scatter_.clear(n - 1));
    ++dropped_;
  }

  /// Turns the first k columns from coordinates into coefficients of the samples' features.
  void to_coefficients(Matrix<Wide>& columns, Index k, Vector<Wide>& scratch) const {
    for (Index j = 0; j < k; ++j) {
      scratch.head(count()) = columns.col(j);
      span_.to_coefficients(scratch);
      for (Index i = 0; i < count(); ++i) columns(i, j) = scratch[i] / span_.lengths()[i];
    }
  }

  /// Its budget is the present one.
  SpanSettings settings_;
  GrowingBudget growth_;
  FeatureSpan<Wide> span_;
  SpanProjector<Wide> projector_;
  SpanScatter<Wide> scatter_;
  /// What the samples' parts outside the span may have added to the regret.
  double outside_ = 0;
  std::int64_t dropped_ = 0;
  /// The cost of dropping the newest samples, less what dropping older ones for them has cost.
  double turned_away_ = 0;
  /// A state of format 1 keeps its `best()`, the likeliest directions, until it learns again.
  bool answers_as_saved_ = false;
  Vector<Index> chosen_;
  Vector<Wide> scratch_;
  Vector<Wide> image_;
};

}  // namespace bandit_pca::detail
