#pragma once

#include <algorithm>
#include <bandit_pca/bandit/eigensolver/pair_filter.hpp>
#include <cmath>
#include <vector>

namespace bandit_pca::detail {

/// Estimates how far the leaders are from the true subspace, one row at a time.
class ErrorBars {
 public:
  explicit ErrorBars(Index rows) : rows_(rows) {}

  /// k − ‖V*U‖².
  [[nodiscard]] double error() const { return error_; }
  /// By how much the gain of rank i may still lie below its eigenvalue.
  [[nodiscard]] double deficit(Index i) const { return rows_[i].deficit; }
  /// The share of the last leader's height above the bulk that an eigenvalue not yet found may
  /// have.
  [[nodiscard]] double hidden() const { return hidden_; }

  /// Goes over row i, in O(d).
  template <int Parts>
  void survey(const PairFilter<Parts>& filter, Index i) {
    const Gains& gains = filter.gains();
    const double variance = filter.row(i).entry_variance();
    const Index k = filter.rank();
    double angles = 0;
    double deficit = 0;
    for (Index j = (std::max)(i + 1, k); j < filter.dimension(); ++j) {
      double gap = gains[i] - gains[j];
      if (j < gains.tracked()) {
        gap -= doubted * std::sqrt(gains.gap_variance(i, j)) + rival_deficit(filter, j);
      }
      gap = (std::max)(gap, 0.0);
      for (const PairEvidence& part : filter.table()(i, j)) {
        const double stiffness = (std::min)(part.stiffness, part.count * gap);
        if (i < k) angles += variance / (gap * stiffness + variance);
        deficit += variance / (std::max)(part.stiffness, 1e-9 * std::sqrt(variance));
      }
    }
    // A row that has had no sweep of its own has only a guess of its variance.
    const bool swept =
        2 * filter.row(i).seen() >= static_cast<double>(Parts * (filter.dimension() - 1 - i));
    rows_[i] = swept
                   ? Row{.error = angles / (1 + angles),
                         .deficit = (std::max)(deficit_margin * deficit, filter.row(i).rise() / 2)}
                   : Row{};
  }

  /// Adds up the rows, in O(k).
  template <int Parts>
  void total(const PairFilter<Parts>& filter) {
    const Gains& gains = filter.gains();
    const Index k = filter.rank();
    error_ = hidden_ = 0;
    if (k == filter.dimension()) return;
    for (Index i = 0; i < k; ++i) error_ += rows_[i].error;
    const Index scout = gains.tracked() - 1;
    if (scout < k) return;
    const double height = gains[k - 1] - gains.level();
    if (!(height > 1e-50)) {
      hidden_ = 1;
      error_ += (1 - rows_[k - 1].error) * tie_error;
      return;
    }
    // The top of the bulk is no higher than the scout could still rise, nor than the bulk's norm.
    const double found = (std::max)(0.0, gains[scout] - gains.level());
    const auto top = [&](double norm) {
      const double reach = (std::min)(found, norm) + deficit(scout);
      return (std::min)(1.0, (reliable_bulk(filter) ? (std::min)(reach, norm) : reach) / height);
    };
    // With steps that suit a gap 1/x times as wide, an error falls only as T^−2x.
    const double last = rows_[k - 1].error;
    const auto creep = [&](double share) {
      const double pace = (1 - share) * height / filter.cautious_gap(height);
      return (1 - last) * share * tie_error * std::pow(last, 2 * pace);
    };
    const auto bulk = static_cast<double>(filter.dimension() - gains.tracked());
    const double margin = norm_margin + norm_scatter / std::sqrt(bulk);
    hidden_ = top(margin * std::sqrt(filter.bulk_norm(gains.spread_bound())));
    bulk_top_ = hidden_ * height;
    const double likely = top(norm_margin * std::sqrt(filter.bulk_norm(gains.spread())));
    // Where old readings keep being discarded, what is left of the error lies along the narrowest
    // gap.
    if (filter.row(k - 1).converging())
      error_ += last * likely / (std::max)(narrowest, (1 - likely) * (1 - likely));
    error_ += (std::max)(creep(likely), unseen_odds * creep(hidden_));
  }

 private:
  /// A gap to a rival counts as this many standard errors less than it seems.
  static constexpr double doubted = 2;
  /// The error that a tie with a hidden eigenvalue leaves.
  static constexpr double tie_error = 0.5;
  /// The chance of a tie that nothing suggests and nothing yet rules out.
  static constexpr double unseen_odds = 0.15;
  /// The spread of the gains gives the norm of one spike only roughly.
  static constexpr double norm_margin = 1.2;
  static constexpr double narrowest = 0.05;
  static constexpr double norm_scatter = 3;
  /// A column that is still rising has further to go than its steps suggest.
  static constexpr double deficit_margin = 1.5;
  /// The spread of fewer gains says little of the eigenvalues behind them.
  static constexpr Index least_bulk = 12;

  struct Row {
    double error = 1;
    double deficit = 1e50;

    void fields(Archive& archive) { archive(error, deficit); }
  };

  template <int Parts>
  static bool reliable_bulk(const PairFilter<Parts>& filter) {
    return filter.dimension() - filter.gains().tracked() >= least_bulk;
  }

  template <int Parts>
  [[nodiscard]] double rival_deficit(const PairFilter<Parts>& filter, Index j) const {
    // What a rival lacks of its eigenvalue lies in the bulk.
    if (j + 1 < filter.gains().tracked()) return (std::min)(deficit(j), bulk_top_);
    if (!reliable_bulk(filter)) return deficit(j);
    return (std::min)(deficit(j), std::sqrt(filter.bulk_norm(filter.gains().spread())) / 2);
  }

  friend class Archive;
  void fields(Archive& archive) {
    for (Row& row : rows_) archive(row);
    archive(error_, hidden_, bulk_top_);
  }

  std::vector<Row> rows_;
  double error_ = 1e50;
  double hidden_ = 1;
  double bulk_top_ = 1e50;
};

}  // namespace bandit_pca::detail
