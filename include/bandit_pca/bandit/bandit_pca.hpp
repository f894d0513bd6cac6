#pragma once

#include <bandit_pca/bandit/parts/forgetting.hpp>
#include <bandit_pca/bandit/parts/format1.hpp>
#include <bandit_pca/bandit/parts/incumbent.hpp>
#include <bandit_pca/bandit/parts/probe_noise.hpp>
#include <bandit_pca/bandit/parts/rate.hpp>
#include <bandit_pca/bandit/parts/retest.hpp>
#include <bandit_pca/bandit/parts/rival_search.hpp>
#include <bandit_pca/bandit/parts/tail_audit.hpp>
#include <bandit_pca/bandit/parts/warm_up.hpp>
#include <bandit_pca/bandit/start.hpp>
#include <bandit_pca/core/learner.hpp>
#include <bandit_pca/core/pending.hpp>
#include <bandit_pca/core/saved_state.hpp>
#include <bandit_pca/readings/glitch_guard.hpp>
#include <bandit_pca/readings/loss_estimate.hpp>
#include <bandit_pca/readings/tickets.hpp>
#include <bandit_pca/spectral/eigensystem.hpp>
#include <cstdint>
#include <limits>
#include <optional>

namespace bandit_pca {

struct BanditPcaOptions {
  /// For a target known to drift: the rounds over which evidence fades by a factor e, at least 1.
  /// Left out, the learner watches for drift itself.
  std::optional<double> memory = std::nullopt;
  Seed seed = 0;
};

/// Finds the unit vector with the lowest loss from one number a try, in O(d) a round, with nothing
/// to tune. Shifting or scaling the losses does not change its play.
///
/// It keeps `LogDetOmd`'s eigensystem of the cumulative loss and its log-det weights, and sets the
/// rest from what it sees. It clips and forgets, so it has evidence but no theorem:
/// docs/bandit-pca.md gives the method.
template <AnyScalar S = double>
class BanditPca : public detail::Saveable<BanditPca<S>> {
 public:
  using Scalar = S;
  using Action = Vector<Scalar>;
  using Feedback = double;
  using Options = BanditPcaOptions;

  using Probe = bandit_pca::Probe<Action>;

  explicit BanditPca(Index dimension, const Options& options = {})
      : system_(checked(dimension, options)),
        weights_(dimension),
        sampler_(dimension),
        diagonal_(dimension),
        rate_(dimension),
        rivals_(dimension),
        forgetting_(dimension, options.memory),
        incumbent_(dimension),
        tickets_(options.seed),
        action_(detail::filled(dimension, Scalar{})),
        random_(options.seed) {
    sampler_.plan(weights_, {.challenger = rivals_.challenger()}, random_);
  }

  template <AnyScalar Given>
  requires ExpressionOf<Vector<Given>, Scalar>
  explicit BanditPca(const Guess<Given>& start, const Options& options = {})
      : BanditPca(start.directions.rows(), options) {
    believe(start);
  }

  template <AnyScalar Given>
  requires ExpressionOf<Matrix<Given>, Scalar>
  explicit BanditPca(const StartingBasis<Given>& basis, const Options& options = {})
      : BanditPca(basis.unitary.rows(), options) {
    detail::copy_unitary(basis.unitary, system_.vectors());
  }

  /// The guess takes the place of one direction, and the others change as little as they can.
  template <AnyScalar Given, AnyScalar InBasis>
  requires ExpressionOf<Vector<Given>, Scalar> && ExpressionOf<Matrix<InBasis>, Scalar> BanditPca(
      const Guess<Given>& start, const StartingBasis<InBasis>& basis, const Options& options = {})
      : BanditPca(basis, options) {
    believe(start);
  }

  /// The unit vector to try this round.
  const Action& predict() {
    if (pending_.start()) draw(probe_, action_);
    return action_;
  }

  /// Ends the round with the loss that was read. Lower is better.
  void update(double loss) {
    pending_.answer(loss);
    learn(probe_, loss);
  }

  /// Drops the pending probe, whose measurement failed.
  void discard() { pending_.discard(); }

