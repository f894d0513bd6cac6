#pragma once

#include <algorithm>
#include <bandit_pca/bandit/eigensolver/error_bars.hpp>
#include <bandit_pca/bandit/eigensolver/first_readings.hpp>
#include <bandit_pca/bandit/eigensolver/pair_filter.hpp>
#include <bandit_pca/bandit/eigensolver/second_opinion.hpp>
#include <bandit_pca/bandit/eigensolver/sweeps.hpp>
#include <bandit_pca/bandit/start.hpp>
#include <bandit_pca/core/learner.hpp>
#include <bandit_pca/core/pending.hpp>
#include <bandit_pca/core/saved_state.hpp>
#include <bandit_pca/readings/loss_estimate.hpp>
#include <bandit_pca/readings/tickets.hpp>
#include <bandit_pca/spectral/eigensystem.hpp>
#include <bit>
#include <cstdint>
#include <limits>
#include <vector>

namespace bandit_pca {

struct BanditEigensolverOptions {
  Seed seed = 0;
};

/// Finds the k directions with the lowest loss w*Lw in the fewest readings, in O(d) a reading, with
/// nothing to tune. It plays what tells it most, whatever that costs: for low regret use
/// `BanditPca`.
///
/// Each reading probes two columns of a basis and turns them by one Jacobi rotation. It has
/// evidence but no theorem: docs/eigensolver.md gives the method and the limit that it is measured
/// against.
template <AnyScalar S = double>
class BanditEigensolver : public detail::Saveable<BanditEigensolver<S>> {
 public:
  using Scalar = S;
  using Action = Vector<Scalar>;
  using Feedback = double;
  using Options = BanditEigensolverOptions;
  using Probe = bandit_pca::Probe<Action>;

  /// Starts in a random basis, so that no target is harder than another.
  explicit BanditEigensolver(Index dimension, Index rank = 1, const Options& options = {})
      : BanditEigensolver(detail::Shape{dimension, rank}, options.seed) {
    const int passes = 2 + static_cast<int>(std::bit_width(static_cast<std::size_t>(dimension)));
    for (int pass = 0; pass < passes; ++pass) {
      for (Index column = 0; column < dimension; ++column) stir(column, 0);
    }
  }

  template <AnyScalar Given>
  requires ExpressionOf<Matrix<Given>, Scalar>
  explicit BanditEigensolver(const StartingBasis<Given>& basis, Index rank = 1,
                             const Options& options = {})
      : BanditEigensolver(detail::Shape{basis.unitary.rows(), rank}, options.seed) {
    detail::copy_unitary(basis.unitary, system_.vectors());
    filter_.start_in_given_basis();
    guessed_ = dimension();
    patience_ = static_cast<double>(2 * parts * dimension());
  }

  /// The guess may have fewer columns than `rank`, or more. Its strength is by default 10d a
  /// column.
  template <AnyScalar Given>
  requires ExpressionOf<Matrix<Given>, Scalar>
  explicit BanditEigensolver(const Guess<Given>& start, Index rank = 1, const Options& options = {})
      : BanditEigensolver(start.directions.rows(), rank, options) {
    start_from(start);
  }

  template <AnyScalar Guessed, AnyScalar Given>
  requires ExpressionOf<Matrix<Guessed>, Scalar> && ExpressionOf<Matrix<Given>, Scalar>
  BanditEigensolver(const Guess<Guessed>& start, const StartingBasis<Given>& basis, Index rank = 1,
                    const Options& options = {})
      : BanditEigensolver(basis, rank, options) {
    start_from(start);
  }

  /// The unit vector to try this round.
  const Action& predict() {
    if (pending_.start()) probe_ = draw(action_);
    return action_;
  }

  /// Ends the round with the loss that was read. Lower is better.
  void update(double loss) {
    pending_.answer(loss);
    read(probe_, loss);
  }

  /// Drops the pending probe, whose measurement failed.
  void discard() { pending_.discard(); }

  /// One more vector to try. Up to `max_in_flight` may await their answers, in any order.
  [[nodiscard]] Probe ask() {
    tickets_.require_room();
    Probe probe{Action(dimension())};
    probe.ticket = tickets_.issue(draw(probe.direction));
    return probe;
  }

  void tell(Ticket ticket, double loss) { read(tickets_.answer(ticket, loss), loss); }
  void discard(Ticket ticket) { tickets_.discard(ticket); }

