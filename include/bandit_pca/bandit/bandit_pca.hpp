#pragma once

#include <bandit_pca/bandit/parts/drift_watch.hpp>
#include <bandit_pca/bandit/parts/events.hpp>
#include <bandit_pca/bandit/parts/opening.hpp>
#include <bandit_pca/bandit/parts/predictions.hpp>
#include <bandit_pca/bandit/parts/rate.hpp>
#include <bandit_pca/bandit/parts/restart_watch.hpp>
#include <bandit_pca/bandit/parts/screen.hpp>
#include <bandit_pca/bandit/start.hpp>
#include <bandit_pca/core/learner.hpp>
#include <bandit_pca/core/pending.hpp>
#include <bandit_pca/core/saved_state.hpp>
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
      : memory_(checked_memory(options)),
        system_(dimension),
        weights_(dimension),
        sampler_(dimension),
        screen_(dimension, {}),
        predictions_(dimension),
        rate_(dimension),
        drift_(dimension),
        restarts_(dimension),
        tickets_(options.seed),
        action_(detail::filled(dimension, Scalar{})),
        random_(options.seed) {
    sampler_.plan(weights_, {}, random_);
    drift_.begin(hub());
  }

  template <AnyScalar Given>
  requires ExpressionOf<Vector<Given>, Scalar>
  explicit BanditPca(const Guess<Given>& start, const Options& options = {})
      : BanditPca(start.directions.rows(), options) {
    const double strength = start.strength.value_or(usual_strength());
    detail::require_between("strength", strength, 0, 1e15);
    detail::require_count("the guess's number of columns", start.directions.cols(), 1, 1);
    detail::place_guess(start, system_.vectors());
    if (dimension() > 1) opening_ = detail::Opening(strength);
    drift_.begin(hub());
  }

  template <AnyScalar Given>
  requires ExpressionOf<Matrix<Given>, Scalar>
  explicit BanditPca(const StartingBasis<Given>& start, const Options& options = {})
      : BanditPca(start.unitary.rows(), options) {
    detail::copy_unitary(start.unitary, system_.vectors());
    drift_.begin(hub());
  }

  /// The unit vector to try this round.
  const Action& predict() {
    if (pending_.start()) probe_ = draw(action_);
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
    probe.ticket = tickets_.issue(draw(probe.direction));
    return probe;
  }

  void tell(Ticket ticket, double loss) { learn(tickets_.answer(ticket, loss), loss); }

  void discard(Ticket ticket) { tickets_.discard(ticket); }

  /// The hub: the direction with the lowest cumulative loss.
  [[nodiscard]] Action best() const { return system_.vector(weights_.hub()); }

  /// The loss along `best()`, from about the last eighth of the evidence. The standard error is
  /// infinite until there have been enough readings to tell.
  [[nodiscard]] LossEstimate best_loss() const {
    if (recent_loss_.count() < 2) {
      return {predictions_.losses()[weights_.hub()], std::numeric_limits<double>::infinity()};
    }
    // The hub is still improving, by a part of the regret that it now pays a round.
    const double lag = weights_.rest() * gap() / 8;
    return {recent_loss_.mean(), std::hypot(std::sqrt(noise_.hub() / recent_loss_.count()), lag)};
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
  static std::optional<double> checked_memory(const Options& options) {
    if (options.memory) detail::require_between("memory", *options.memory, 1, 1e300);
    return options.memory;
  }

  [[nodiscard]] double usual_strength() const { return 10 * static_cast<double>(dimension()); }
  [[nodiscard]] const Scalar* hub() const { return &system_.vectors()(0, weights_.hub()); }

  EIGEN_ALWAYS_INLINE detail::HubProbe draw(Action& direction) {
    const detail::HubProbe probe = opening_.trying_guess() ? opening_.draw(dimension(), random_)
                                                           : sampler_.draw(weights_, random_);
    system_.combine(probe.pair, probe.cos, probe.sin, direction);
    return probe;
  }

  /// Screens the loss, takes out what was predicted, and turns the rest into one rotation.
  EIGEN_ALWAYS_INLINE void learn(const detail::HubProbe& probe, double loss) {
    ++rounds_;
    if (!opening_.done()) return open(probe, loss);
    double residual = predictions_.residual(probe, loss);
    if (!screen_.admits(loss, rounds_)) {
      if (screen_.left_behind()) return reopen();
      residual = noise_.tame(residual);
    }
    if (probe.near_hub) note_hub_loss(predictions_.losses()[probe.pair.i] + residual);
    noise_.add(probe, residual);
    if (screen_.width() > 0) events_.add(loss);
    predictions_.learn(probe, residual, noise_.precision());
    system_.add({probe.pair, rate_.clip(probe.gain * residual, probe.reach)},
                [&](const PairRotation& rotation) {
                  predictions_.rotate(probe.pair, rotation.sin * rotation.sin);
                  if (probe.from_hub) drift_.step(rotation.sin * rotation.sin);
                });
    if (++since_refresh_ >= period_) refresh();
  }

  void note_hub_loss(double loss) {
    recent_loss_.add(loss);
    restarts_.add(loss);
  }

  [[gnu::noinline]] void open(const detail::HubProbe& probe, double loss) {
    opening_.add(probe, loss);
    if (!opening_.done()) return;
    const auto [first, others, variance, evidence] = opening_.verdict(dimension());
    screen_ = {dimension(), {(std::min)(first, others), (std::max)(first, others)}};
    predictions_.start(first, others);
    if (evidence > 0) {
      noise_.add({.from_hub = true, .near_hub = true}, std::sqrt(variance));
      gather(evidence);
    }
    reweigh(gap());
  }

  /// Starts again on a new level or scale of the losses, with the hub as a guess.
  [[gnu::noinline]] void reopen() {
    Scalar* first = system_.vectors().data();
    if (hub() != first)
      std::swap_ranges(first, first + dimension(), first + dimension() * weights_.hub());
    std::fill_n(system_.values().data(), dimension(), 0);
    opening_ =
        detail::Opening(dimension() > 1 ? (std::min)(rate_.evidence(), usual_strength()) : 0);
    predictions_.forget(0);
    rate_ = detail::Rate<Scalar>(dimension());
    events_ = {};
    noise_ = {};
    recent_loss_ = {};
    restarts_.clear();
    since_refresh_ = 0;
    drift_.begin(first);
    reweigh(0);
  }

  /// The O(d) work that is done only every `period_` rounds.
  [[gnu::noinline]] void refresh() {
    const auto rounds = static_cast<double>(std::exchange(since_refresh_, 0));
    // Until the loss has varied there is nothing to learn, and nothing counts as evidence.
    if (screen_.width() == 0) return fold();
    screen_.review(predictions_.losses(), rounds_);
    gather(rounds);
    // Forgetting scales the cumulative loss and the evidence alike, so it leaves the gap as it is.
    const double mean_gap = gap();
    forget(rounds, mean_gap);
    reweigh(mean_gap);
  }

  /// Adds the diagonal of the estimate, for all of `rounds` at once.
  void gather(double rounds) {
    Vector<double>& gaps = system_.values();
    const Vector<double>& losses = predictions_.losses();
    const double hub_loss = losses[weights_.hub()];
    for (Index i = 0; i < dimension(); ++i) gaps[i] += rounds * (losses[i] - hub_loss);
    const double least = detail::least(gaps);
    for (double& value : detail::entries(gaps)) value -= least;
    rate_.count(rounds);
  }

  /// Scales the evidence by what the forgetting rules and the rate ask for.
  void forget(double rounds, double mean_gap) {
    const double evidence = rate_.evidence();
    const double rival = predictions_.losses()[weights_.challenger()];
    const double restart = restarts_.factor(hub(), {.rounds = rounds,
                                                    .evidence = evidence,
                                                    .gap = weights_.rest() < 0.5 ? mean_gap : 0,
                                                    .variance = noise_.hub(),
                                                    .rival = rival,
                                                    .rival_variance = noise_.weak()});
    const double drift = memory_ ? std::exp(-rounds / *memory_)
                                 : drift_.factor(hub(), rounds, evidence, events_.spacing());
    const double lead = rival - predictions_.losses()[weights_.hub()];
    // Answers come late, so with too little evidence the steps would overshoot for good.
    const double least = (std::min)(1.0, 4 * tickets_.delay(rounds) / evidence);
    const double factor = (std::max)(
        least, restart * drift * (memory_ ? 1 : rate_.seniority(rounds, lead, mean_gap)));
    for (double& value : detail::entries(system_.values())) value *= factor;
    rate_.scale_evidence(factor);
    if (restart * drift < 1) predictions_.forget(restart * drift);
    if (restart < 1) rate_.restart();
  }

  /// Closes the batch of readings.
  void fold() {
    events_.fold();
    noise_.fold(dimension(), rate_.evidence(), sampler_.tilting(), events_.spacing());
    recent_loss_.close_batch((std::max)(8.0, rate_.evidence() / 8));
  }

  [[gnu::noinline]] void reweigh(double mean_gap) {
    fold();
    rate_.set(noise_.tilted(), mean_gap);
    const Index old_hub = weights_.hub();
    weights_.weigh(system_.values(), rate_.temperature());
    if (weights_.hub() != old_hub) {
      drift_.begin(hub());
      recent_loss_ = {};
    }
    sampler_.plan(weights_, rate_.plan(noise_, gap(), sampler_.scouting()), random_);
    period_ = rate_.period();
  }

  /// How much more than the hub the weak directions lose a round, averaged by weight.
  [[nodiscard]] double gap() const {
    const double weight = weights_.rest() * rate_.evidence();
    if (weight <= 0) return 0;
    return detail::dot(dimension(), weights_.weights().data(), system_.values().data()) / weight;
  }

  friend class detail::Archive;
  friend class detail::Saveable<BanditPca>;
  static constexpr std::string_view saved_name = "BanditPca";
  static constexpr detail::Versions saved_versions{.learned = 2, .working = 1};
  [[nodiscard]] detail::Shape shape() const { return {dimension()}; }
  static Index least_saved(detail::Shape shape) { return shape.dimension * shape.dimension; }
  static BanditPca blank(detail::Shape shape) { return BanditPca(shape.dimension); }

  void fields(detail::Archive& archive) {
    archive(memory_, system_, weights_, sampler_, opening_, screen_, predictions_, events_, noise_,
            rate_, drift_, restarts_, recent_loss_, probe_, pending_, action_, random_, rounds_,
            since_refresh_, period_, tickets_);
    tickets_.for_each(
        [&](const auto& probe) { archive.require(probe.template valid<Scalar>(dimension())); });
    archive.require(memory_.value_or(1) >= 1 && probe_.valid<Scalar>(dimension()));
    archive.require(detail::is_count(rounds_) && detail::is_count(since_refresh_));
    archive.require(dimension() > 1 || !opening_.trying_guess());
  }

  std::optional<double> memory_;
  /// The cumulative estimate of L, less a multiple of the identity.
  Eigensystem<Scalar> system_;
  detail::HubWeights weights_;
  detail::HubSampler<Scalar> sampler_;
  detail::Opening opening_{0};
  detail::Screen screen_;
  detail::Predictions predictions_;
  detail::Events events_;
  detail::NoiseLevels noise_;
  detail::Rate<Scalar> rate_;
  detail::DriftWatch<Scalar> drift_;
  detail::RestartWatch<Scalar> restarts_;
  detail::RunningMean recent_loss_;
  detail::Tickets<detail::HubProbe> tickets_;
  detail::HubProbe probe_;
  detail::Pending pending_;
  Action action_;
  Random random_;
  std::int64_t rounds_ = 0;
  Index since_refresh_ = 0;
  Index period_ = 1;
};

}  // namespace bandit_pca
