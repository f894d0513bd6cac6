#pragma once

#include <bandit_pca/bandit/pca/forgetting.hpp>
#include <bandit_pca/bandit/pca/format1.hpp>
#include <bandit_pca/bandit/pca/probe_noise.hpp>
#include <bandit_pca/bandit/pca/rate.hpp>
#include <bandit_pca/bandit/pca/rival_search.hpp>
#include <bandit_pca/bandit/pca/warm_up.hpp>
#include <bandit_pca/spectral/eigensystem.hpp>

namespace bandit_pca::detail {

/// `BanditPca`'s method, on residuals that have been screened: mirror descent with log-det weights,
/// whose rate and forgetting are set from what it sees.
///
/// A round makes one rotation. Whatever takes a pass over the d directions waits for a *refresh*:
/// `forget`, and then `reweigh`.
template <AnyScalar Scalar>
class HubDescent {
 public:
  HubDescent(Index dimension, std::optional<double> memory)
      : system_(dimension),
        weights_(dimension),
        sampler_(dimension),
        diagonal_(dimension),
        rate_(dimension),
        rivals_(dimension),
        forgetting_(dimension, memory) {}

  /// Plans the first probes.
  void begin(Random& random) {
    sampler_.plan(weights_, {.challenger = rivals_.challenger()}, random);
  }

  EIGEN_ALWAYS_INLINE void draw(Random& random, HubProbe& probe, Vector<Scalar>& direction) {
    sampler_.draw(weights_, random, probe);
    system_.combine(probe.pair, probe.cos, probe.sin, direction);
  }

  [[nodiscard]] EIGEN_ALWAYS_INLINE Expected expect(const HubProbe& probe) const {
    Expected expected{.loss = diagonal_.predict(probe),
                      .deviation = noise_.of(probe),
                      .range = range_,
                      .doubt = hub_doubt_};
    if (probe.kind == Kind::hub) return expected;
    expected.doubt = range_;
    expected.covariate = 1;
    // Whether to scout is drawn at random, but the weak directions come in order.
    if (probe.kind == Kind::scout)
      expected.excess =
          (1 - sampler_.tilt()) * (std::max)(0.0, expected.loss - diagonal_.loss(hub()));
    return expected;
  }

  /// Returns whether a refresh is due. A residual that was `capped` says nothing of the hub's loss.
  EIGEN_ALWAYS_INLINE bool step(const HubProbe& probe, double residual, bool capped) {
    noise_.add(probe, residual);
    probe.kind == Kind::scout ? turn_challenger(probe, residual)
                              : turn_hub(probe, residual, capped);
    return ++since_refresh_ >= period_;
  }

  /// Notes a reading that is no evidence, since every probe has given the same.
  void idle(double loss) {
    hub_loss_.add(loss);
    close_batches();
  }

  /// Adds the diagonal of the rounds since the last refresh, and scales the evidence. Returns
  /// whether this is a restart. `delay` and `moved` are those of `Forgetting::review`.
  template <std::predicate Moved>
  bool forget(double delay, Moved moved) {
    const double rounds = unrefreshed();
    since_refresh_ = 0;
    accumulate(rounds);
    const double mean_gap = gap();
    const Index rival = rivals_.challenger();
    const double lead = diagonal_.loss(rival) - diagonal_.loss(hub());
    const double noisier = (std::max)(noise_.weak(), noise_.hub());
    const RestartWatch::Situation loss{.rounds = rounds,
                                       .evidence = evidence(),
                                       .gap = weights_.exploration() < 0.5 ? mean_gap : 0,
                                       .variance = noise_.hub() * noise_.hub(),
                                       .rival = diagonal_.upper_bound(rival, noisier, mean_gap)};
    const auto factors = forgetting_.review({.hub = column(hub()),
                                             .loss = loss,
                                             .clearance = mean_gap > 0 ? lead / mean_gap : 1,
                                             .delay = delay,
                                             .spacing = noise_.spacing()},
                                            moved);
    // Scaling both alike leaves the gap as it is.
    for (double& value : entries(system_.values())) value *= factors.evidence;
    rate_.scale_evidence(factors.evidence);
    if (factors.restart) rate_.restart();
    return factors.restart;
  }

