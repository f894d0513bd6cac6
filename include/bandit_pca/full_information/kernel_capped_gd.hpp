#pragma once

#include <bandit_pca/core/centring.hpp>
#include <bandit_pca/core/learner.hpp>
#include <bandit_pca/core/saved_state.hpp>
#include <bandit_pca/full_information/kernel/kernel_components.hpp>
#include <bandit_pca/full_information/kernel/span_learner.hpp>

namespace bandit_pca {

/// The most samples that `KernelCappedGd` can keep.
inline constexpr Index max_kernel_budget = 8192;

struct KernelCappedGdOptions {
  /// Left out, the learner sets its own rate.
  std::optional<double> eta = std::nullopt;
  /// The most samples to keep, at least k. Left out, it starts at the larger of 100 and 4k, and
  /// grows while `best()` needs more, up to 2,048.
  std::optional<Index> budget = std::nullopt;
  /// A sample is kept only if more than this share of ‖φ(x)‖² lies outside the span of those kept.
  /// It must be in [1e-10, 0.5], and well above the kernel's own rounding.
  double tolerance = 1e-8;
  Seed seed = 0;
};

/// Online kernel PCA: `CappedGd` on the features φ(x), from their inner products alone.
///
/// An action is an n×k matrix of coefficients over the n `samples()` kept at that time. Each column
/// is a unit vector of features, orthogonal to the others, or zero where `CappedGd` would play a
/// direction that no sample has shown yet. `CappedGd`'s regret bound holds, plus k·max‖φ‖², until
/// the first sample is dropped. docs/kernel.md has the details.
template <AnyScalar S = double, Kernel<S> KernelType = GaussianKernel>
class KernelCappedGd : public detail::Saveable<KernelCappedGd<S, KernelType>> {
 public:
  using Scalar = S;
  /// In double precision whatever `Scalar` is, as large coefficients cancel.
  using Action = Matrix<DoubleOf<Scalar>>;
  using Feedback = Vector<Scalar>;
  using Options = KernelCappedGdOptions;
  using Components = KernelComponents<Scalar, KernelType>;

  explicit KernelCappedGd(Index dimension, Index rank, KernelType kernel = {},
                          const Options& options = {})
      : kernel_(std::move(kernel)),
        learner_(dimension, checked(dimension, rank, options), options.eta,
                 options.budget.value_or(default_budget_limit)),
        reader_(dimension, false),
        random_(options.seed) {}

  const Action& predict() {
    if (!std::exchange(pending_, true)) learner_.draw(random_, action_);
    return action_;
  }

  template <ExpressionOf<Scalar> Source>
  void update(const Source& sample) {
    const Vector<Wide>& x = reader_.stage(sample);
    if (const double length = locate(x, coordinates_); length > 0) {
      learner_.learn(x, length, coordinates_);
    }
    reader_.commit();
    pending_ = false;
  }

  /// The k principal directions of all samples so far, within the span of those kept.
  [[nodiscard]] Action best() const { return learner_.best(); }

  /// `best()`, or an action from since the last `update`, with the samples that it refers to.
  [[nodiscard]] Components components() const { return components(best()); }
  [[nodiscard]] Components components(const Action& action) const {
    detail::require_count("the rows of action", action.rows(), kept(), kept());
    return {kernel_, samples(), action};
  }

  /// E‖φ(x) − Pφ(x)‖².
  template <ExpressionOf<Scalar> Source>
  [[nodiscard]] double expected_loss(const Source& sample) const {
    Vector<Wide> z;
    const double length = locate(reader_.centred(sample), z);
    return length * length * (std::max)(0.0, 1 - learner_.projector().gain(z));
  }

  /// With a self-set rate, and until a sample is dropped, a bound on the expected regret so far.
  [[nodiscard]] std::optional<double> regret_bound() const { return learner_.regret_bound(); }
  /// The n kept samples as columns, oldest first.
  [[nodiscard]] Action samples() const { return learner_.span().samples(); }
  [[nodiscard]] Index kept() const { return learner_.span().count(); }
  /// How many samples have been dropped.
  [[nodiscard]] std::int64_t dropped() const { return learner_.dropped(); }
  /// r, the number of eigenvectors stored.
  [[nodiscard]] Index stored_rank() const { return learner_.projector().stored(); }
  [[nodiscard]] Index dimension() const { return reader_.dimension(); }
  [[nodiscard]] std::int64_t rounds() const { return reader_.count(); }