  /// One more vector to try. Up to `max_in_flight` may await their answers, in any order.
  [[nodiscard]] Probe ask() {
    tickets_.require_room();
    Probe probe{Action(dimension())};
    HubProbe record;
    draw(record, probe.direction);
    probe.ticket = tickets_.issue(record);
    return probe;
  }

  void tell(Ticket ticket, double loss) { learn(tickets_.answer(ticket, loss), loss); }

  void discard(Ticket ticket) { tickets_.discard(ticket); }

  /// The hub: the direction with the lowest cumulative loss. After a restart it stays the old
  /// answer, until the hub is a better one.
  [[nodiscard]] Action best() const {
    return incumbent_.holds() ? incumbent_.direction() : system_.vector(weights_.hub());
  }

  /// The loss along `best()`, from about the last eighth of the evidence. The standard error is
  /// infinite until there have been enough readings to tell.
  [[nodiscard]] LossEstimate best_loss() const {
    const detail::RunningMean& loss = incumbent_.holds() ? incumbent_.loss() : hub_loss_;
    if (loss.count() < 2) {
      return {diagonal_.loss(weights_.hub()), std::numeric_limits<double>::infinity()};
    }
    const double noise =
        noise_.hub() / std::sqrt(loss.count()) + guard_.resolution().step() / loss.count();
    // The hub is still improving, by a part of the regret that it now pays a round.
    const double lag = incumbent_.holds() ? 0 : weights_.exploration() * gap() / 2;
    // Capped readings may be the signal, if they make up a fair part of the gap.
    const double tail = guard_.let_through() * noise_.hub() > gap() / 16 ? guard_.withheld() : 0;
    return {loss.mean() + tail, std::hypot(noise, lag, tail)};
  }

  /// The eigenvectors of the density matrix, in no order.
  [[nodiscard]] Matrix<Scalar> basis() const { return system_.vectors(); }
  /// The matching eigenvalues. They are no stopping rule: they concentrate on pure noise too.
  [[nodiscard]] Vector<double> weights() const { return weights_.weights(); }
  /// The share of the play that each eigenvector gets: the eigenvalues of E[ww*].
  [[nodiscard]] Vector<double> probabilities() const { return sampler_.probabilities(weights_); }
  /// In O(d³).
  [[nodiscard]] Matrix<Scalar> density() const { return system_.compose(weights_.weights()); }

  [[nodiscard]] Index dimension() const { return system_.dimension(); }
  [[nodiscard]] std::int64_t rounds() const { return rounds_; }
  [[nodiscard]] std::size_t in_flight() const { return tickets_.size(); }

 private:
  using HubProbe = detail::HubProbe;
  using Kind = HubProbe::Kind;

  /// A gain of this many deviations is retested. Less would retest the ordinary finds of a start.
  static constexpr double retest_size = 20;
  /// Until the reading has changed this often, it stirs the basis whenever it has stood still for
  /// so many rounds a direction. More would stir away what rare clicks have taught.
  static constexpr double few_changes = 8;
  static constexpr double rounds_to_stir = 3;

  static Index checked(Index dimension, const Options& options) {
    if (options.memory) detail::require_between("memory", *options.memory, 1, 1e300);
    return dimension;
  }

  template <AnyScalar Given>
  void believe(const Guess<Given>& start) {
    detail::require_count("the guess's number of columns", start.directions.cols(), 1, 1);
    detail::place_guess(start, system_.vectors());
    warm_up_with(start.strength.value_or(usual_strength()));
  }

  [[nodiscard]] double usual_strength() const { return 10 * static_cast<double>(dimension()); }
  [[nodiscard]] const Scalar* column(Index i) const { return &system_.vectors()(0, i); }
  [[nodiscard]] const Scalar* hub() const { return column(weights_.hub()); }

  EIGEN_ALWAYS_INLINE void draw(HubProbe& probe, Action& direction) {
    const bool checking = warm_up_.trying_guess() || retest_.due() || incumbent_.holds();
    if (checking && draw_check(probe, direction)) return;
    sampler_.draw(weights_, random_, probe);
    system_.combine(probe.pair, probe.cos, probe.sin, direction);
  }