  /// Sets the weights from the cumulative loss, and from them the play until the next refresh.
  [[gnu::noinline]] void reweigh(const Detector& detector, double least_scouting, Random& random) {
    close_batches();
    const double old_gap = gap();
    noise_.review(detector, old_gap, sampler_.tilt(), rate_.age());
    rate_.set(noise_.effective(), old_gap);
    const Index old_hub = hub();
    weights_.weigh(system_.values(), rate_.temperature());
    if (hub() != old_hub) {
      forgetting_.hub_replaced(column(hub()));
      hub_loss_ = {};
    }
    const double new_gap = gap();
    HubPlan plan = rivals_.plan(diagonal_, {.hub = hub(),
                                            .gap = new_gap,
                                            .deviation = noise_.weak(),
                                            .hub_deviation = noise_.hub(),
                                            .age = rate_.age(),
                                            .evidence = evidence()});
    plan.least_scouting = least_scouting;
    plan.wide_tilt = noise_.wide_tilt(new_gap, random);
    sampler_.plan(weights_, plan, random);
    diagonal_.tune(noise_.hub(), rivals_.readings_needed(), noise_.spacing());
    range_ = (std::max)(range_ * evidence() / (evidence() + period_), diagonal_.range());
    hub_doubt_ = range_ * (std::min)(1.0, doubt_an_error * weights_.exploration());
    period_ = rate_.period();
  }

  /// Drops what it knew of the level of the losses, ahead of a warm-up.
  void level_shifted() {
    hub_loss_ = {};
    forgetting_.level_shifted();
    rivals_.restart();
    since_refresh_ = 0;
  }

  /// Notes that a warm-up has found the target gone.
  void target_lost() { forgetting_.target_lost(); }

  /// Drops all evidence, and makes direction i the hub, ahead of a warm-up.
  void start_from(Index i) {
    rate_ = Rate<Scalar>(dimension());
    make_hub(i);
  }

  /// Starts on the level and scale that a warm-up found. Then `reweigh`.
  void start(const WarmUp::Verdict& found) {
    diagonal_.start(hub(), found.hub, found.others);
    noise_ = ProbeNoise(found.deviation, found.deviation, found.deviation);
    range_ = hub_doubt_ = 0;
    std::fill_n(system_.values().data(), dimension(), 0);
    rate_ = Rate<Scalar>(dimension());
    accumulate(found.evidence);
    forgetting_.hub_replaced(column(hub()));
  }

  [[nodiscard]] Index dimension() const { return system_.dimension(); }
  [[nodiscard]] Index hub() const { return weights_.hub(); }
  [[nodiscard]] const Scalar* column(Index i) const { return &system_.vectors()(0, i); }
  [[nodiscard]] double evidence() const { return rate_.evidence(); }
  [[nodiscard]] double unrefreshed() const { return static_cast<double>(since_refresh_); }
  [[nodiscard]] const Eigensystem<Scalar>& system() const { return system_; }
  /// For turns of the basis that are no evidence.
  Eigensystem<Scalar>& system() { return system_; }
  [[nodiscard]] const HubWeights& weights() const { return weights_; }
  [[nodiscard]] Vector<double> probabilities() const { return sampler_.probabilities(weights_); }
  [[nodiscard]] const Diagonal& diagonal() const { return diagonal_; }
  /// The hub's readings over about the last eighth of the evidence.
  [[nodiscard]] const RunningMean& hub_loss() const { return hub_loss_; }

  /// The longest outage to sit out. Waiting costs a settled hub little.
  [[nodiscard]] double patience() const {
    return forgetting_.restarts().patience(weights_.exploration());
  }

  /// How much more than the hub the weak directions lose a round, averaged by weight.
  [[nodiscard]] double gap() const {
    const double weight = weights_.exploration() * rate_.evidence();
    if (weight <= 0) return 0;
    const double sum = dot(dimension(), weights_.weights().data(), system_.values().data());
    return (std::min)(sum / weight, largest_loss);
  }