 private:
  using Wide = DoubleOf<Scalar>;
  using Argument = KernelArgument<Scalar>;

  /// Stands for infinity. The bound holds for any number above the budget, and a larger one would
  /// cost the trace digits.
  static constexpr double most_features = 1 << 20;
  static constexpr Index default_budget_limit = 2048;
  static constexpr double least_tolerance = 1e-10;
  /// A ‖φ‖² below the first counts as 0, and one above the second is refused.
  static constexpr double least_size = 1e-280;
  static constexpr double largest_size = 1e250;

  [[nodiscard]] Index features(Index dimension) const {
    double count = most_features;
    if constexpr (requires { kernel_.feature_dimension(dimension); }) {
      count = (std::min<double>)(kernel_.feature_dimension(dimension), count);
    }
    return static_cast<Index>(detail::require_between("feature_dimension", count, 1, count));
  }

  [[nodiscard]] detail::SpanSettings checked(Index d, Index k, const Options& options) const {
    const Index count = features(detail::require_dimension(d));
    detail::require_count("rank", k, 1, (std::min)(count, max_kernel_budget));
    const Index budget = options.budget.value_or(std::clamp<Index>(4 * k, 100, max_kernel_budget));
    return {count, k, detail::require_count("budget", budget, k, max_kernel_budget),
            detail::require_between("tolerance", options.tolerance, least_tolerance, 0.5)};
  }

  /// Returns ‖φ(x)‖, and sets z to the coordinates of φ(x)/‖φ(x)‖ in the kept samples' span.
  double locate(const Vector<Wide>& sample, Vector<Wide>& z) const {
    const auto& span = learner_.span();
    const Argument x(sample);
    const double size = std::real(Wide(kernel_(x, x)));
    detail::require_between("kernel(sample, sample)", size, 0, largest_size);
    z.setZero(span.room());
    if (size < least_size) return 0;
    const double length = std::sqrt(size);
    for (Index i = 0; i < kept(); ++i) {
      z[i] = Wide(kernel_(Argument(span.samples().col(i)), x)) / (length * span.lengths()[i]);
    }
    span.to_coordinates(z);
    const double inside = detail::squared_length(z);
    if (!detail::is_finite(inside) || inside > 1.01) {
      detail::fail("kernel must be finite and positive semidefinite, but puts ", inside,
                   " times the sample's squared norm in the span of the kept samples");
    }
    return length;
  }

  friend class detail::Archive;
  friend class detail::Saveable<KernelCappedGd>;
  static constexpr std::string_view saved_name = detail::saved_kernel_name<KernelType>;
  static_assert(saved_name.size() <= 31, "a kernel's saved_name must have at most 31 characters");
  static constexpr detail::Versions saved_versions{.learned = 2, .working = 1};
  /// k is among the fields, as it may exceed d.
  [[nodiscard]] detail::Shape shape() const { return {dimension()}; }
  static std::int64_t least_saved(detail::Shape shape) { return shape.dimension; }
  static KernelCappedGd blank(detail::Shape shape) { return KernelCappedGd(shape.dimension, 1); }

  void fields(detail::Archive& archive) {
    detail::kernel_fields(archive, kernel_);
    auto [count, k, budget, tolerance] = learner_.settings();
    archive(count, k, budget, tolerance);
    archive.require(count == features(dimension()) && k >= 1 && k <= (std::min)(count, budget));
    archive.require(budget <= max_kernel_budget && tolerance >= least_tolerance &&
                    tolerance <= 0.5);
    if (archive.loading())
      learner_ = {dimension(), {count, k, budget, tolerance}, std::nullopt, budget};
    archive(learner_, reader_, random_, pending_);
    archive.require(!reader_.enabled() && learner_.budget_limit() <= max_kernel_budget);
    if (!pending_) return;
    if (archive.loading()) action_.resize(kept(), k);
    archive(action_);
  }

  KernelType kernel_;
  detail::SpanLearner<Wide> learner_;
  /// Checks and counts the samples. It never centres them.
  detail::Centring<Scalar> reader_;
  Random random_;
  Vector<Wide> coordinates_;
  Action action_;
  bool pending_ = false;
};

}  // namespace bandit_pca
