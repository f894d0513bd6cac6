#pragma once

#include <algorithm>
#include <bandit_pca/bandit/eigensolver/deflation.hpp>
#include <bandit_pca/bandit/eigensolver/first_readings.hpp>
#include <bandit_pca/bandit/eigensolver/handover.hpp>
#include <bandit_pca/bandit/eigensolver/kept_answer.hpp>
#include <bandit_pca/bandit/eigensolver/row_method.hpp>
#include <bandit_pca/bandit/eigensolver/second_opinion.hpp>
#include <bandit_pca/bandit/eigensolver/turn_watch.hpp>
#include <bandit_pca/bandit/eigensolver/whole/whole_method.hpp>
#include <bandit_pca/bandit/start.hpp>
#include <bandit_pca/core/learner.hpp>
#include <bandit_pca/core/saved_state.hpp>
#include <bandit_pca/detector/held_readings.hpp>
#include <bandit_pca/readings/loss_estimate.hpp>
#include <bandit_pca/readings/probes_in_flight.hpp>
#include <bandit_pca/spectral/eigensystem.hpp>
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
/// It is Jacobi's method, on entries that it reads by probing two columns of a basis. It starts on
/// the rows of the best columns, and goes on to the whole matrix if those cannot establish an
/// answer. It has evidence but no theorem: docs/eigensolver.md gives the method and the limit that
/// it is measured against.
template <AnyScalar S = double>
class BanditEigensolver
    : public detail::Saveable<BanditEigensolver<S>>,
      public detail::ProbesInFlight<BanditEigensolver<S>, detail::PairProbe, Probe<Vector<S>>> {
 public:
  using Scalar = S;
  using Action = Vector<Scalar>;
  using Feedback = double;
  using Options = BanditEigensolverOptions;
  using Probe = bandit_pca::Probe<Action>;

  /// Starts in a random basis, so that no target is harder than another.
  explicit BanditEigensolver(Index dimension, Index rank = 1, const Options& options = {})
      : BanditEigensolver(detail::Shape{dimension, rank}, options.seed) {
    rows_.shuffle(0, system_, random_);
  }

  template <AnyScalar Given>
  requires ExpressionOf<Matrix<Given>, Scalar>
  explicit BanditEigensolver(const StartingBasis<Given>& basis, Index rank = 1,
                             const Options& options = {})
      : BanditEigensolver(detail::Shape{basis.unitary.rows(), rank}, options.seed) {
    detail::copy_unitary(basis.unitary, system_.vectors());
    filter().start_in_given_basis();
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

  /// d×k and orthonormal, the lowest loss first.
  [[nodiscard]] Matrix<Scalar> eigenvectors() const {
    if (!rows_answer()) return answer_.vectors();
    Matrix<Scalar> vectors(dimension(), rank());
    Scalar* next = vectors.data();
    for (const Index i : rows_.leaders()) next = std::copy_n(leader(i), dimension(), next);
    return vectors;
  }

  /// The loss along each of `eigenvectors()`. Its standard error is infinite at first, and while
  /// the readings are of other directions.
  [[nodiscard]] std::vector<LossEstimate> eigenvalues() const {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    std::vector<LossEstimate> losses;
    if (stage_ == Stage::rows && !warming_up_) {
      for (const Index i : rows_.leaders())
        losses.push_back(eigenvalue(rows_.gain(i), rows_.standard_error(i)));
    } else if (stage_ == Stage::whole && !warming_up_) {
      for (Index i = 0; i < rank(); ++i)
        losses.push_back(eigenvalue(whole_.matrix().gain(i), whole_.standard_error(i)));
      // Until the first epoch ends they are in the rows' order.
      std::sort(losses.begin(), losses.end(),
                [](const auto& a, const auto& b) { return a.mean < b.mean; });
    }
    losses.resize(rank(), {sign() * first_.typical(), infinity});
    if (answer_.holds() && stage_ != Stage::deflation && strayed()) {
      for (LossEstimate& loss : losses) loss.standard_error = infinity;
    }
    return losses;
  }

  /// The first of `eigenvectors()`.
  [[nodiscard]] Action best() const {
    Action first(dimension());
    std::copy_n(rows_answer() ? leader(rows_.first()) : answer_.vectors().data(), dimension(),
                first.data());
    return first;
  }

  /// The first of `eigenvalues()`.
  [[nodiscard]] LossEstimate best_loss() const { return eigenvalues().front(); }

  /// Estimates k − ‖V*U‖², for U = `eigenvectors()` and the true V: the sum of the squared sines of
  /// the angles between their spans, in O(1). It is k until the readings have ruled out any other
  /// eigenvalue among the lowest k, and again while new readings contradict the old.
  [[nodiscard]] double error() const {
    const auto k = static_cast<double>(rank());
    if (rank() == dimension()) return first_.full() || !warming_up_ ? 0 : k;
    if (warming_up_ || detector().out() || (stage_ != Stage::whole && !rows_answer())) return k;
    if (stage_ == Stage::whole && whole_.surprised()) return k;
    const double claim = stage_ == Stage::whole
                             ? whole_.error().value_or(k)
                             : rows_.bars().error().value_or(k) + deflation_.error();
    return (std::min)(k, claim + turns_.excess());
  }

  [[nodiscard]] Health health() const {
    Health seen = detector().health();
    // Only readings that depend on the probes can establish an answer.
    seen.responds = seen.responds || (rank() < dimension() && error() < 0.1);
    return seen;
  }

  [[nodiscard]] Index dimension() const { return system_.dimension(); }
  [[nodiscard]] Index rank() const { return answer_.vectors().cols(); }

 private:
  using Flight = detail::ProbesInFlight<BanditEigensolver, detail::PairProbe, Probe>;
  friend Flight;
  using Flight::pending_, Flight::probe_, Flight::rounds_, Flight::tickets_;

  using Verdict = detail::Detector::Verdict;
  using Trust = typename detail::KeptAnswer<Scalar>::Trust;

  enum class Stage {
    rows,       ///< `rows_` seeks the leaders.
    deflation,  ///< `rows_` seeks a loss far above the rest, to leave its column out.
    whole,      ///< `whole_` has taken over.
  };

  static constexpr int parts = real_parts<Scalar>;
  static constexpr double precision = Eigen::NumTraits<Scalar>::epsilon();
  /// Up to this dimension the whole matrix is allocated at once, and no round allocates.
  static constexpr Index preallocated = 64;
  /// In squared sines. Less takes more of the leaders' own errors for a change.
  static constexpr double stray = 0.15;
  /// An outage is sat out for this share of the readings so far, up to so many.
  static constexpr double patience_share = 0.0625;
  static constexpr double longest_dropout = 1000;

  /// In the standard basis.
  BanditEigensolver(detail::Shape shape, Seed seed)
      : system_(checked(shape).dimension),
        rows_(shape.dimension, shape.rank, precision),
        whole_(shape.rank),
        handover_(shape.dimension, shape.rank),
        answer_(shape.dimension, shape.rank),
        turns_(shape.dimension, shape.rank),
        guard_(shape.dimension),
        action_(detail::filled(shape.dimension, Scalar{})),
        random_(seed) {
    if (dimension() <= preallocated && rank() < dimension()) whole_.reserve(dimension());
  }

  static detail::Shape checked(detail::Shape shape) {
    detail::require_count("rank", shape.rank, 1, detail::require_dense_dimension(shape.dimension));
    return shape;
  }

  template <AnyScalar Given>
  void start_from(const Guess<Given>& start) {
    detail::place_guess(start, system_.vectors());
    guessed_ = start.directions.cols();
    patience_ = start.strength.value_or(10 * static_cast<double>(dimension() * guessed_));
    filter().trust(guessed_, patience_);
  }

  detail::PairFilter<parts>& filter() { return rows_.filter(); }
  [[nodiscard]] const detail::PairFilter<parts>& filter() const { return rows_.filter(); }
  [[nodiscard]] const detail::Calibration& units() const { return filter().units(); }
  [[nodiscard]] const detail::Detector& detector() const { return guard_.detector(); }
  [[nodiscard]] bool bursting() const { return detector().tails().bursting(); }
  /// Whether the rows give the answer, and not `answer_`.
  [[nodiscard]] bool rows_answer() const { return stage_ == Stage::rows && !answer_.holds(); }
  [[nodiscard]] double sign() const { return stage_ == Stage::deflation ? -1 : 1; }
  /// The entries of the column that ranks i-th.
  [[nodiscard]] const Scalar* leader(Index i) const {
    return &system_.vectors()(0, stage_ == Stage::whole ? i : rows_.column(i));
  }
  [[nodiscard]] auto leaders() const {
    return [this](Index i) { return leader(i); };
  }
  [[nodiscard]] double overlap(Index i, Index j) const { return answer_.overlap(i, leader(j)); }
  /// Whether the leaders span something else than `answer_`.
  [[nodiscard]] bool strayed() const {
    auto distance = static_cast<double>(rank());
    for (Index i = 0; i < rank(); ++i) {
      for (Index j = 0; j < rank(); ++j) distance -= overlap(i, j);
    }
    return distance > stray;
  }
  /// The readings that were not skipped.
  [[nodiscard]] double now() const {
    return static_cast<double>(rounds_ - detector().health().skipped);
  }

  [[nodiscard]] const Action& action() const { return action_; }
  EIGEN_ALWAYS_INLINE void draw(detail::PairProbe& probe) { probe = draw(action_); }

  Probe draw_aside(detail::PairProbe& record) {
    if (stage_ == Stage::rows && handover_.due_for_batch(rows_, ++unanswered_, now())) hand_over();
    Probe probe{Action(dimension())};
    record = draw(probe.direction);
    return probe;
  }

  EIGEN_ALWAYS_INLINE detail::PairProbe draw(Action& direction) {
    detail::PairProbe probe;
    if (stage_ == Stage::whole) {
      if (whole_.due()) close_epoch();
      probe = whole_.next(random_);
    } else if (warming_up_ && first_.next_repeats()) {
      probe = rows_.alone(0);
    } else if (handover_.next_repeats()) {
      probe = rows_.alone(rows_.dimension() - 1);
      probe.entry = detail::PairProbe::repeat;
    } else {
      probe = rows_.next(random_);
    }
    probe.epoch = epoch_;
    system_.combine(probe.pair, probe.cos, probe.sin, direction);
    return probe;
  }

  void learn(const detail::PairProbe& probe, double loss) {
    unanswered_ = 0;
    if (probe.epoch == epoch_) read(probe, sign() * loss);
    // An epoch stays open for the answers that are due, until another probe is asked for.
    if (stage_ == Stage::whole && whole_.due() && tickets_.size() == 0) close_epoch();
  }

  EIGEN_ALWAYS_INLINE void read(const detail::PairProbe& probe, double loss) {
    if (warming_up_) return warm_up(probe, loss);
    const double gain = units().gain(loss);
    if (probe.entry == detail::PairProbe::repeat) return handover_.add_repeat(gain);
    if (stage_ == Stage::whole) {
      const auto prior = whole_.prior(probe);
      const bool excused = whole_.mimics_outage(probe) && held_.empty() && !detector().out();
      if (!excused && !sound(probe, gain, prior)) return;
      whole_.learn(probe, gain, prior, guard_.screen(probe, gain, prior).residual);
    } else {
      const auto forecast = filter().forecast(probe);
      const auto prior = filter().prior(forecast);
      if (!sound(probe, gain, prior)) return;
      turn(probe, forecast, gain, guard_.screen(probe, gain, prior));
    }
    after_reading();
  }

  /// Whether to learn from the reading at once. Otherwise it is held, dropped or already used.
  EIGEN_ALWAYS_INLINE bool sound(const detail::PairProbe& probe, double gain,
                                 const detail::SecondOpinion::Prior& prior) {
    const Verdict verdict = guard_.check(gain, prior);
    // The twins of a pair bear each other out, so two doubtful readings need not wait.
    const bool twins = verdict == Verdict::hold && detector().held() <= 2 && !detector().out();
    if ((verdict == Verdict::use || twins) && held_.empty()) return true;
    settle(verdict, probe, gain);
    return false;
  }

  [[gnu::noinline]] void settle(Verdict verdict, const detail::PairProbe& probe, double gain) {
    held_.settle(verdict, probe, gain, [&](const detail::PairProbe& held, double reading) {
      if (held.epoch != epoch_ || warming_up_) return;
      take_in(held, reading);
      after_reading();
    });
    if (verdict == Verdict::recalibrate) recalibrate();
  }

  EIGEN_ALWAYS_INLINE void after_reading() {
    if (stage_ != Stage::whole) {
      if (rows_.count()) review();
    } else if (bursting() && whole_.error()) {
      hand_back();
    }
  }

  /// Screens a gain that was held, and learns from what was not forecast.
  [[gnu::noinline]] void take_in(const detail::PairProbe& probe, double gain) {
    if (stage_ == Stage::whole) {
      const auto prior = whole_.prior(probe);
      return whole_.learn(probe, gain, prior, guard_.screen(probe, gain, prior).residual);
    }
    const auto forecast = filter().forecast(probe);
    turn(probe, forecast, gain, guard_.screen(probe, gain, filter().prior(forecast)));
  }

  EIGEN_ALWAYS_INLINE void turn(const detail::PairProbe& probe,
                                const typename detail::PairFilter<parts>::Forecast& forecast,
                                double gain, detail::SecondOpinion::Admitted admitted) {
    const PairRotation rotation = filter().learn(forecast, gain, admitted, detector());
    if (rotation.sin != 0)
      system_.rotate({probe.pair.i, probe.pair.j, {probe.part<parts>()}}, rotation);
  }

  /// Holds a reading back. Once there are enough and they vary, it calibrates and learns from them.
  [[gnu::noinline]] void warm_up(const detail::PairProbe& probe, double loss) {
    if (first_.count() == 0) changes_ = detail::Changes(loss);
    if (stands_out(probe, loss)) return lead_with(probe);
    changes_.add(loss, 0, true);
    first_.add(probe, loss);
    if (!first_.full()) return;
    if (!changes_.varied()) return search(probe);
    warming_up_ = false;
    filter().start_anew(first_.calibrate(changes_.step()));
    const double typical = units().gain(first_.typical());
    guard_.detector().restart(-typical);
    if (first_.repeatable()) handover_.expect_no_noise();
    set_patience();
    // So few readings may show half their true deviation.
    if (stage_ == Stage::whole) whole_.expect(typical, 4);
    for (const auto& held : first_.held()) take_in(held.probe, units().gain(held.loss));
  }

  /// Whether, in a given basis, this is the first pair to read better than the first column, after
  /// others that read exactly the same. Its other column then holds the gain.
  [[nodiscard]] bool stands_out(const detail::PairProbe& probe, double loss) const {
    return stage_ == Stage::rows && filter().may_surprise() && !filter().has_guess() &&
           rows_.column(0) == 0 && probe.pair.i == 0 && !probe.alone() && !changes_.varied() &&
           first_.past_repeats() && loss < first_.typical();
  }

  /// Warms up anew, from the probe's second column.
  void lead_with(const detail::PairProbe& probe) {
    filter().swap_ranks(0, filter().table().rank(probe.pair.j));
    first_ = {};
  }

  /// While the readings do not vary, no probe is worth playing twice. What was guessed or learned
  /// is kept for as many readings as it is worth.
  void search(const detail::PairProbe& probe) {
    if (stage_ == Stage::whole) return;
    const bool patient = static_cast<double>(first_.count()) < patience_;
    for (const Index column : {probe.pair.i, probe.pair.j})
      rows_.stir(filter().table().rank(column), patient ? guessed_ : 0, system_, random_);
  }

  void set_patience() {
    guard_.detector().set_spans((std::min)(patience_share * now(), longest_dropout), now());
  }

  void recalibrate() {
    answer_.hold();
    if (stage_ == Stage::whole) return restart_whole();
    rows_.start_anew();
    start_warming_up();
  }

  void start_warming_up() {
    warming_up_ = true;
    first_ = {};
    held_.clear();
    ++epoch_;
    handover_ = {dimension(), rank()};
    guessed_ = dimension();
    patience_ = now();
  }

  /// What the rows do every so many readings.
  [[gnu::noinline]] void review() {
    rows_.review();
    set_patience();
    if (filter().signal() && !detector().out() && !detector().health().responds)
      rows_.show_leader();
    if (stage_ == Stage::rows) offer_rows();
    if (stage_ == Stage::deflation) {
      if (deflation_.finished(rows_)) end_deflation();
    } else if (deflation_.due(rows_, dimension())) {
      start_deflation();
    } else if (!bursting() && (handover_.due(rows_, now()) ||
                               handover_.due_at(deflation_.error(), rows_, now()))) {
      hand_over();
    } else if (rows_.leave_given_basis(system_, random_)) {
      ++epoch_;
    }
  }

  void offer_rows() {
    const auto& bars = rows_.bars();
    Trust trust = bars.bulk() == detail::Bulk::wide ? Trust::rough : Trust::fair;
    // What was found before bursts were let in is the answer to another matrix.
    if (bars.error() || bursting()) trust = Trust::established;
    answer_.offer(leaders(), {bars.angles(), trust, now(), filter().signal()});
    if (const auto claim = bars.error())
      turns_.add(leaders(), {*claim, bars.widest_angle(), now()});
  }

  void start_deflation() {
    rows_.sort(system_);
    restart_rows(Stage::deflation, rows_.dimension());
    // The leaders are the last columns to hold a high loss.
    filter().swap_ranks(0, rows_.dimension() - 1);
  }

  void end_deflation() {
    const Index size = rows_.dimension();
    system_.swap(rows_.column(0), size - 1);
    restart_rows(Stage::rows, deflation_.accept(rows_) ? size - 1 : size);
  }

  /// On the first `size` columns.
  void restart_rows(Stage stage, Index size) {
    stage_ = stage;
    rows_ = {size, stage == Stage::rows ? rank() : 1, precision};
    start_warming_up();
  }

  [[gnu::noinline]] void hand_over() {
    whole_.reserve(dimension());
    rows_.sort(system_);
    offer_rows();
    stage_ = Stage::whole;
    if (warming_up_) return restart_whole();
    handover_.pass_on(rows_, now(), whole_);
    ++epoch_;
  }

  /// Rare true readings carry the signal, and an epoch holds too few of them.
  [[gnu::noinline]] void hand_back() {
    stage_ = Stage::rows;
    filter().widen(whole_.range());
    // The rows must find for themselves which of their columns have the bursts.
    guard_.forget();
    handover_.postpone(8 * now());
    ++epoch_;
  }

  void restart_whole() {
    whole_.restart(1, now());
    start_warming_up();
  }

  [[gnu::noinline]] void close_epoch() {
    set_patience();
    const auto late = static_cast<double>(tickets_.size());
    if (!whole_.close(system_, {detector().changes().step(), units().gain(0), late}, random_))
      return;
    // The first epoch's outliers were signal, and would pass for bursts.
    if (whole_.epochs() == 1) guard_.forget();
    // The matrix has then changed, also in the entries that are no longer read.
    if (answer_.sure() && strayed()) return recalibrate();
    if (answer_.holds() && whole_.refutes([&](Index i, Index j) { return overlap(i, j); }))
      answer_.release();
    const bool established = whole_.error().has_value();
    const double error = whole_.matrix().error();
    answer_.offer(leaders(),
                  {error, established ? Trust::established : Trust::rough, now(), whole_.signal()});
    if (whole_.epochs() > 1)
      turns_.add(leaders(), {error, whole_.matrix().widest_angle(), now(), established});
    ++epoch_;
  }

  [[nodiscard]] LossEstimate eigenvalue(double gain, double standard_error) const {
    // Capped readings matter if they could move the mean by a fair part of the gains' range.
    const double significant = filter().range() / (8 * std::sqrt(filter().residuals(0).variance()));
    // A probe of a pair has about half its power on the leader.
    const double withheld = 2 * detector().tails().withheld(significant);
    return {units().loss(gain), units().unit * std::hypot(standard_error, withheld)};
  }

  friend class detail::Archive;
  friend class detail::Saveable<BanditEigensolver>;
  static constexpr std::string_view saved_name = "BanditEigensolver";
  static constexpr detail::Versions saved_versions{.learned = 2, .working = 3};
  [[nodiscard]] detail::Shape shape() const { return {dimension(), rank()}; }
  static std::int64_t least_saved(detail::Shape shape) {
    return std::int64_t{shape.dimension} * shape.dimension;
  }
  static BanditEigensolver blank(detail::Shape shape) { return {shape, Seed{}}; }

  void fields(detail::Archive& archive) {
    archive(system_);
    // Version 1 knew only the rows.
    if (archive.version() > 1) stage_fields(archive);
    archive(rows_, first_, warming_up_);
    // Version 1 held the round of the last recalibration here.
    if (archive.version() == 1) archive.drop<std::int64_t>();
    archive(guessed_, patience_, tickets_, probe_, pending_, action_, random_, rounds_);
    archive.working([&] { archive(handover_, guard_, held_, changes_, unanswered_, turns_); });
    const auto require_valid = [&](const detail::PairProbe& probe) {
      const bool whole = stage_ == Stage::whole;
      archive.require(probe.epoch != epoch_ ||
                      (probe.valid(whole ? dimension() : rows_.dimension(), parts) &&
                       (!whole || whole_.epoch().holds(probe))));
    };
    require_valid(probe_);
    tickets_.for_each(require_valid);
    held_.for_each(require_valid);
    archive.require(detail::is_count(rounds_) && detail::is_count(first_.count()));
    const auto held = warming_up_ ? (std::min<std::size_t>)(first_.count(), first_.size) : 0;
    for (std::size_t n = 0; n < held; ++n) {
      archive.require(first_.held()[n].probe.epoch == epoch_);
      require_valid(first_.held()[n].probe);
    }
    archive.require(detector().health().skipped <= rounds_);
    archive.require(guessed_ >= 0 && guessed_ <= dimension());
  }

  void stage_fields(detail::Archive& archive) {
    Index size = rows_.dimension();
    archive.choice(stage_, Stage::whole);
    archive(size, epoch_, deflation_);
    archive.require(size <= dimension() &&
                    (size > rank() || (size == dimension() && stage_ == Stage::rows)));
    if (archive.loading() && (size < dimension() || stage_ == Stage::deflation))
      rows_ = {size, stage_ == Stage::deflation ? 1 : rank(), precision};
    bool kept = !rows_answer();
    archive(kept);
    kept ? archive(answer_) : archive.working([&] { archive(answer_); });
    archive.require(kept == !rows_answer());
    if (stage_ != Stage::whole) return;
    archive.require(archive.could_hold(dimension(), dimension()));
    if (archive.loading()) whole_.reserve(dimension());
    archive(whole_);
  }

  /// Only its vectors are used.
  Eigensystem<Scalar> system_;
  Stage stage_ = Stage::rows;
  detail::RowMethod<parts> rows_;
  detail::WholeMethod<Scalar> whole_;
  detail::Handover<parts> handover_;
  detail::Deflation deflation_;
  /// The answer, unless `rows_answer()`.
  detail::KeptAnswer<Scalar> answer_;
  detail::TurnWatch<Scalar> turns_;
  /// See `PairProbe::epoch`.
  std::uint32_t epoch_ = 0;
  /// The probes asked for since the last answer.
  double unanswered_ = 0;
  detail::SecondOpinion guard_;
  detail::HeldReadings<detail::PairProbe> held_;
  detail::FirstReadings first_;
  /// Of the readings in `first_`.
  detail::Changes changes_;
  bool warming_up_ = true;
  /// The first ranks, which `search` leaves alone for `patience_` readings.
  Index guessed_ = 0;
  double patience_ = 0;
  Action action_;
  Random random_;
};

}  // namespace bandit_pca