  /// Draws a check of a guess, of a find or of an old answer, if one is due.
  [[gnu::noinline]] bool draw_check(HubProbe& probe, Action& direction) {
    if (warm_up_.trying_guess()) {
      probe = warm_up_.draw(weights_.hub(), dimension(), random_);
    } else if (retest_.due()) {
      probe = retest_.draw();
    } else if (warm_up_.done() && incumbent_.due(random_)) {
      probe = {.kind = Kind::incumbent};
    } else {
      return false;
    }
    const bool held = probe.kind == Kind::incumbent;
    std::copy_n(held ? incumbent_.direction().data() : column(probe.pair.i), dimension(),
                direction.data());
    return true;
  }

  /// Takes what was predicted out of the loss, screens the residual, and turns it into one
  /// rotation.
  EIGEN_ALWAYS_INLINE void learn(const HubProbe& probe, double loss) {
    ++rounds_;
    if (!warm_up_.done() || probe.is_check()) return learn_from_check(probe, loss);
    const double predicted = diagonal_.predict(probe);
    const double residual = guard_.screen(loss, {.loss = predicted,
                                                 .deviation = noise_.of(probe),
                                                 .swing = swing_,
                                                 .mark = probe.kind == Kind::hub ? 0.0 : 1.0});
    if ((guard_.outlier() || searching_) && interrupts(probe, loss, residual)) return;
    step(probe, residual);
  }

  EIGEN_ALWAYS_INLINE void step(const HubProbe& probe, double residual) {
    noise_.add(probe, residual);
    probe.kind == Kind::scout ? turn_challenger(probe, residual) : turn_hub(probe, residual);
    if (++since_refresh_ >= period_) refresh();
  }

  EIGEN_ALWAYS_INLINE void turn_hub(const HubProbe& probe, double residual) {
    const Pair& pair = probe.pair;
    if (probe.kind == Kind::hub && pair.i == weights_.hub()) {
      forgetting_.hub_read(diagonal_.losses()[pair.i] + residual);
      if (!guard_.capped()) hub_loss_.add(diagonal_.loss(pair.i) + residual);
    }
    diagonal_.learn_from_hub(probe, residual);
    // By today's weights, since the probe's own gain may date from before a restart.
    const double scale = weights_.inverse_root(pair.i) * weights_.inverse_root(pair.j);
    system_.add({pair, rate_.clip(probe.gain * residual, scale)},
                [&](const PairRotation& rotation) {
                  diagonal_.rotate(pair, rotation.sin * rotation.sin);
                  forgetting_.hub_turned(rotation.sin * rotation.sin);
                });
  }

  [[gnu::noinline]] void turn_challenger(const HubProbe& probe, double residual) {
    audit_.scouted();
    const double level = diagonal_.predict(probe) - diagonal_.zero() + residual;
    const PairRotation rotation = rivals_.learn(residual, level);
    diagonal_.learn_from_scout(probe, residual, weights_.hub());
    // A late answer may be of a direction that has since become the hub.
    if (!probe.alone() && probe.pair.i != weights_.hub() && probe.pair.j != weights_.hub())
      system_.rotate(probe.pair, rotation);
  }

  /// Deals with a reading that is out of the ordinary, and tells whether that takes the step's
  /// place.
  [[gnu::noinline]] bool interrupts(const HubProbe& probe, double loss, double residual) {
    const double whole = loss - diagonal_.predict(probe);
    if (guard_.outlier()) audit_.add(guard_, probe.kind == Kind::scout, whole, swing_, rounds_);
    searching_ = searching_ && guard_.resolution().changes() < few_changes;
    if (guard_.shifted()) {
      recalibrate();
    } else if (searching_ && sees_nothing()) {
      search(probe, loss);
    } else if (-whole > (std::max)(swing_, retest_size * noise_.of(probe)) && !probe.alone() &&
               retest_.ready(rounds_)) {
      retest_.start(probe, loss - whole / 2, guard_.capped() ? 0 : residual, rounds_);
    } else {
      return false;
    }
    return true;
  }

  [[nodiscard]] bool stands_still() const {
    return guard_.resolution().unchanged() > rounds_to_stir * dimension();
  }

