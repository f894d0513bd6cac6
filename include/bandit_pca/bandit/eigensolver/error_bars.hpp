#pragma once

#include <algorithm>
#include <bandit_pca/bandit/eigensolver/second_opinion.hpp>
#include <bandit_pca/bandit/eigensolver/spectrum_estimate.hpp>
#include <cmath>
#include <vector>

namespace bandit_pca::detail {

/// Estimates how far the leaders are from the true subspace, one row at a time.
///
/// Most of that is the variance of their angles. But an eigenvalue near theirs that no column has
/// found would leave an error that no residual shows, so it also bounds what may be hidden.
template <int Parts>
class ErrorBars {
 public:
  /// The deficit of a row that is not yet `known`.
  static constexpr double unknown = 1e50;

  explicit ErrorBars(Index rows) : rows_(rows) {}

  /// k − ‖V*U‖².
  [[nodiscard]] double error() const { return error_; }
  /// By how much the gain of rank i may still lie below its eigenvalue.
  [[nodiscard]] double deficit(Index i) const { return rows_[i].deficit; }
  /// The share of the last leader's height above the bulk that an eigenvalue not yet found may
  /// have.
  [[nodiscard]] double hidden() const { return hidden_; }

  /// Whether row i has had the readings to judge by. Until then its variance and gain are guesses.
  static bool known(const SpectrumEstimate<Parts>& filter, Index i) {
    return filter.sweeps(i) >= 0.5 && !filter.may_surprise() &&
           filter.residuals(i).seen() >= least_readings;
  }

  /// Goes over row i, in O(d).
  void survey(const SpectrumEstimate<Parts>& filter, Index i) {
    if (!known(filter, i)) {
      rows_[i] = {};
      return;
    }
    const double rounding = filter.resolution() * filter.resolution() / 12;
    const double all = filter.residuals(i).variance();
    const double variance =
        (std::max)(filter.row(i).twins.for_entries(all), (std::min)(all, rounding));
    const Index tracked = filter.gains().tracked();
    // A bulk of one column is no average, so its gap is in some doubt too.
    const double bulk_doubted = tracked + 1 == filter.dimension() ? 1 : 0;
    const double tied = tied_share * std::abs(filter.gains()[i] - filter.gains().level());
    double angles = 0;
    double deficit = 0;
    for (Index j = (std::max)(i + 1, filter.rank()); j < filter.dimension(); ++j) {
      const PairSetting pair = filter.setting(i, j);
      const double doubt = (j < tracked ? doubted : bulk_doubted) * std::sqrt(pair.gap_variance);
      const double gap = (std::max)(0.0, pair.gap - doubt - tied);
      for (const PairEvidence& part : filter.table()(i, j)) {
        angles += variance / (gap * (std::min)(part.stiffness, part.count * gap) + variance);
        // In a given basis the whole error may lie in one entry, whose readings pass for glitches.
        if (filter.given_basis() && SecondOpinion::recurring(part.surprises))
          angles += possible_tie;
        // A spike takes some time to be found after it could have shown.
        deficit += variance / (part.stiffness + pair.prior_stiffness(part.count + 1e-3) / 3);
      }
    }
    rows_[i] = {.error = angles / (1 + angles),
                .deficit = (std::max)(deficit_margin * deficit, filter.row(i).rise / 2)};
  }

  /// Adds up the rows, in O(k).
  void total(const SpectrumEstimate<Parts>& filter) {
    const Index k = filter.rank();
    error_ = hidden_ = 0;
    if (k == filter.dimension()) return;
    for (Index i = 0; i < k; ++i) error_ += rows_[i].error;
    if (filter.gains().tracked() > k) error_ += unseen_error(filter);
    error_ = (std::max)(error_, filter.unchecked());
  }