  /// d×k and orthonormal, the lowest loss first.
  [[nodiscard]] Matrix<Scalar> eigenvectors() const {
    Matrix<Scalar> vectors(dimension(), rank());
    Scalar* next = vectors.data();
    for (const Index i : leaders()) {
      next = std::copy_n(&system_.vectors()(0, filter_.table().column(i)), dimension(), next);
    }
    return vectors;
  }

  /// The loss along each of `eigenvectors()`. Its standard error is infinite at first.
  [[nodiscard]] std::vector<LossEstimate> eigenvalues() const {
    std::vector<LossEstimate> losses;
    for (const Index i : leaders()) losses.push_back(eigenvalue(i));
    return losses;
  }

  /// The first of `eigenvectors()`.
  [[nodiscard]] Action best() const {
    Index first = 0;
    for (Index i = 1; i < rank(); ++i) first = ahead(i, first) ? i : first;
    return system_.vector(filter_.table().column(first));
  }

  /// Estimates k − ‖V*U‖², for U = `eigenvectors()` and the true V: the sum of the squared sines of
  /// the angles between their spans. It is k until anything is known, and O(1) to call.
  [[nodiscard]] double error() const {
    return (std::min)(static_cast<double>(rank()), bars_.error());
  }

  [[nodiscard]] Index dimension() const { return system_.dimension(); }
  [[nodiscard]] Index rank() const { return filter_.rank(); }
  [[nodiscard]] std::int64_t rounds() const { return rounds_; }
  [[nodiscard]] std::size_t in_flight() const { return tickets_.size(); }

 private:
  static constexpr int parts = real_parts<Scalar>;
  /// Readings between reviews: half a sweep, and in few dimensions up to this many, to save time.
  static constexpr double long_period = 128;
  /// The fewest readings from one shift of the level to the next.
  static constexpr std::int64_t least_calm = 500;
  /// A new level is waited out for a sixteenth of the readings so far, up to this many.
  static constexpr std::int64_t longest_dropout = 1000;

  /// In the standard basis.
  BanditEigensolver(detail::Shape shape, Seed seed)
      : system_(checked(shape).dimension),
        filter_(shape.dimension, shape.rank, Eigen::NumTraits<Scalar>::epsilon()),
        sweeps_(shape.dimension, filter_.table().rows()),
        bars_(filter_.table().rows()),
        guard_(shape.dimension),
        tickets_(seed),
        action_(detail::filled(shape.dimension, Scalar{})),
        random_(seed) {}

  static detail::Shape checked(detail::Shape shape) {
    detail::require_count("rank", shape.rank, 1, detail::require_dense_dimension(shape.dimension));
    return shape;
  }

  template <AnyScalar Given>
  void start_from(const Guess<Given>& start) {
    detail::place_guess(start, system_.vectors());
    guessed_ = start.directions.cols();
    patience_ = start.strength.value_or(10 * static_cast<double>(dimension() * guessed_));
    filter_.trust(guessed_, patience_);
  }

  /// Turns a column by a random angle towards a random one of the others from `first` on.
  void stir(Index column, Index first) {
    if (column < first || dimension() - first < 2) return;
    Index other = first + random_.index(dimension() - first - 1);
    if (other >= column) ++other;
    const auto [uniform, phase] = random_.uniform_and_phase<Scalar>();
    const double share = 0.25 + uniform / 2;
    system_.rotate({column, other, phase}, {std::sqrt(1 - share), std::sqrt(share)});
  }

  EIGEN_ALWAYS_INLINE detail::PairProbe draw(Action& direction) {
    const Index lead = filter_.table().column(0);
    const detail::PairProbe probe = warming_up_ && first_.next_repeats()
                                        ? detail::PairProbe{.pair = {lead, lead, {}}}
                                        : sweeps_.next(filter_, bars_, random_);
    system_.combine(probe.pair, probe.cos, probe.sin, direction);
    return probe;
  }

  void read(const detail::PairProbe& probe, double loss) {
    ++rounds_;
    if (warming_up_) return warm_up(probe, loss);
    const double gain = filter_.units().gain(loss);
    const double expected = learn(probe, gain);
    if (guard_.shared().shifted()) return after_shift(gain, expected);
    if (++unreviewed_ >= period_) review();
  }

