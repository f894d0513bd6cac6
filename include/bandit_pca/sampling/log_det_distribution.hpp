#pragma once

#include <bandit_pca/sampling/slot_table.hpp>
#include <bandit_pca/weights/log_det_series.hpp>

namespace bandit_pca {

/// The probabilities λ = (1−γ)μ + γ/d over the log-det weights μᵢ = 1/(aᵢ + β). Renormalising after
/// two of the aᵢ change, and drawing an index, both take amortised O(1) and are exact to within
/// 1e-9.
///
/// The aᵢ stay with the caller, and `renormalise` may add a constant to them all.
class LogDetDistribution {
 public:
  /// `values` are the aᵢ, and `exploration` is γ.
  LogDetDistribution(Vector<double>& values, double exploration)
      : series_(detail::require_dense_dimension(values.size())),
        table_(values.size()),
        exploration_(detail::require_between("gamma", exploration, 0, 1)),
        floor_(exploration / static_cast<double>(values.size())) {
    renormalise(values);
  }

  [[nodiscard]] Index size() const { return series_.size(); }
  [[nodiscard]] double probability(Index i) const { return mixed(1 / series_.value(i)); }

  /// All of μ and all of λ, to rounding, in O(d).
  [[nodiscard]] Vector<double> weights() const { return series_.weights(); }
  [[nodiscard]] Vector<double> probabilities() const {
    Vector<double> result = weights();
    result = result.unaryExpr([this](double weight) { return mixed(weight); });
    return result;
  }

  /// 1/λᵢ, in one division: every round waits for it.
  [[nodiscard]] double rarity(Index i) const {
    const auto [top, bottom] = fraction(i);
    return bottom / top;
  }

  /// What the draws allow for. They are exact because `probability(i)` never passes it.
  [[nodiscard]] double probability_cap(Index i) const { return table_.covered(i); }

  Index draw(Random& random) const {
    return table_.draw(random, [this](Index i) { return fraction(i); });
  }

  /// After any change to `values`, in O(d).
  [[gnu::noinline]] void renormalise(Vector<double>& values) {
    detail::require_count("the size of values", values.size(), size(), size());
    series_.anchor(values);
    table_.lay_out([this](Index i) { return mixed(series_.weight_bound(i)); });
    changes_left_ = changes_an_anchor * size();
  }

  /// After a change to entries i and j alone, where j may be i.
  EIGEN_ALWAYS_INLINE void renormalise(Vector<double>& values, Index i, Index j) {
    detail::require_count("the size of values", values.size(), size(), size());
    detail::require_count("i", i, 0, size() - 1);
    detail::require_count("j", j, 0, size() - 1);
    detail::require_finite("values", values[i] + values[j]);
    const bool followed = --changes_left_ > 0 && series_.follow(i, values[i], j, values[j]) &&
                          cover(i) && cover(j) && cover_hub();
    if (!followed) renormalise(values);
  }

 private:
  /// Changes a direction after which the running sums are made anew, before rounding builds up.
  static constexpr Index changes_an_anchor = 64;

  [[nodiscard]] double mixed(double weight) const { return (1 - exploration_) * weight + floor_; }

  /// λᵢ, as a numerator and a denominator.
  [[nodiscard]] std::pair<double, double> fraction(Index i) const {
    return {(1 - exploration_) + floor_ * series_.value(i), series_.value(i)};
  }

  bool cover(Index i) { return table_.cover(i, mixed(series_.weight_bound(i))); }

  /// The hub's weight has no bound, as it is outside the series.
  bool cover_hub() {
    const auto [top, bottom] = fraction(series_.hub());
    return table_.covers(series_.hub(), top, bottom) || table_.cover(series_.hub(), top / bottom);
  }

  friend class detail::Archive;
  /// If the archive is `rebuilding`, the owner of the values must then `renormalise` them.
  void fields(detail::Archive& archive) {
    archive.working([&] { archive(series_, table_); });
    archive(exploration_);
    archive.working([&] { archive(changes_left_); });
    archive.require(exploration_ >= 0 && exploration_ <= 1 && detail::is_count(changes_left_));
    if (archive.loading()) floor_ = exploration_ / static_cast<double>(size());
  }

  detail::LogDetSeries series_;
  detail::SlotTable table_;
  double exploration_;
  /// γ/d.
  double floor_;
  Index changes_left_ = 0;
};

}  // namespace bandit_pca