 private:
  /// A gap to a rival counts as this many standard errors less than it seems.
  static constexpr double doubted = 3;
  /// Gains this close, as a share of their height, tie. Without noise their standard errors fall
  /// faster than their errors.
  static constexpr double tied_share = 1e-4;
  /// A row of fewer readings has not shown its variance, however short it is.
  static constexpr double least_readings = 24;
  /// A column that is still rising has further to go than its steps suggest.
  static constexpr double deficit_margin = 2;
  /// The error to report for a tie that the bulk's spread suggests, and for one that merely nothing
  /// rules out yet. A true tie leaves 0.5.
  static constexpr double suggested_tie = 0.3;
  static constexpr double possible_tie = 0.075;
  /// The spread of n gains gives the norm of one spike only to within about this over √n.
  static constexpr double norm_margin = 1.2;
  static constexpr double norm_scatter = 3;
  /// A loop stops at the lowest `error()` of all, so ruling out a tie takes wider margins than
  /// steering the scout does: on a deficit, and on the norm while that is the only evidence.
  static constexpr double rise_margin = 2;
  static constexpr double unscouted_margin = 3;
  /// The spread of fewer gains says little of the eigenvalues behind them.
  static constexpr double least_bulk = 12;
  /// The least squared share of its height that the last leader's narrowest gap counts as.
  static constexpr double narrowest = 0.05;

  struct Row {
    double error = 1;
    double deficit = unknown;

    void fields(Archive& archive) { archive(error, deficit); }
  };

  /// What the rivals and the bulk may add to the last leader's error. Sets `hidden_`.
  double unseen_error(const SpectrumEstimate<Parts>& filter) {
    const Gains& gains = filter.gains();
    const Index last = filter.rank() - 1;
    const Index scout = gains.tracked() - 1;
    const double own = rows_[last].error;
    const double height = gains[last] - gains.level();
    hidden_ = 1;
    if (!(height > 1e-50)) return (1 - own) / 2;

    // The top of the bulk is no higher than the scout could still rise, nor than the bulk's norm.
    const auto bulk = static_cast<double>(filter.dimension() - gains.tracked());
    const auto top = [&](double norm, double rise) {
      const double highest = std::clamp(gains[scout] - gains.level(), 0.0, norm) + rise;
      return (std::min)({highest, bulk < least_bulk ? highest : norm, height}) / height;
    };
    const double likely =
        top(norm_margin * std::sqrt(filter.bulk_norm(gains.spread())), deficit(scout));
    const double norm = (norm_margin + norm_scatter / std::sqrt(bulk)) *
                        std::sqrt(filter.bulk_norm(gains.spread_bound()));
    hidden_ = top(norm, deficit(scout));
    const double possible = top(deficit(scout) < unknown ? norm : unscouted_margin * norm,
                                rise_margin * deficit(scout));

    // With steps that suit a gap 1/x times as wide, an error falls only as T^−2x.
    const double step_gap =
        PairSetting{.gap = height, .hidden_variance = filter.bulk_variance()}.cautious_gap();
    const auto creep = [&](double share) {
      return share * std::pow(own, 2 * (1 - share) * height / step_gap);
    };
    double tie = (std::max)(suggested_tie * creep(likely), possible_tie * creep(possible));
    // A rival may yet rise by its deficit.
    for (Index j = last + 1; j < scout; ++j) {
      if (rise_margin * deficit(j) > gains[last] - gains[j]) tie = (std::max)(tie, possible_tie);
    }
    // What the other leaders lack lies in the bulk, and turns a weak last leader towards it.
    double lacking = 0;
    for (Index i = 0; i < last; ++i) lacking += deficit(i) / height;
    tie = (std::max)(tie, (std::min)(possible_tie, lacking * lacking));
    // Where old readings keep being discarded, what is left lies along the narrowest gap.
    const bool converging = 4 * filter.residuals(last).memory() < filter.residuals(last).seen();
    const double slow = own * likely / (std::max)(narrowest, (1 - likely) * (1 - likely));
    return (1 - own) * (tie + (converging ? slow : 0));
  }

  friend class Archive;
  void fields(Archive& archive) {
    for (Row& row : rows_) archive(row);
    archive(error_, hidden_);
  }

  std::vector<Row> rows_;
  double error_ = unknown;
  double hidden_ = 1;
};

}  // namespace bandit_pca::detail