  /// Screens the gain, takes out what was forecast, and turns the rest into one rotation. Returns
  /// the gain that was forecast.
  double learn(const detail::PairProbe& probe, double gain) {
    const auto forecast = filter_.forecast(probe);
    const auto admitted = guard_.screen(probe, gain, filter_.prior(forecast));
    // The detector may have dropped out for a while. Such readings teach nothing.
    if (guard_.shared().run() > 2 && far_off(gain - forecast.gain)) return forecast.gain;
    const PairRotation rotation = filter_.learn(forecast, admitted, guard_.shared());
    if (rotation.sin != 0) system_.rotate({probe.pair.i, probe.pair.j, turn_of(probe)}, rotation);
    return forecast.gain;
  }

  [[nodiscard]] bool far_off(double residual) const {
    return std::abs(residual) > filter_.range() / 16;
  }

  static Phase turn_of(const detail::PairProbe& probe) {
    return {probe.pair.phase.imaginary() ? 1 : 0};
  }

  /// Holds a reading back. Once there are enough and they vary, it calibrates and learns from them.
  [[gnu::noinline]] void warm_up(const detail::PairProbe& probe, double loss) {
    if (first_.count() == 0) changes_.restart(loss);
    if (stands_out(probe, loss)) return lead_with(probe);
    changes_.add(loss);
    first_.add(probe, loss);
    if (!first_.full()) return;
    if (!changes_.varied()) return search(probe);
    warming_up_ = false;
    filter_.start_anew(first_.calibrate(changes_.step()));
    guard_.restart(filter_.units().gain(first_.typical()));
    for (const auto& held : first_.held()) learn(held.probe, filter_.units().gain(held.loss));
  }

  /// Whether, in a given basis, this is the first pair to read better than the first column, after
  /// others that read exactly the same. Its other column then holds the gain.
  [[nodiscard]] bool stands_out(const detail::PairProbe& probe, double loss) const {
    return filter_.may_surprise() && !filter_.has_guess() && filter_.table().column(0) == 0 &&
           probe.pair.i == 0 && !probe.alone() && !changes_.varied() && first_.past_repeats() &&
           loss < first_.typical();
  }

  /// Warms up anew, from the probe's second column.
  void lead_with(const detail::PairProbe& probe) {
    filter_.swap_ranks(0, filter_.table().rank(probe.pair.j));
    first_ = {};
  }

  /// While the readings do not vary, no probe is worth playing twice. What was guessed or learned
  /// is kept for as many readings as it is worth.
  void search(const detail::PairProbe& probe) {
    if (rank() == dimension()) bars_.total(filter_);
    const bool patient = static_cast<double>(first_.count()) < patience_;
    for (const Index column : {probe.pair.i, probe.pair.j}) stir(column, patient ? guessed_ : 0);
  }

  [[gnu::noinline]] void after_shift(double gain, double expected) {
    // On a quiet rig the residuals change their scale all the time, far below that of the gains.
    if (!guard_.shared().capped() || guard_.shared().bursting() || !far_off(gain - expected)) {
      return guard_.restart(gain);
    }
    const bool lasts = guard_.shared().run() > (std::min)(rounds_ / 16, longest_dropout);
    if (!lasts && !guard_.shared().resolution().shrunk()) return;
    // A level that shifts again at once is noise, such as hum.
    if (rounds_ - shifted_ < least_calm) {
      filter_.widen(gain - expected);
      return guard_.restart(gain);
    }
    shifted_ = rounds_;
    warming_up_ = true;
    first_ = {};
    guessed_ = dimension();
    patience_ = static_cast<double>(rounds_);
  }

  /// The O(d) work that is done every `period_` readings.
  [[gnu::noinline]] void review() {
    filter_.review(static_cast<double>(std::exchange(unreviewed_, 0)));
    const Index tracked = filter_.gains().tracked();
    surveyed_ = (surveyed_ + 1) % tracked;
    if (sweeps_.row() < tracked) bars_.survey(filter_, sweeps_.row());
    if (surveyed_ != sweeps_.row()) bars_.survey(filter_, surveyed_);
    // What is learned of a rival bears on the leader next to it.
    if (sweeps_.row() >= rank()) bars_.survey(filter_, rank() - 1);
    bars_.total(filter_);
    const double memory = filter_.residuals(0).memory();
    // In this order the bounds also hold off the NaN that a forged state can lead to.
    const double period = (std::max)(4.0, (std::min)(long_period, memory / 32));
    period_ = (std::max)(parts * dimension() / 2, static_cast<Index>(period));
  }

