#pragma once

#include <bandit_pca/bandit/pca/hub_descent.hpp>
#include <bandit_pca/bandit/pca/incumbent.hpp>
#include <bandit_pca/bandit/pca/retest.hpp>
#include <bandit_pca/bandit/pca/tail_audit.hpp>
#include <bandit_pca/bandit/start.hpp>
#include <bandit_pca/core/learner.hpp>
#include <bandit_pca/core/saved_state.hpp>
#include <bandit_pca/detector/held_readings.hpp>
#include <bandit_pca/readings/loss_estimate.hpp>
#include <bandit_pca/readings/probes_in_flight.hpp>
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
/// `HubDescent` does the learning, on the readings that `Detector` lets through. This class joins
/// the two, and checks guesses, finds and old answers. It has evidence but no theorem:
/// docs/bandit-pca.md gives the method.
///
/// In pca/, the *hub* is the leading eigenvector, a *scout* is a probe orthogonal to it, and the
/// *challenger* is the direction that the scouts improve.
template <AnyScalar S = double>
class BanditPca : public detail::Saveable<BanditPca<S>>,
                  public detail::ProbesInFlight<BanditPca<S>, detail::HubProbe, Probe<Vector<S>>> {
 public:
  using Scalar = S;
  using Action = Vector<Scalar>;
  using Feedback = double;
  using Options = BanditPcaOptions;

  using Probe = bandit_pca::Probe<Action>;

  explicit BanditPca(Index dimension, const Options& options = {})
      : descent_(checked(dimension, options), options.memory),
        incumbent_(dimension),
        action_(detail::filled(dimension, Scalar{})),
        random_(options.seed) {
    descent_.begin(random_);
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
    detail::copy_unitary(basis.unitary, descent_.system().vectors());
  }

  /// The guess takes the place of one direction, and the others change as little as they can.
  template <AnyScalar Given, AnyScalar InBasis>
  requires ExpressionOf<Vector<Given>, Scalar> && ExpressionOf<Matrix<InBasis>, Scalar> BanditPca(
      const Guess<Given>& start, const StartingBasis<InBasis>& basis, const Options& options = {})
      : BanditPca(basis, options) {
    believe(start);
  }

  /// The hub: the direction with the lowest cumulative loss. After a restart it stays the old
  /// answer, until the hub is a better one.
  [[nodiscard]] Action best() const {
    return incumbent_.holds() ? incumbent_.direction() : descent_.system().vector(descent_.hub());
  }

  /// The loss along `best()`, from about the last eighth of the evidence. The standard error is
  /// infinite until there have been enough readings to tell.
  [[nodiscard]] LossEstimate best_loss() const {
    const detail::RunningMean& loss = incumbent_.holds() ? incumbent_.loss() : descent_.hub_loss();
    const detail::Expected at_hub = expect_hub();
    if (loss.count() < 2) return {at_hub.loss, std::numeric_limits<double>::infinity()};
    const double noise =
        at_hub.deviation / std::sqrt(loss.count()) + detector_.changes().step() / loss.count();
    const double gap = descent_.gap();
    // The hub is still improving, by a part of the regret that it now pays a round.
    // The zero may have moved too, which its latest prediction shows.
    const double moved = (std::max)(0.0, std::abs(at_hub.loss - loss.mean()) - at_hub.deviation);
    const double lag = incumbent_.holds() ? 0 : exploration() * gap / 2 + moved;
    // Capped readings may be the signal, if they make up a fair part of the gap.
    const double tail =
        detector_.tails().withheld(gap / 16 / (at_hub.deviation + 1e-9 * gap + 1e-300));
    return {loss.mean() + tail, std::hypot(noise, lag, tail)};
  }

  [[nodiscard]] Health health() const { return detector_.health(); }

  /// The eigenvectors of the density matrix, in no order.
  [[nodiscard]] Matrix<Scalar> basis() const { return descent_.system().vectors(); }
  /// The matching eigenvalues. They are no stopping rule: they concentrate on pure noise too.
  [[nodiscard]] Vector<double> weights() const { return descent_.weights().weights(); }
  /// The share of the play that each eigenvector gets: the eigenvalues of E[ww*].
  [[nodiscard]] Vector<double> probabilities() const { return descent_.probabilities(); }
  /// In O(d³).
  [[nodiscard]] Matrix<Scalar> density() const {
    return descent_.system().compose(descent_.weights().weights());
  }

  [[nodiscard]] Index dimension() const { return descent_.dimension(); }

 private:
  using HubProbe = detail::HubProbe;
  using Kind = HubProbe::Kind;
  using Verdict = detail::Detector::Verdict;
  using Flight = detail::ProbesInFlight<BanditPca, HubProbe, Probe>;
  friend Flight;
  using Flight::pending_, Flight::probe_, Flight::rounds_, Flight::tickets_;

  /// A gain of this many deviations is retested. Less would retest the ordinary finds of a start.
  static constexpr double retest_size = 20;
  /// Until the readings respond, each time the run grows e-fold. Each costs a gap of regret.
  static constexpr double scouts_for_response = 16;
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
    detail::place_guess(start, descent_.system().vectors());
    warm_up_with(start.strength.value_or(usual_strength()));
  }

  [[nodiscard]] double usual_strength() const { return 10 * static_cast<double>(dimension()); }
  [[nodiscard]] const Scalar* hub() const { return descent_.column(descent_.hub()); }
  [[nodiscard]] double exploration() const { return descent_.weights().exploration(); }
  [[nodiscard]] detail::Expected expect_hub() const {
    return descent_.expect({.pair = {descent_.hub(), descent_.hub(), {}}});
  }

  [[nodiscard]] const Action& action() const { return action_; }
  EIGEN_ALWAYS_INLINE void draw(HubProbe& probe) { draw(probe, action_); }

  Probe draw_aside(HubProbe& record) {
    Probe probe{Action(dimension())};
    draw(record, probe.direction);
    return probe;
  }

  EIGEN_ALWAYS_INLINE void draw(HubProbe& probe, Action& direction) {
    const bool checking = warm_up_.trying_guess() || retest_.due(rounds_) || incumbent_.holds();
    if (checking && draw_check(probe, direction)) return;
    descent_.draw(random_, probe, direction);
  }

  /// Draws a check of a guess, of a find or of an old answer, if one is due.
  [[gnu::noinline]] bool draw_check(HubProbe& probe, Action& direction) {
    if (warm_up_.trying_guess()) {
      probe = warm_up_.draw(descent_.hub(), dimension(), random_);
    } else if (retest_.due(rounds_)) {
      probe = retest_.draw(rounds_);
    } else if (warm_up_.done() && incumbent_.due(random_)) {
      probe = {.kind = Kind::incumbent};
    } else {
      return false;
    }
    if (probe.kind == Kind::incumbent) {
      std::copy_n(incumbent_.direction().data(), dimension(), direction.data());
    } else {
      descent_.system().combine(probe.pair, probe.cos, probe.sin, direction);
    }
    return true;
  }

  /// Takes what was predicted out of the loss, screens the residual, and turns it into one
  /// rotation.
  EIGEN_ALWAYS_INLINE void learn(const HubProbe& probe, double loss) {
    if (!warm_up_.done() || probe.is_check()) return learn_from_check(probe, loss);
    const detail::Expected expected = descent_.expect(probe);
    const Verdict verdict = detector_.check(loss, expected);
    if (verdict != Verdict::use || !held_.empty()) return settle(verdict, probe, loss);
    use(probe, loss, expected);
  }

  [[gnu::noinline]] void settle(Verdict verdict, const HubProbe& probe, double loss) {
    held_.settle(verdict, probe, loss, [&](const HubProbe& sound, double reading) {
      use(sound, reading, descent_.expect(sound));
    });
    if (verdict == Verdict::recalibrate) recalibrate();
  }

  EIGEN_ALWAYS_INLINE void use(const HubProbe& probe, double loss,
                               const detail::Expected& expected) {
    const double residual = detector_.screen(loss, expected);
    if (incumbent_.holds() && probe.kind != Kind::scout) incumbent_.hub_read(loss);
    if ((detector_.tails().last().outlier || unvaried_) && interrupts(probe, loss, residual))
      return;
    step(probe, residual);
  }

  EIGEN_ALWAYS_INLINE void step(const HubProbe& probe, double residual) {
    if (probe.kind == Kind::scout) audit_.scouted();
    if (descent_.step(probe, residual, detector_.tails().last().capped)) refresh();
  }

  [[gnu::noinline]] void refresh() {
    const double evidence = descent_.evidence();
    const bool restart = descent_.forget(tickets_.delay(descent_.unrefreshed()),
                                         [&] { return incumbent_.overlap(hub()) < 0.5; });
    if (restart) incumbent_.hold(hub(), exploration(), evidence);
    reweigh();
    incumbent_.review(hub(), exploration());
    // An answer from before bursts were known to be true was learned from capped readings.
    if (detector_.tails().bursting()) incumbent_.release();
  }

  void reweigh() {
    double scouting = detector_.tails().bursting() ? 0 : audit_.share(rounds_);
    if (!detector_.health().responds)
      scouting += scouts_for_response / static_cast<double>(rounds_ + 1);
    descent_.reweigh(detector_, scouting, random_);
    detector_.set_spans(descent_.patience(), (std::max)(usual_strength(), descent_.evidence()));
  }

  /// Deals with a reading that is out of the ordinary, and tells whether that takes the step's
  /// place.
  [[gnu::noinline]] bool interrupts(const HubProbe& probe, double loss, double residual) {
    const detail::Tails& tails = detector_.tails();
    const detail::Expected expected = descent_.expect(probe);
    const double whole = loss - expected.loss;
    if (tails.last().outlier)
      audit_.add(tails.last(), probe.kind == Kind::scout, whole, expected.range, rounds_);
    unvaried_ = unvaried_ && detector_.changes().count() < few_changes;
    const bool find = -whole > (std::max)(expected.range, retest_size * expected.deviation);
    if (unvaried_ && sees_nothing(expected.range)) {
      stir(probe, loss);
    } else if (find && !probe.alone() && retest_.ready(rounds_)) {
      retest_.start(probe, loss - whole / 2, tails.last().capped ? 0 : residual, rounds_);
    } else {
      return false;
    }
    return true;
  }

  [[nodiscard]] bool stands_still() const {
    return detector_.changes().unchanged() > rounds_to_stir * dimension();
  }

  [[nodiscard]] bool sees_nothing(double range) const {
    if (!detector_.changes().varied()) return range < detail::least_change;
    return stands_still() && descent_.diagonal().range() <= detector_.changes().step() / 2;
  }

  /// Readings that do not vary are no evidence. After a few sweeps, the probes get ever denser.
  void stir(const HubProbe& probe, double loss) {
    descent_.idle(loss);
    if (stands_still() && !probe.alone())
      descent_.system().rotate(probe.pair, PairRotation::by_tangent(random_.uniform()));
  }

  [[gnu::noinline]] void learn_from_check(const HubProbe& probe, double loss) {
    if (!warm_up_.done()) {
      warm_up_.add(probe, loss, descent_.hub());
      if (warm_up_.done()) end_warm_up(warm_up_.verdict(dimension()));
    } else if (probe.kind == Kind::retest) {
      const auto outcome = retest_.add(probe, loss);
      if (outcome == detail::Retest::Outcome::passed) adopt(retest_.probe());
      if (outcome == detail::Retest::Outcome::failed) step(retest_.probe(), retest_.residual());
    } else if (incumbent_.holds() && incumbent_.add(loss, expect_hub().deviation)) {
      return_to_incumbent();
    }
  }

  /// Takes the next readings to measure the level and scale of the losses, with the hub as a guess.
  void warm_up_with(double strength) {
    warm_up_ = detail::WarmUp(dimension() > 1 ? strength : 0);
    descent_.level_shifted();
    held_.clear();
  }

  void start_from(Index i, double strength) {
    descent_.start_from(i);
    warm_up_with(strength);
  }

  /// Starts again from what a retest has shown to be far better than the hub.
  void adopt(const HubProbe& probe) {
    if (retest_.whole() && !probe.alone())
      descent_.system().rotate(probe.pair,
                               {.cos = std::sqrt(1 - probe.tilt), .sin = -std::sqrt(probe.tilt)});
    start_from(retest_.whole() ? probe.pair.i : probe.pair.j, dimension());
  }

  /// The old answer has proved better than the hub, as when a blocked beam is back.
  void return_to_incumbent() {
    detail::reflect_onto(incumbent_.direction().data(), descent_.hub(),
                         descent_.system().vectors());
    incumbent_.compare_anew();
    start_from(descent_.hub(), (std::max)(usual_strength(), incumbent_.evidence()));
  }

  void recalibrate() {
    incumbent_.hold(hub(), exploration(), descent_.evidence());
    warm_up_with(descent_.evidence());
  }

  void end_warm_up(detail::WarmUp::Verdict found) {
    const double lead = found.others - found.hub;
    const double gap = descent_.gap();
    // Only a hub that leads as it did before keeps all of its evidence.
    if (descent_.evidence() > 0 && std::abs(lead - gap) > gap / 3)
      found.evidence = (std::min)(found.evidence, usual_strength());
    if (incumbent_.holds() && !found.leads()) descent_.target_lost();
    // A detector that is stuck tells nothing of its noise.
    if (warm_up_.range() == 0) found.deviation = expect_hub().deviation;
    detector_.restart(found.hub, found.deviation > 0 ? 0 : std::abs(lead), warm_up_.range());
    unvaried_ = true;
    descent_.start(found);
    reweigh();
  }

  friend class detail::Archive;
  friend class detail::Saveable<BanditPca>;
  static constexpr std::string_view saved_name = "BanditPca";
  static constexpr detail::Versions saved_versions{.learned = 2, .working = 2};
  [[nodiscard]] detail::Shape shape() const { return {dimension()}; }
  static std::int64_t least_saved(detail::Shape shape) {
    return std::int64_t{shape.dimension} * shape.dimension;
  }
  static BanditPca blank(detail::Shape shape) { return BanditPca(shape.dimension); }

  void fields(detail::Archive& archive) {
    if (archive.version() == 1) {
      read_format1(archive);
    } else {
      archive(descent_, warm_up_, incumbent_, unvaried_, probe_, pending_, action_, random_,
              rounds_, tickets_);
      archive.working([&] { archive(detector_, held_, retest_, audit_); });
    }
    if (!archive.loading()) return;
    const auto check = [&](const HubProbe& probe) {
      archive.require(probe.valid<Scalar>(dimension()));
    };
    check(probe_);
    check(retest_.probe());
    tickets_.for_each(check);
    held_.for_each(check);
    archive.require(descent_.in_range());
    archive.require(detail::is_count(rounds_) && (dimension() > 1 || !warm_up_.trying_guess()));
    if (archive.version() == 1 || archive.rebuilding()) {
      detector_.restart(expect_hub().loss);
      reweigh();
      // That closed the open batches.
      archive.require(descent_.in_range());
    }
  }

  void read_format1(detail::Archive& archive) {
    const auto memory = archive.read<std::optional<double>>();
    archive.require(memory.value_or(1) >= 1);
    detail::BanditPcaFormat1<Scalar> old(dimension());
    archive(descent_.system(), old, probe_, pending_, action_, random_, rounds_);
    archive.drop<Index, Index>();
    archive(tickets_);
    descent_.migrate(old, memory);
    warm_up_ = old.warm_up;
    unvaried_ = old.evidence == 0;
  }

  detail::HubDescent<Scalar> descent_;
  detail::Detector detector_;
  detail::HeldReadings<HubProbe> held_;
  detail::WarmUp warm_up_;
  detail::Retest retest_;
  detail::TailAudit audit_;
  detail::Incumbent<Scalar> incumbent_;
  Action action_;
  Random random_;
  /// Whether the reading has yet to change more than a few times.
  bool unvaried_ = true;
};

}  // namespace bandit_pca
