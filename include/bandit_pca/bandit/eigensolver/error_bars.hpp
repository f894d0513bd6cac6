#pragma once

#include <algorithm>
#include <bandit_pca/bandit/eigensolver/spectrum_estimate.hpp>
#include <cmath>
#include <optional>
#include <vector>

namespace bandit_pca::detail {

/// What the spread of the bulk's gains has shown of its eigenvalues.
enum class Bulk {
  undecided,
  below,  ///< None reaches the last leader's gain.
  wide,   ///< They spread too far for that ever to be shown.
  few,    ///< They are too few to tell anything by their spread.
};

/// The claim of a `RowMethod`: how far its leaders are from the true subspace.
///
/// The error is the variance of their angles. It is established once no rival, and no eigenvalue of
/// the bulk, can reach the last leader's gain, and for as long as new readings agree with the old.
template <int Parts>
class ErrorBars {
 public:
  /// The deficit of a row that is not yet `known`.
  static constexpr double unknown = 1e50;

  explicit ErrorBars(Index rows) : rows_(rows) {}

  /// k − ‖V*U‖², if it is established.
  [[nodiscard]] std::optional<double> error() const {
    return steady_ >= steady_reviews ? std::optional(claimed_) : std::nullopt;
  }
  /// The same, whether it is or not.
  [[nodiscard]] double angles() const { return angles_; }
  /// The largest of its terms.
  [[nodiscard]] double widest_angle() const { return widest_; }
  /// Whether the leaders are near enough to build on.
  [[nodiscard]] bool found() const { return angles_ < found_error; }
  [[nodiscard]] Bulk bulk() const { return bulk_; }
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

  void clear() {
    std::fill(rows_.begin(), rows_.end(), Row{});
    angles_ = unknown;
    steady_ = 0;
    bulk_ = Bulk::undecided;
  }

  /// Goes over row i, in O(d).
  void survey(const SpectrumEstimate<Parts>& filter, Index i) {
    if (!known(filter, i)) {
      rows_[i] = {};
      return;
    }
    const Twins& twins = filter.row(i).twins;
    const double variance = (std::max)(twins.for_entries(filter.residuals(i).variance()),
                                       twins.step() * twins.step() / 12);
    const Index tracked = filter.gains().tracked();
    const double tied = tied_share * std::abs(filter.gains()[i] - filter.gains().level());
    double angles = 0;
    double widest = 0;
    double deficit = 0;
    for (Index j = (std::max)(i + 1, filter.rank()); j < filter.dimension(); ++j) {
      const PairSetting pair = filter.setting(i, j);
      const double doubt = j < tracked ? doubted * std::sqrt(pair.gap_variance) : 0;
      const double gap = (std::max)(0.0, pair.gap - doubt - tied);
      for (const PairEvidence& part : filter.table()(i, j)) {
        const double angle =
            variance / (gap * (std::min)(part.stiffness, part.count * gap) + variance);
        angles += angle;
        widest = (std::max)(widest, angle);
        // A spike takes some time to be found after it could have shown.
        deficit += variance / (part.stiffness + pair.prior_stiffness(part.count + 1e-3) / 3);
      }
    }
    if (i + 1 == filter.rank()) widest_ = widest;
    rows_[i] = {.error = angles / (1 + angles),
                .deficit = (std::max)(deficit_margin * deficit, filter.row(i).rise / 2)};
  }

  /// Adds up the rows, in O(k).
  void total(const SpectrumEstimate<Parts>& filter) {
    angles_ = hidden_ = 0;
    if (filter.rank() == filter.dimension()) return;
    bool agreed = true;
    for (Index i = 0; i < filter.rank(); ++i) {
      angles_ += rows_[i].error;
      agreed = agreed && filter.residuals(i).seen() > filter.row(i).doubted_until;
    }
    angles_ = (std::max)(angles_, filter.unchecked());
    bulk_ = judge_bulk(filter);
    const bool established = bulk_ == Bulk::below && rivals_are_below(filter) && agreed;
    // Without noise these all swing from review to review, and a loop would stop at the lowest.
    const double share = 1 / static_cast<double>(filter.rank());
    steady_ = established ? (std::min)(steady_ + share, steady_reviews) : 0;
    claimed_ =
        (std::max)(angles_ * excess(filter), (1 - claim_fall * share) * (std::min)(1.0, claimed_));
  }