  [[nodiscard]] bool ahead(Index i, Index j) const {
    const double lead = filter_.gains()[i] - filter_.gains()[j];
    return lead > 0 || (lead == 0 && i < j);
  }

  /// The first k ranks, by gain. Ranks change only on clear evidence, so they may be out of order.
  [[nodiscard]] std::vector<Index> leaders() const {
    std::vector<Index> ranks;
    for (Index i = 0; i < rank(); ++i) {
      const auto behind = [&](Index j) { return ahead(i, j); };
      ranks.insert(std::find_if(ranks.begin(), ranks.end(), behind), i);
    }
    return ranks;
  }

  [[nodiscard]] LossEstimate eigenvalue(Index i) const {
    if (warming_up_) return {first_.typical(), std::numeric_limits<double>::infinity()};
    const detail::Gains& gains = filter_.gains();
    const double deficit = i < gains.tracked() ? bars_.deficit(i) : 0;
    const double mean = filter_.units().loss(gains[i] + filter_.drift().mean());
    if (deficit >= detail::ErrorBars<parts>::unknown)
      return {mean, std::numeric_limits<double>::infinity()};
    // Capped readings matter if they could move the mean by a fair part of the gains' range.
    const double telling = filter_.range() / (8 * std::sqrt(filter_.residuals(0).variance()));
    // A probe of a pair has about half its power on the leader.
    const double withheld = 2 * guard_.shared().withheld(telling);
    return {mean, filter_.units().unit *
                      std::hypot(std::sqrt(gains.variance(i, 1, i, 0)), deficit, withheld)};
  }

  friend class detail::Archive;
  friend class detail::Saveable<BanditEigensolver>;
  static constexpr std::string_view saved_name = "BanditEigensolver";
  static constexpr detail::Versions saved_versions{.learned = 1, .working = 1};
  [[nodiscard]] detail::Shape shape() const { return {dimension(), rank()}; }
  static std::int64_t least_saved(detail::Shape shape) {
    return std::int64_t{shape.dimension} * shape.dimension;
  }
  static BanditEigensolver blank(detail::Shape shape) { return {shape, Seed{}}; }

  void fields(detail::Archive& archive) {
    archive(system_, filter_, bars_, first_, warming_up_, shifted_, guessed_, patience_, tickets_,
            probe_, pending_, action_, random_, rounds_);
    archive.working([&] { archive(sweeps_, guard_, changes_, unreviewed_, period_, surveyed_); });
    const auto require_valid = [&](const detail::PairProbe& probe) {
      archive.require(probe.valid(dimension(), parts));
    };
    require_valid(probe_);
    tickets_.for_each(require_valid);
    for (const auto& held : first_.held()) require_valid(held.probe);
    archive.require(detail::is_count(rounds_) && guessed_ >= 0 && guessed_ <= dimension());
    archive.require(shifted_ >= -least_calm && shifted_ <= rounds_);
    archive.require(unreviewed_ >= 0 && unreviewed_ <= period_ && period_ <= 1'000'000);
    archive.require(surveyed_ >= 0 && surveyed_ < dimension());
  }

  /// Only its vectors are used: `filter_` estimates the eigenvalues.
  Eigensystem<Scalar> system_;
  detail::PairFilter<parts> filter_;
  detail::Sweeps<parts> sweeps_;
  detail::ErrorBars<parts> bars_;
  detail::SecondOpinion guard_;
  detail::FirstReadings first_;
  /// Of the readings in `first_`.
  detail::Resolution changes_;
  bool warming_up_ = true;
  /// The round of the last shift.
  std::int64_t shifted_ = -least_calm;
  /// The first columns, which `search` leaves alone for `patience_` readings.
  Index guessed_ = 0;
  double patience_ = 0;
  detail::Tickets<detail::PairProbe> tickets_;
  detail::PairProbe probe_;
  detail::Pending pending_;
  Action action_;
  Random random_;
  std::int64_t rounds_ = 0;
  Index unreviewed_ = 0;
  Index period_ = 1;
  Index surveyed_ = 0;
};

}  // namespace bandit_pca