  [[nodiscard]] bool sees_nothing() const {
    const detail::Resolution& resolution = guard_.resolution();
    // Predictions that are all alike leave `swing_` at 0, which spares a pass over them.
    if (!resolution.varied()) return swing_ == 0;
    return stands_still() && diagonal_.range() <= resolution.step() / 2;
  }

  /// Readings that do not vary are no evidence. After a few sweeps, the probes get ever denser.
  void search(const HubProbe& probe, double loss) {
    hub_loss_.add(loss);
    close_batches();
    if (stands_still() && !probe.alone())
      system_.rotate(probe.pair, PairRotation::by_tangent(random_.uniform()));
  }

  [[gnu::noinline]] void learn_from_check(const HubProbe& probe, double loss) {
    if (!warm_up_.done()) {
      if (!probe.is_check()) warm_up_.add(probe, loss);
      if (warm_up_.done()) start(warm_up_.verdict(dimension()));
    } else if (probe.kind == Kind::retest) {
      const auto verdict = retest_.add(probe, loss);
      if (verdict == detail::Retest::Verdict::shift) recalibrate();
      if (verdict == detail::Retest::Verdict::glitch) step(retest_.probe(), retest_.residual());
      if (verdict == detail::Retest::Verdict::signal) adopt(retest_.probe().pair.j);
    } else if (incumbent_.holds()) {
      const double predicted = diagonal_.loss(weights_.hub());
      const double excess = guard_.screen(
          loss, {.loss = predicted, .deviation = noise_.hub(), .swing = swing_, .mark = 1});
      incumbent_.add(predicted + excess, excess, noise_.hub());
    }
  }

  /// Takes the next readings to measure the level and scale of the losses, with the hub as a guess.
  void warm_up_with(double strength) {
    warm_up_ = detail::WarmUp(dimension() > 1 ? strength : 0);
    hub_loss_ = {};
    forgetting_.level_shifted();
    rivals_.restart();
    since_refresh_ = 0;
  }

  void recalibrate() {
    incumbent_.hold(hub(), weights_.exploration());
    double strength = rate_.evidence();
    // After a spell in which the detector was stuck, the old answer is still a column.
    for (Index i = 0; incumbent_.holds() && strength < usual_strength() && i < dimension(); ++i) {
      if (incumbent_.overlap(column(i)) < 0.5) continue;
      rate_ = detail::Rate<Scalar>(dimension());
      make_hub(i);
      strength = usual_strength();
    }
    warm_up_with(strength);
  }

  /// Starts again from a direction that has proved far better than the hub.
  void adopt(Index i) {
    rate_ = detail::Rate<Scalar>(dimension());
    make_hub(i);
    warm_up_with(static_cast<double>(dimension()));
  }

  void make_hub(Index i) {
    Vector<double>& values = system_.values();
    const double range = (std::max)(detail::most(values) - detail::least(values), 1e-200);
    values[i] = detail::least(values) - 1e-6 * range;
    subtract_least();
    weights_.weigh(values, rate_.temperature() > 0 ? rate_.temperature() : range);
  }

  void start(const detail::WarmUp::Verdict& found) {
    const double lead = found.others - found.hub;
    // Only a hub that leads as it did before keeps all of its evidence.
    const bool same = rate_.evidence() == 0 || std::abs(lead - gap()) <= gap() / 3;
    guard_.restart(found.hub, found.deviation > 0 ? 0 : std::abs(lead));
    diagonal_.start(weights_.hub(), found.hub, found.others);
    noise_ = detail::ProbeNoise(found.deviation, found.deviation, found.deviation);
    swing_ = 0;
    searching_ = true;
    std::fill_n(system_.values().data(), dimension(), 0);
    rate_ = detail::Rate<Scalar>(dimension());
    accumulate(same ? found.evidence : (std::min)(found.evidence, usual_strength()));
    forgetting_.hub_replaced(hub());
    reweigh(gap());
  }

