#pragma once

#include <bandit_pca/bandit/beamformer/decoder.hpp>
#include <bandit_pca/bandit/beamformer/joint_fit.hpp>
#include <bandit_pca/bandit/beamformer/open_blocks.hpp>
#include <bandit_pca/bandit/beamformer/planner.hpp>
#include <bandit_pca/bandit/start.hpp>
#include <bandit_pca/core/pending.hpp>
#include <bandit_pca/core/saved_state.hpp>
#include <bandit_pca/readings/loss_estimate.hpp>
#include <bandit_pca/readings/tickets.hpp>
#include <limits>

namespace bandit_pca {

struct BlindBeamformerOptions {
  /// What an element can apply: `phase_levels(n)`, `on_off()` or a measured table. Left out, any
  /// phase.
  Settings settings = {};
  /// Whether the beam carries traffic while it learns, so that the played power counts too.
  bool in_use = false;
  Seed seed = 0;
};

/// Finds the pattern of settings w with the most power |Σgₖwₖ|², from one reading a pattern, in
/// O(d) time and memory, with nothing to tune. The loss is minus the linear power, at any scale and
/// offset.
///
/// It keeps a Gaussian belief about each gain gₖ. A block of readings toggles the elements with
/// most to gain between two settings, each by its own Hadamard column. It has evidence but no
/// theorem: docs/beamformer.md gives the method.
template <ComplexScalar S = std::complex<double>>
class BlindBeamformer : public detail::Saveable<BlindBeamformer<S>> {
 public:
  using Scalar = S;
  using Action = Vector<Scalar>;
  using Feedback = double;
  using Options = BlindBeamformerOptions;
  /// For each element, the place of its setting in `settings`. Empty where any phase will do.
  using Indices = Vector<int>;

  struct Probe {
    Action direction;
    Ticket ticket = 0;
    Indices indices;
  };

  explicit BlindBeamformer(Index dimension, const Options& options = {})
      : hardware_(options.settings),
        model_(detail::require_elements(dimension)),
        planner_(hardware_, dimension, options.in_use),
        decoder_(detail::most_block_size(dimension)),
        joint_fit_(dimension),
        early_(dimension),
        blocks_(dimension),
        player_(hardware_, dimension),
        tickets_(options.seed),
        random_(options.seed) {
    model_.start_at_random(hardware_, random_);
  }

  /// Starts from a pattern, of which only the phases count, and which entries are 0. Its first
  /// readings measure how good that is, so the guess's `strength` is not needed.
  template <AnyScalar Given>
  explicit BlindBeamformer(const Guess<Given>& start, const Options& options = {})
      : BlindBeamformer(start.directions.rows(), options) {
    detail::require_count("the guess's number of columns", start.directions.cols(), 1, 1);
    double largest = 0;
    for (const Given entry : detail::entries(start.directions))
      largest = (std::max<double>)(largest, std::abs(entry));
    detail::require_positive("the guess's largest entry", largest);
    model_.start_from(hardware_, [&](Index k) { return Complex(start.directions(k)) / largest; });
  }

  /// The pattern to try this round. Each entry is one of the settings.
  const Action& predict() {
    if (pending_.start()) place_ = draw(false);
    return player_.shown().values;
  }

  /// The same pattern, for a driver that takes integers.
  const Indices& predict_indices() {
    (void)predict();
    return player_.shown().indices;
  }

  /// Ends the round with the loss that was read: minus the power.
  void update(double loss) {
    pending_.answer(loss);
    end(place_, loss);
  }

  /// Drops the pending probe, whose measurement failed.
  void discard() {
    pending_.discard();
    end(place_, std::nullopt);
  }

  /// One more pattern to try. Up to `max_in_flight` may await their answers, in any order.
  [[nodiscard]] Probe ask() {
    tickets_.require_room();
    const Ticket ticket = tickets_.issue(draw(true));
    return {player_.pattern().values, ticket, player_.pattern().indices};
  }

  /// A whole sequence of them, for hardware that uploads one.
  [[nodiscard]] std::vector<Probe> ask(Index count) {
    tickets_.require_room(detail::require_count("count", count, 0, max_in_flight));
    std::vector<Probe> probes;
    probes.reserve(count);
    while (std::ssize(probes) < count) probes.push_back(ask());
    return probes;
  }

  void tell(Ticket ticket, double loss) { end(tickets_.answer(ticket, loss), loss); }
  void discard(Ticket ticket) { end(tickets_.discard(ticket), std::nullopt); }

  /// The best pattern by all the readings so far, in O(d log d).
  [[nodiscard]] Action best() const { return best_pattern().values; }
  [[nodiscard]] Indices best_indices() const { return best_pattern().indices; }

  /// The loss of `best()`. The standard error is infinite until there are readings enough to tell.
  [[nodiscard]] LossEstimate best_loss() const {
    const detail::BeamModel model = latest_model();
    detail::CommonPhase search;
    return model.loss_of(model.best_settings(hardware_, search));
  }

  [[nodiscard]] const Settings& settings() const { return hardware_.settings(); }
  [[nodiscard]] Index dimension() const { return model_.gains.dimension(); }
  [[nodiscard]] std::int64_t rounds() const { return rounds_; }
  [[nodiscard]] std::size_t in_flight() const { return tickets_.size(); }

 private:
  using Complex = detail::Complex;
  using Block = detail::Block;
  using WarmUp = detail::BeamWarmUp;