 private:
  static constexpr double found_error = 0.1;
  /// A gap to a rival counts as this many standard errors less than it seems.
  static constexpr double doubted = 3;
  /// Gains this close, as a share of their height, tie. Without noise their standard errors fall
  /// faster than their errors.
  static constexpr double tied_share = 1e-4;
  /// A row of fewer readings has not shown its variance, however short it is.
  static constexpr double least_readings = 24;
  /// A column that is still rising has further to go than its steps suggest.
  static constexpr double deficit_margin = 2;
  /// The same again for a claim, since a loop stops at the lowest `error()` of all.
  static constexpr double rise_margin = 2;
  /// The spread of n gains in a random basis gives the norm of one spike. In under one run of a
  /// hundred it gives less than exp(−this/√n) of it.
  static constexpr double norm_scatter = Parts == 1 ? 4.5 : 3.5;
  static constexpr double least_bulk = 12;
  /// Before this many sweeps no spread has been measured. After that many it is still measured at
  /// half its size, as the leaders were turning.
  static constexpr double least_sweeps = 3;
  static constexpr double settling_sweeps = 8;
  /// For about this many sweeps after converging, the error may be up to so many times the angles'.
  static constexpr double converging_sweeps = 24;
  static constexpr double converging_excess = 40;
  /// The bulk is wide if its norm is this many times the last leader's height. A spike that is half
  /// found leaves one.
  static constexpr double wide_norm = 1.5;

  /// For each leader: the reviews for which a claim must have held, and the most that one lowers
  /// it.
  static constexpr double steady_reviews = 4;
  static constexpr double claim_fall = 0.6;

  struct Row {
    double error = 1;
    double deficit = unknown;

    void fields(Archive& archive) { archive(error, deficit); }
  };

  /// Leaders that converge by discarding old readings leave their error along the narrowest gap,
  /// and not spread over the bulk as noise does.
  static double excess(const SpectrumEstimate<Parts>& filter) {
    const Index last = filter.rank() - 1;
    const Residuals& row = filter.residuals(last);
    const double discarded = 1 - row.memory() / (row.seen() + 1e-9);
    return 1 + converging_excess * discarded * discarded /
                   (1 + std::pow(filter.sweeps(last) / converging_sweeps, 2));
  }

  /// No eigenvalue of the bulk lies further above its level than its Frobenius norm, and what the
  /// scout has taken from it. Sets `hidden_`.
  Bulk judge_bulk(const SpectrumEstimate<Parts>& filter) {
    const Gains& gains = filter.gains();
    const Index scout = gains.tracked() - 1;
    const auto columns = static_cast<double>(filter.dimension() - gains.tracked());
    const double height = gains[filter.rank() - 1] - gains.level();
    const double scouted = (std::max)(0.0, gains[scout] - gains.level());
    const double norm = std::exp(norm_scatter / std::sqrt((std::max)(columns, least_bulk))) *
                        std::sqrt(filter.bulk_norm(gains.spread_bound()));
    hidden_ = height > 1e-50 ? (std::min)({norm, scouted + deficit(scout), height}) / height : 1;

    const bool read = filter.sweeps(0) >= least_sweeps;
    if (read && std::sqrt(filter.bulk_norm(gains.least_spread())) > wide_norm * height)
      return Bulk::wide;
    if (columns < least_bulk) return Bulk::few;
    const double top =
        scouted + norm * std::hypot(1.0, settling_sweeps / (filter.sweeps(0) + 1e-9));
    // In a given basis an eigenvalue can lie wholly off the diagonal.
    return read && !filter.given_basis() && top < height ? Bulk::below : Bulk::undecided;
  }

  [[nodiscard]] bool rivals_are_below(const SpectrumEstimate<Parts>& filter) const {
    const Gains& gains = filter.gains();
    const Index last = filter.rank() - 1;
    for (Index j = last + 1; j + 1 < gains.tracked(); ++j) {
      if (rise_margin * deficit(j) >= gains[last] - gains[j]) return false;
    }
    return true;
  }

  friend class Archive;
  void fields(Archive& archive) {
    for (Row& row : rows_) archive(row);
    archive(angles_, claimed_, steady_, hidden_, widest_);
    archive.choice(bulk_, Bulk::few);
    archive.require(angles_ >= 0 && claimed_ >= 0);
  }

  std::vector<Row> rows_;
  double angles_ = unknown;
  double claimed_ = 1;
  double steady_ = 0;
  Bulk bulk_ = Bulk::undecided;
  double hidden_ = 1;
  double widest_ = 0;
};

}  // namespace bandit_pca::detail
