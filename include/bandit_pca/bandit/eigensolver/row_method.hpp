#pragma once

#include <algorithm>
#include <bandit_pca/bandit/eigensolver/error_bars.hpp>
#include <bandit_pca/bandit/eigensolver/pair_filter.hpp>
#include <bandit_pca/bandit/eigensolver/sweeps.hpp>
#include <bandit_pca/spectral/eigensystem.hpp>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

namespace bandit_pca::detail {

/// Reads only the rows of the leaders and their rivals, and turns the basis after every reading.
/// It finds a few spikes in a few readings a dimension, and creeps where the other gains spread
/// widely. It works on the first `dimension()` columns of the basis.
template <int Parts>
class RowMethod {
 public:
  /// `precision` is the relative rounding error of a probe.
  RowMethod(Index dimension, Index rank, double precision)
      : filter_(dimension, rank, precision),
        sweeps_(dimension, filter_.table().rows()),
        bars_(filter_.table().rows()) {}

  [[nodiscard]] Index dimension() const { return filter_.dimension(); }
  [[nodiscard]] const PairFilter<Parts>& filter() const { return filter_; }
  PairFilter<Parts>& filter() { return filter_; }
  [[nodiscard]] const ErrorBars<Parts>& bars() const { return bars_; }
  [[nodiscard]] Index column(Index rank) const { return filter_.table().column(rank); }

  EIGEN_ALWAYS_INLINE PairProbe next(Random& random) {
    return sweeps_.next(filter_, bars_, random);
  }

  [[nodiscard]] PairProbe alone(Index rank) const { return {{column(rank), column(rank), {}}}; }

  /// Plays the first column alone after this visit. That shows a response soonest.
  void show_leader() { sweeps_.show_leader(); }

  /// Turns a column by a random angle towards another, if both rank from `first` on.
  template <AnyScalar Scalar>
  void stir(Index rank, Index first, Eigensystem<Scalar>& basis, Random& random) const {
    if (rank < first || dimension() - first < 2) return;
    Index other = first + random.index(dimension() - first - 1);
    if (other >= rank) ++other;
    const auto [uniform, phase] = random.uniform_and_phase<Scalar>();
    const double share = 0.25 + uniform / 2;
    basis.rotate({column(rank), column(other), phase}, {std::sqrt(1 - share), std::sqrt(share)});
  }

  /// Makes the columns that rank from `first` on a random basis of their span.
  template <AnyScalar Scalar>
  void shuffle(Index first, Eigensystem<Scalar>& basis, Random& random) const {
    const int passes = 2 + static_cast<int>(std::bit_width(static_cast<std::size_t>(dimension())));
    for (int pass = 0; pass < passes; ++pass) {
      for (Index rank = first; rank < dimension(); ++rank) stir(rank, first, basis, random);
    }
  }

  /// Once a given basis has led to the leaders, shuffles the bulk, so that its gains can rule out
  /// other eigenvalues. Returns whether it did.
  template <AnyScalar Scalar>
  bool leave_given_basis(Eigensystem<Scalar>& basis, Random& random) {
    if (!filter_.given_basis() || filter_.may_surprise() || !bars_.found()) return false;
    shuffle(filter_.gains().tracked(), basis, random);
    filter_.leave_given_basis();
    return true;
  }

  /// Puts the columns in the order of their ranks. Its probes in flight are then void.
  template <AnyScalar Scalar>
  void sort(Eigensystem<Scalar>& basis) {
    for (Index i = 0; i < dimension(); ++i) {
      basis.swap(i, column(i));
      filter_.table().swap_columns(i, filter_.table().rank(i));
    }
  }

  /// Before a new calibration, which only the leaders' rows can give.
  void start_anew() {
    sweeps_.restart();
    bars_.clear();
  }

  /// Counts a reading, and tells whether `review` is due.
  bool count() { return ++unreviewed_ >= period_; }

  /// The O(d) work that is done every so many readings.
  void review() {
    filter_.review(static_cast<double>(std::exchange(unreviewed_, 0)));
    const Index tracked = filter_.gains().tracked();
    const Index k = filter_.rank();
    surveyed_ = (surveyed_ + 1) % tracked;
    if (sweeps_.row() < tracked) bars_.survey(filter_, sweeps_.row());
    if (surveyed_ != sweeps_.row()) bars_.survey(filter_, surveyed_);
    // What is learned of a rival bears on the leader next to it.
    if (sweeps_.row() >= k) bars_.survey(filter_, k - 1);
    bars_.total(filter_);
    const double memory = filter_.residuals(0).memory();
    // In this order the bounds also hold off the NaN that a forged state can lead to.
    const double period = (std::max)(4.0, (std::min)(long_period, memory / 32));
    period_ = (std::max)(Parts * dimension() / 2, static_cast<Index>(period));
  }

  /// The rank of the highest gain.
  [[nodiscard]] Index first() const {
    Index first = 0;
    for (Index i = 1; i < filter_.rank(); ++i) first = ahead(i, first) ? i : first;
    return first;
  }

  /// The first k ranks, by gain.
  [[nodiscard]] std::vector<Index> leaders() const {
    std::vector<Index> ranks;
    for (Index i = 0; i < filter_.rank(); ++i) {
      const auto behind = [&](Index j) { return ahead(i, j); };
      ranks.insert(std::find_if(ranks.begin(), ranks.end(), behind), i);
    }
    return ranks;
  }

  [[nodiscard]] double gain(Index i) const {
    return filter_.gains()[i] + filter_.slow_noise().mean();
  }

  /// Of `gain(i)`.
  [[nodiscard]] double standard_error(Index i) const {
    const Gains& gains = filter_.gains();
    const double deficit = i < gains.tracked() ? bars_.deficit(i) : 0;
    if (deficit >= ErrorBars<Parts>::unknown) return std::numeric_limits<double>::infinity();
    const auto& row = filter_.row((std::min)(i, gains.tracked() - 1));
    const double rounding = row.twins.tied() ? row.twins.step() : 0;
    return std::hypot(std::sqrt(gains.variance(i, 1, i, 0)), deficit, rounding / 2);
  }

 private:
  /// Readings between reviews: half a sweep, and in few dimensions up to this many, to save time.
  static constexpr double long_period = 128;

  /// Ranks change only on clear evidence, so they may be out of order.
  [[nodiscard]] bool ahead(Index i, Index j) const {
    const double lead = filter_.gains()[i] - filter_.gains()[j];
    return lead > 0 || (lead == 0 && i < j);
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(filter_);
    // Version 1 held the error bars here.
    if (archive.version() == 1) archive.drop_range<double>(2 * filter_.table().rows() + 2);
    archive.working([&] { archive(bars_, sweeps_, unreviewed_, period_, surveyed_); });
    if (archive.rebuilding()) {
      for (Index i = 0; i < filter_.gains().tracked(); ++i) bars_.survey(filter_, i);
      bars_.total(filter_);
    }
    archive.require(unreviewed_ >= 0 && unreviewed_ <= period_ && period_ <= 1'000'000);
    archive.require(surveyed_ >= 0 && surveyed_ < dimension());
  }

  PairFilter<Parts> filter_;
  Sweeps<Parts> sweeps_;
  ErrorBars<Parts> bars_;
  Index unreviewed_ = 0;
  Index period_ = 1;
  Index surveyed_ = 0;
};

}  // namespace bandit_pca::detail