  /// Writes the next probe into the player's pattern.
  detail::Place draw(bool aside) {
    player_.work(aside);
    if (blocks_.exhausted()) begin_block();
    const Block& block = blocks_.current();
    if (block.warm_up) {
      draw_warm_up(block, player_.pattern());
    } else {
      player_.move(block, block.row(block.issued));
    }
    const detail::Place place = blocks_.issue();
    early_.add_pattern(place.probe, player_.pattern().values, hardware_.scale());
    return place;
  }

  [[gnu::noinline]] void draw_warm_up(const Block& block, detail::Pattern<Scalar>& pattern) const {
    const bool guess = model_.guessed() && block.issued < WarmUp::guesses;
    Random random = WarmUp::random(block, block.issued);
    for (Index k = 0; k < dimension(); ++k) {
      pattern.set(k, hardware_,
                  guess ? hardware_.best_for(model_.gains.direction(k)) : hardware_.any(random));
    }
  }

  [[gnu::noinline]] void begin_block() {
    for (Block& block : blocks_.all()) {
      if (blocks_.overdue(block)) close(block);
    }
    const bool warm_up =
        !model_.warmed_up() && !blocks_.any([](const Block& b) { return b.warm_up; });
    const bool news = model_.warmed_up() && blocks_.any([](const Block& b) { return b.ended > 0; });
    const auto latest = news ? std::optional(latest_model()) : std::nullopt;
    Block& block = blocks_.begin(warm_up, random_.bits());
    if (warm_up) {
      early_.restart(block.first_probe);
      return block.resize(WarmUp::size(dimension(), model_.guessed()));
    }
    planner_.plan(hardware_, latest ? *latest : model_, blocks_.all(), early_.complete(), block,
                  player_, random_);
  }

  void end(const detail::Place& place, std::optional<double> loss) {
    if (loss) {
      ++rounds_;
      early_.add_loss(place.probe, *loss);
    }
    if (Block* complete = blocks_.end(place, loss)) close(*complete);
  }

  /// Blocks that are complete before the warm-up wait for it.
  [[gnu::noinline]] void close(Block& block) {
    if (block.warm_up) return end_warm_up(block);
    if (model_.warmed_up()) learn(block);
  }

  void learn(Block& block) {
    block.open = false;
    if (!decoder_.decode(block, model_)) return start_again();
    joint_fit_.refine(early_, model_);
    model_.refit(static_cast<double>(block.size()));
  }

  void end_warm_up(Block& block) {
    block.open = false;
    std::optional<WarmUp> warm_up = WarmUp::of(block, model_.guessed());
    if (!warm_up) {
      planner_.restart();
      return blocks_.close_all();
    }
    // Blocks that are in flight were laid out about the old start, which must then stay.
    if (!model_.guessed() && blocks_.any([](const Block&) { return true; })) {
      warm_up->start_loss.reset();
    } else if (!model_.guessed()) {
      Random brightest = WarmUp::random(block, warm_up->brightest);
      model_.start_at_random(hardware_, brightest);
    }
    const double growth = model_.set_scale(*warm_up);
    for (Block& early : blocks_.all()) {
      if (!early.open) continue;
      early.reference *= growth;
      if (early.ended >= early.size()) learn(early);
    }
  }

  /// On a rig that has changed.
  void start_again() {
    model_.start_from_best(hardware_, planner_.common_phase());
    planner_.restart();
    blocks_.close_all();
  }

  /// The model, taught the readings of the blocks that are still open.
  [[nodiscard]] detail::BeamModel latest_model() const {
    detail::BeamModel model = model_;
    if (!model.warmed_up()) return model;
    detail::Decoder decoder;
    bool plain = true;
    for (const Block& block : blocks_.all()) {
      if (block.open && !block.warm_up) plain = decoder.decode(block, model) && plain;
    }
    if (plain && early_.complete()) detail::JointFit(dimension()).refine(early_, model);
    return model;
  }

  [[nodiscard]] detail::Pattern<Scalar> best_pattern() const {
    const detail::BeamModel model = latest_model();
    detail::CommonPhase search;
    const auto setting = model.best_settings(hardware_, search);
    detail::Pattern<Scalar> pattern(hardware_, dimension());
    for (Index k = 0; k < dimension(); ++k) pattern.set(k, hardware_, setting(k));
    return pattern;
  }

  friend class detail::Archive;
  friend class detail::Saveable<BlindBeamformer>;
  static constexpr std::string_view saved_name = "BlindBeamformer";
  static constexpr detail::Versions saved_versions{.learned = 1, .working = 1};
  [[nodiscard]] detail::Shape shape() const { return {dimension()}; }
  static std::int64_t least_saved(detail::Shape shape) {
    return std::int64_t{12} * shape.dimension;
  }
  static BlindBeamformer blank(detail::Shape shape) {
    return BlindBeamformer((std::min)(shape.dimension, max_elements));
  }

  void fields(detail::Archive& archive) {
    archive(hardware_);
    if (archive.loading()) {
      player_ = {hardware_, dimension()};
      planner_ = {hardware_, dimension(), false};
    }
    archive(model_, planner_, blocks_, player_, tickets_, place_, pending_, random_, rounds_);
    archive.working([&] { archive(early_); });
    archive.require(detail::is_count(rounds_));
  }

  detail::Hardware hardware_;
  detail::BeamModel model_;
  detail::Planner planner_;
  detail::Decoder decoder_;
  detail::JointFit joint_fit_;
  detail::EarlyReadings early_;
  detail::OpenBlocks blocks_;
  detail::PatternPlayer<Scalar> player_;
  detail::Tickets<detail::Place> tickets_;
  /// Of the probe that `predict` gave.
  detail::Place place_;
  detail::Pending pending_;
  Random random_;
  std::int64_t rounds_ = 0;
};

}  // namespace bandit_pca