  /// The O(d) work that is done only every `period_` rounds.
  [[gnu::noinline]] void refresh() {
    if (guard_.shifted()) return recalibrate();
    const auto rounds = static_cast<double>(std::exchange(since_refresh_, 0));
    accumulate(rounds);
    // Forgetting scales the cumulative loss and the evidence alike, so it leaves the gap as it is.
    const double mean_gap = gap();
    forget(rounds, mean_gap);
    reweigh(mean_gap);
    incumbent_.review(hub(), weights_.exploration());
  }

  /// Adds the diagonal of the estimate, for all of `rounds` at once.
  void accumulate(double rounds) {
    Vector<double>& values = system_.values();
    const Vector<double>& losses = diagonal_.losses();
    const Index hub = weights_.hub();
    const Index rival = rivals_.challenger();
    values[rival] =
        values[hub] + rivals_.revise(values[rival] - values[hub], losses[rival] - losses[hub],
                                     gap(), rate_.evidence());
    const double hub_loss = losses[hub];
    for (Index i = 0; i < dimension(); ++i) values[i] += rounds * (losses[i] - hub_loss);
    subtract_least();
    rate_.count(rounds);
  }

  void subtract_least() {
    const double least = detail::least(system_.values());
    for (double& value : detail::entries(system_.values())) value -= least;
  }

  void forget(double rounds, double mean_gap) {
    const Index rival = rivals_.challenger();
    const double lead = diagonal_.loss(rival) - diagonal_.loss(weights_.hub());
    const double noisier = (std::max)(noise_.weak(), noise_.hub());
    const auto factors =
        forgetting_.review({.hub = hub(),
                            .loss = {.rounds = rounds,
                                     .evidence = rate_.evidence(),
                                     .gap = weights_.exploration() < 0.5 ? mean_gap : 0,
                                     .variance = noise_.hub() * noise_.hub(),
                                     .rival = diagonal_.upper_bound(rival, noisier, mean_gap)},
                            .clearance = mean_gap > 0 ? lead / mean_gap : 1,
                            .delay = tickets_.delay(rounds),
                            .spacing = noise_.spacing()},
                           [&] { return incumbent_.overlap(hub()) < 0.5; });
    for (double& value : detail::entries(system_.values())) value *= factors.evidence;
    rate_.scale_evidence(factors.evidence);
    if (factors.change < 1) diagonal_.forget(factors.change);
    if (factors.restart) {
      incumbent_.hold(hub(), weights_.exploration());
      rate_.restart();
    }
  }

  void close_batches() {
    const double evidence = rate_.evidence();
    noise_.close_batch(dimension(), evidence, sampler_.tilting(), sampler_.scouting());
    hub_loss_.close_batch((std::max)(8.0, evidence / 8));
    guard_.limit_memory((std::max)(64.0, evidence));
  }

  /// Sets the weights from the cumulative loss, and from them the play until the next refresh.
  [[gnu::noinline]] void reweigh(double mean_gap) {
    close_batches();
    noise_.review(guard_, mean_gap, sampler_.tilt(), rate_.age());
    rate_.set(noise_.effective(), mean_gap);
    const Index old_hub = weights_.hub();
    weights_.weigh(system_.values(), rate_.temperature());
    if (weights_.hub() != old_hub) {
      forgetting_.hub_replaced(hub());
      hub_loss_ = {};
    }
    const double new_gap = gap();
    detail::HubPlan plan = rivals_.plan(diagonal_, {.hub = weights_.hub(),
                                                    .gap = new_gap,
                                                    .deviation = noise_.weak(),
                                                    .hub_deviation = noise_.hub(),
                                                    .age = rate_.age(),
                                                    .evidence = rate_.evidence()});
    plan.least_scouting = audit_.share(rounds_);
    plan.wide_tilt = noise_.wide_tilt(new_gap, random_);
    sampler_.plan(weights_, plan, random_);
    diagonal_.tune(noise_.hub(), rivals_.readings_needed());
    swing_ =
        (std::max)(swing_ * rate_.evidence() / (rate_.evidence() + period_), diagonal_.range());
    period_ = rate_.period();
  }