  /// Whether a loaded state is small enough to work with.
  [[nodiscard]] bool in_range() const {
    const double loss =
        std::abs(diagonal_.zero()) + std::abs(diagonal_.loss(hub())) + diagonal_.range();
    return loss + noise_.hub() + noise_.weak() + noise_.effective() < largest_loss;
  }

  /// Takes over what format 1 had learned, once that has been read into `system()`.
  void migrate(const BanditPcaFormat1<Scalar>& old, std::optional<double> memory) {
    forgetting_ = {dimension(), memory};
    rate_ = Rate<Scalar>(dimension(), old.evidence, old.age);
    diagonal_.start(old.losses);
    noise_ = old.noise();
    hub_loss_ = old.hub_loss;
    rebuild(most_index(old.weights));
  }

 private:
  using Kind = HubProbe::Kind;
  /// The hub's tilt and its error are both about the exploration, so a true residual is a few times
  /// that share of the range. More admits small glitches whole, and less caps a hub's progress.
  static constexpr double doubt_an_error = 8;
  /// Far above anything that losses up to `max_loss` lead to, and still safe to square.
  static constexpr double largest_loss = 1e130;

  EIGEN_ALWAYS_INLINE void turn_hub(const HubProbe& probe, double residual, bool capped) {
    const Pair& pair = probe.pair;
    if (probe.kind == Kind::hub && pair.i == weights_.hub()) {
      forgetting_.hub_read(diagonal_.losses()[pair.i] + residual);
      if (!capped) hub_loss_.add(diagonal_.loss(pair.i) + residual);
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
    const double level = diagonal_.predict(probe) - diagonal_.zero() + residual;
    const PairRotation rotation = rivals_.learn(residual, level);
    diagonal_.learn_from_scout(probe, residual, weights_.hub());
    // A late answer may be of a direction that has since become the hub.
    if (!probe.alone() && probe.pair.i != weights_.hub() && probe.pair.j != weights_.hub())
      system_.rotate(probe.pair, rotation);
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
    const double lowest = least(system_.values());
    for (double& value : entries(system_.values())) value -= lowest;
  }

  void make_hub(Index i) {
    Vector<double>& values = system_.values();
    const double range = (std::max)(most(values) - least(values), 1e-200);
    values[i] = least(values) - 1e-6 * range;
    subtract_least();
    weights_.weigh(values, rate_.temperature() > 0 ? rate_.temperature() : range);
  }

  void close_batches() {
    noise_.close_batch(dimension(), evidence(), sampler_.tilting(), sampler_.scouting());
    hub_loss_.close_batch((std::max)(8.0, evidence() / 8));
  }

  /// Makes the weights from what was learned, with i as the hub. Then `reweigh`.
  void rebuild(Index i) {
    rate_.set(noise_.effective(), 0);
    make_hub(i);
    forgetting_.hub_replaced(column(i));
  }

  friend class Archive;
  void fields(Archive& archive) {
    Index saved_hub = hub();
    archive(forgetting_, system_, saved_hub, rate_, diagonal_, noise_, hub_loss_);
    archive.working(
        [&] { archive(weights_, sampler_, rivals_, range_, hub_doubt_, since_refresh_, period_); });
    archive.require(saved_hub >= 0 && saved_hub < dimension() && range_ >= 0);
    archive.require(is_count(since_refresh_) && since_refresh_ < period_);
    if (archive.rebuilding()) rebuild(saved_hub);
  }

  /// The cumulative estimate of L, less a multiple of the identity.
  Eigensystem<Scalar> system_;
  HubWeights weights_;
  HubSampler<Scalar> sampler_;
  Diagonal diagonal_;
  ProbeNoise noise_;
  Rate<Scalar> rate_;
  RivalSearch<Scalar> rivals_;
  Forgetting<Scalar> forgetting_;
  RunningMean hub_loss_;
  /// The recent peak of the predicted losses' range: how far the signal can move a reading.
  double range_ = 0;
  /// The most that it can move one of the hub.
  double hub_doubt_ = 0;
  Index since_refresh_ = 0;
  Index period_ = 1;
};

}  // namespace bandit_pca::detail
