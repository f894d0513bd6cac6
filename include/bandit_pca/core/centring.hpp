#pragma once

#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/core/measured_copy.hpp>
#include <cmath>
#include <cstdint>

namespace bandit_pca::detail {

/// The largest entry of a sample, in absolute value. Squares and their sums then stay finite.
template <AnyScalar Scalar>
inline constexpr double max_sample_entry = std::same_as<RealOf<Scalar>, float> ? 1e15 : 1e100;

template <AnyScalar Wide>
double largest_part(const Vector<Wide>& values) {
  return reals(values).cwiseAbs().maxCoeff();
}

/// Copies a sample for a learner over `Scalar` to `values`, whose size it must have, and checks it.
template <AnyScalar Scalar, ExpressionOf<Scalar> Source>
void read_sample(const Source& sample, Vector<DoubleOf<Scalar>>& values) {
  if (measured_vector("sample", sample, values) < max_sample_entry<Scalar>) return;
  if (const double found = largest_part(values); found > max_sample_entry<Scalar>) {
    fail("sample must have no entry beyond ", max_sample_entry<Scalar>, ", but has ", found);
  }
}

/// Checks samples, widens them to double precision and, if enabled, centres them.
///
/// With δ = x − mean, sample t becomes δ·√((t−1)/t) and the mean moves by δ/t. The outer products
/// of the results then sum to the exact scatter matrix about the current mean.
///
/// A round has two steps, so that a learner can still refuse a sample after seeing it centred:
///
///     const auto& x = centring.stage(sample);  // may throw; changes no state
///     centring.commit();
template <AnyScalar Scalar = double>
class Centring {
 public:
  using Wide = DoubleOf<Scalar>;

  Centring(Index dimension, bool enabled)
      : enabled_(enabled),
        mean_(Vector<Wide>::Zero(require_dimension(dimension))),
        raw_(mean_),
        centred_(mean_) {}

  /// The sample as the coming round sees it, valid until the next `stage`. Allocates nothing.
  template <ExpressionOf<Scalar> Source>
  const Vector<Wide>& stage(const Source& sample) {
    staged_ = false;
    read_sample<Scalar>(sample, raw_);
    staged_ = true;
    if (!enabled_) return raw_;
    centre(raw_, centred_);
    return centred_;
  }

  /// Counts the staged sample and moves the mean.
  void commit() {
    if (!staged_) fail<std::logic_error>("commit needs a staged sample, but there is none");
    staged_ = false;
    ++count_;
    if (!enabled_) return;
    auto mean = reals(mean_);
    mean += (1 / static_cast<double>(count_)) * (reals(raw_) - mean);
  }

  /// `stage` and `commit` together.
  template <ExpressionOf<Scalar> Source>
  const Vector<Wide>& add(const Source& sample) {
    const Vector<Wide>& centred = stage(sample);
    commit();
    return centred;
  }

  /// What `stage` would return, by value.
  template <ExpressionOf<Scalar> Source>
  [[nodiscard]] Vector<Wide> centred(const Source& sample) const {
    Vector<Wide> result(dimension());
    read_sample<Scalar>(sample, result);
    if (enabled_) centre(result, result);
    return result;
  }

  /// The last sample that was staged, as it was given.
  [[nodiscard]] const Vector<Wide>& raw() const { return raw_; }
  /// Zero if centring is off.
  [[nodiscard]] const Vector<Wide>& mean() const { return mean_; }
  [[nodiscard]] bool enabled() const { return enabled_; }
  [[nodiscard]] Index dimension() const { return mean_.size(); }
  [[nodiscard]] std::int64_t count() const { return count_; }

 private:
  void centre(const Vector<Wide>& raw, Vector<Wide>& centred) const {
    const auto earlier = static_cast<double>(count_);
    const double shrinkage = std::sqrt(earlier / (earlier + 1));
    reals(centred) = shrinkage * (reals(raw) - reals(mean_));
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(enabled_, count_, mean_);
    archive.require(is_count(count_) && largest_part(mean_) <= 2 * max_sample_entry<Scalar>);
  }

  bool enabled_;
  bool staged_ = false;
  std::int64_t count_ = 0;
  Vector<Wide> mean_;
  Vector<Wide> raw_;
  Vector<Wide> centred_;
};

}  // namespace bandit_pca::detail