  /// How much more than the hub the weak directions lose a round, averaged by weight.
  [[nodiscard]] double gap() const {
    const double weight = weights_.exploration() * rate_.evidence();
    if (weight <= 0) return 0;
    return detail::dot(dimension(), weights_.weights().data(), system_.values().data()) / weight;
  }

  friend class detail::Archive;
  friend class detail::Saveable<BanditPca>;
  static constexpr std::string_view saved_name = "BanditPca";
  static constexpr detail::Versions saved_versions{.learned = 2, .working = 1};
  [[nodiscard]] detail::Shape shape() const { return {dimension()}; }
  static std::int64_t least_saved(detail::Shape shape) {
    return std::int64_t{shape.dimension} * shape.dimension;
  }
  static BanditPca blank(detail::Shape shape) { return BanditPca(shape.dimension); }

  void fields(detail::Archive& archive) {
    Index hub = weights_.hub();
    if (archive.version() == 1) {
      hub = read_format1(archive);
    } else {
      archive(forgetting_, system_, hub, rate_, diagonal_, noise_, hub_loss_, warm_up_, incumbent_,
              searching_, probe_, pending_, action_, random_, rounds_, tickets_);
      archive.working([&] {
        archive(weights_, sampler_, guard_, rivals_, retest_, audit_, swing_, since_refresh_,
                period_);
      });
    }
    const auto check = [&](const HubProbe& probe) {
      archive.require(probe.valid<Scalar>(dimension()));
    };
    check(probe_);
    check(retest_.probe());
    if (archive.loading()) tickets_.for_each(check);
    archive.require(hub >= 0 && hub < dimension() && swing_ >= 0 && period_ >= 1);
    archive.require(detail::is_count(rounds_) && detail::is_count(since_refresh_));
    archive.require(dimension() > 1 || !warm_up_.trying_guess());
    if (archive.version() == 1 || archive.rebuilding()) rebuild(hub);
  }

  /// Returns the hub.
  Index read_format1(detail::Archive& archive) {
    const auto memory = archive.read<std::optional<double>>();
    archive.require(memory.value_or(1) >= 1);
    const auto zeros = detail::filled(dimension(), 0.0);
    detail::BanditPcaFormat1<Scalar> old{.weights = zeros, .warm_up = warm_up_, .losses = zeros};
    archive(system_, old, probe_, pending_, action_, random_, rounds_);
    archive.drop<Index, Index>();
    archive(tickets_);
    forgetting_ = {dimension(), memory};
    rate_ = detail::Rate<Scalar>(dimension(), old.evidence, old.age);
    diagonal_.start(old.losses);
    noise_ = old.noise();
    hub_loss_ = old.hub_loss;
    warm_up_ = old.warm_up;
    searching_ = old.evidence == 0;
    return detail::most_index(old.weights);
  }

  /// Makes the working state from what was learned, with the same hub.
  void rebuild(Index i) {
    rate_.set(noise_.effective(), 0);
    make_hub(i);
    guard_.restart(diagonal_.loss(i));
    forgetting_.hub_replaced(hub());
    reweigh(gap());
  }

  /// The cumulative estimate of L, less a multiple of the identity.
  Eigensystem<Scalar> system_;
  detail::HubWeights weights_;
  detail::HubSampler<Scalar> sampler_;
  detail::WarmUp warm_up_;
  detail::GlitchGuard guard_;
  detail::Retest retest_;
  detail::TailAudit audit_;
  detail::Diagonal diagonal_;
  detail::ProbeNoise noise_;
  detail::Rate<Scalar> rate_;
  detail::RivalSearch<Scalar> rivals_;
  detail::Forgetting<Scalar> forgetting_;
  detail::Incumbent<Scalar> incumbent_;
  detail::RunningMean hub_loss_;
  detail::Tickets<HubProbe> tickets_;
  HubProbe probe_;
  detail::Pending pending_;
  Action action_;
  Random random_;
  /// The recent peak of the predicted losses' range: how far the signal can move a reading.
  double swing_ = 0;
  /// Whether the reading has yet to change more than a few times.
  bool searching_ = true;
  std::int64_t rounds_ = 0;
  Index since_refresh_ = 0;
  Index period_ = 1;
};

}  // namespace bandit_pca
