#pragma once

#include <bandit_pca/bandit/beamformer/decoder.hpp>
#include <bandit_pca/bandit/beamformer/grid_stage.hpp>
#include <bandit_pca/bandit/beamformer/joint_fit.hpp>
#include <bandit_pca/bandit/beamformer/open_blocks.hpp>
#include <bandit_pca/bandit/beamformer/planner.hpp>
#include <bandit_pca/bandit/beamformer/trial_findings.hpp>
#include <bandit_pca/bandit/beamformer/trial_schedule.hpp>
#include <bandit_pca/bandit/start.hpp>
#include <bandit_pca/core/saved_state.hpp>
#include <bandit_pca/readings/loss_estimate.hpp>
#include <bandit_pca/readings/probes_in_flight.hpp>
#include <limits>

namespace bandit_pca {

struct BlindBeamformerOptions {
  /// What an element can apply: `phase_levels(n)`, `on_off()` or a measured table. Left out, any
  /// phase.
  Settings settings = {};
  /// Whether the beam carries traffic while it learns, so that the played power counts too.
  bool in_use = false;
  /// Where the elements are. It promises nothing of the gains: the learner finds out whether they
  /// are a few plane waves or smooth, and needs far fewer readings if so. Left out, it is unknown.
  Grid grid = {};
  Seed seed = 0;
};

namespace detail {

template <ComplexScalar Scalar>
struct BeamProbe {
  Vector<Scalar> direction;
  Ticket ticket = 0;
  Vector<int> indices;
};

}  // namespace detail

/// Finds the pattern of settings w with the most power |h + Σgₖwₖ|², from one reading a pattern, in
/// O(d) time and memory, with nothing to tune. The loss is minus the linear power, at any scale and
/// offset.
///
/// It keeps a Gaussian belief about each gain gₖ. A block of readings toggles the elements with
/// most to gain between two settings, each by its own Hadamard column. On a grid, plane waves are
/// learned first. It has evidence but no theorem: docs/beamformer.md gives the method.
template <ComplexScalar S = std::complex<double>>
class BlindBeamformer
    : public detail::Saveable<BlindBeamformer<S>>,
      public detail::ProbesInFlight<BlindBeamformer<S>, detail::Place, detail::BeamProbe<S>> {
 public:
  using Scalar = S;
  using Action = Vector<Scalar>;
  using Feedback = double;
  using Options = BlindBeamformerOptions;
  /// For each element, the place of its setting in `settings`. Empty where any phase will do.
  using Indices = Vector<int>;
  /// What `ask` gives: a `direction`, its `ticket` and its `indices`.
  using Probe = detail::BeamProbe<Scalar>;

  explicit BlindBeamformer(Index dimension, const Options& options = {})
      : hardware_(options.settings),
        model_(detail::require_elements(dimension)),
        planner_(hardware_, dimension, options.in_use),
        decoder_(detail::most_block_size(dimension)),
        joint_fit_(dimension),
        early_(dimension),
        blocks_(dimension),
        keeper_(dimension),
        trial_(dimension),
        player_(hardware_, dimension),
        random_(options.seed) {
    if (options.grid != Grid{}) grid_ = detail::require_grid(options.grid, dimension);
    model_.start_at_random(hardware_, random_);
    begin_stage();
  }

  /// Starts from a pattern, of which only the phases count, and which entries are 0. Its first
  /// readings measure how good that is, so the guess's `strength` is not needed.
  template <AnyScalar Given>
  explicit BlindBeamformer(const Guess<Given>& start, const Options& options = {})
      : BlindBeamformer(start.directions.rows(), options) {
    detail::require_guess(start);
    detail::require_count("the guess's number of columns", start.directions.cols(), 1, 1);
    double largest = 0;
    for (const Given entry : detail::entries(start.directions))
      largest = (std::max<double>)(largest, std::abs(entry));
    detail::require_positive("the guess's largest entry", largest);
    model_.start_from(hardware_, [&](Index k) { return Complex(start.directions(k)) / largest; });
    keeper_.keep_guess([&](Index k) { return model_.gains.direction(k); });
    rival_ = true;
  }

  /// The pattern of `predict`, for a driver that takes integers.
  const Indices& predict_indices() {
    (void)this->predict();
    return player_.shown().indices;
  }

  /// The best pattern by all the readings so far, in O(d log d).
  [[nodiscard]] Action best() const { return best_pattern().values; }
  [[nodiscard]] Indices best_indices() const { return best_pattern().indices; }

  /// The loss of `best()`. The standard error is infinite until there are readings enough to tell.
  [[nodiscard]] LossEstimate best_loss() const {
    if (stage_leads()) return stage_->best_loss();
    const detail::BeamModel model = framed_model();
    return model.loss_of(best_settings(model));
  }

  /// An estimate of the share of the hardware's best power that `best()` misses.
  [[nodiscard]] double error() const {
    if (stage_leads()) return stage_->responds() ? stage_->error() : 1;
    const detail::BeamModel model = framed_model();
    return (std::max)({keeper_.least_error(), schedule_.least_error(model),
                       model.error(hardware_, best_settings(model))});
  }

  /// The gains gₖ as far as they are known, at norm 1 and up to a common phase. The readings go to
  /// the part of each that decides its setting, so the rest is rougher. In O(d log d).
  [[nodiscard]] Vector<Scalar> gains() const {
    const detail::BeamModel model = framed_model();
    const auto gain = best_gains(model);
    Vector<Complex> gains(dimension());
    for (Index k = 0; k < dimension(); ++k) gains[k] = gain(k);
    return gains.stableNormalized().template cast<Scalar>();
  }

  [[nodiscard]] const Settings& settings() const { return hardware_.settings(); }
  [[nodiscard]] Index dimension() const { return model_.gains.dimension(); }

  [[nodiscard]] Health health() const {
    Health now = latest_model().health();
    now.responds = now.responds || (stage_ && stage_->responds());
    return now;
  }

 private:
  using Flight = detail::ProbesInFlight<BlindBeamformer, detail::Place, Probe>;
  friend Flight;
  using Flight::pending_, Flight::probe_, Flight::rounds_, Flight::tickets_;
  using Complex = detail::Complex;
  using Block = detail::Block;
  using WarmUp = detail::BeamWarmUp;

  using Trial = detail::Trial;

  /// Beyond those of all blocks. Each grid stage has its own, so that none takes an old answer.
  static constexpr std::size_t trial_slot = 2 * max_in_flight;
  /// In deviations. Lower holds more sweeps.
  static constexpr double clear_defeat = 4;
  /// One in so many new starts that got no response is drawn at random. Fewer wastes good guesses.
  static constexpr int starts_a_draw = 3;

  void draw(detail::Place& place) { place = issue(false); }
  [[nodiscard]] const Action& action() const { return player_.shown().values; }
  Probe draw_aside(detail::Place& place) {
    place = issue(true);
    return {player_.pattern().values, 0, player_.pattern().indices};
  }
  void learn(const detail::Place& place, double loss) { end(place, loss); }
  void drop(const detail::Place& place) { end(place, std::nullopt); }

  /// Writes the next probe into the player's pattern.
  detail::Place issue(bool aside) {
    player_.work(aside);
    if (!stage_ && blocks_.exhausted() && !trial_.issuing()) begin_trial();
    while (stage_ && stage_->exhausted()) advance_stage();
    if (stage_) return {trial_slot + stages_, stage_->issue(hardware_, player_.pattern())};
    if (trial_.issuing())
      return {trial_slot, trial_.issue(hardware_, keeper_.kept(), player_.pattern())};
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

  void begin_stage() {
    if (!grid_ || dimension() < detail::GridStage::least_elements) return;
    stage_.emplace(*grid_, planner_.in_use());
    rival_ = keeper_.inherited();
    ++stages_;
  }

  [[nodiscard]] bool stage_leads() const { return stage_ && stage_->found() && !rival_; }

  /// Its answer stands as a guess, from which the model starts.
  [[gnu::noinline]] void advance_stage() {
    stage_->advance(hardware_, random_);
    if (!rival_) keeper_.keep_guess([&](Index k) { return Complex(stage_->gains()[k]); });
    if (!stage_->over()) return;
    if (stage_->found()) model_.start_from_gains(hardware_, stage_->gains(), stage_->responds());
    if (!stage_->found() && !rival_) keeper_ = detail::Keeper(dimension());
    stage_.reset();
  }

  [[gnu::noinline]] void end_in_stage(const detail::Place& place, std::optional<double> loss) {
    if (!stage_ || place.slot != trial_slot + stages_ || place.probe >= stage_->patterns()) return;
    stage_->end(static_cast<Index>(place.probe), loss);
    if (stage_->answered() || stage_->over()) advance_stage();
  }

  [[gnu::noinline]] void begin_trial() {
    if (!model_.warmed_up() || (trial_.open() && !schedule_.overdue(trial_))) return;
    if (trial_.open()) end_trial();
    if (!model_.warmed_up()) return;
    schedule_.hear();
    if (const auto due = schedule_.take(keeper_, model_))
      trial_.begin(due->kind, due->readings, hardware_, model_, random_);
  }

  [[gnu::noinline]] void end_trial() {
    using Beam = detail::TrialFindings::Beam;
    detail::TrialFindings found(trial_, model_);
    const bool proven = model_.response.alarm();
    const Beam beam = found.beam(hardware_);
    const bool contradicted = beam != Beam::as_believed;
    const bool lit = model_.add_response(found.response());
    // An outage says nothing of the model.
    if (!lit && model_.detector.out()) return trial_.cancel();
    const bool misled = !proven && found.hidden_by_noise();
    found.measure_noise();
    if (lit && model_.direct == 0.0 && found.measure_dark()) early_.close();
    const bool capped = lit && found.measure_slope();
    // A first focus may be over a ceiling, where a new start would learn from flat readings.
    if (lit && !proven && beam == Beam::dimmer) found.suspect_ceiling();
    if (trial_.kind() == Trial::Kind::duel) {
      if (lit) keeper_.add_duel(hardware_, model_, found.lead());
      // A model that has misled so far may have missed a direct path.
      if (!keeper_.inherited() && found.lead() < -clear_defeat) schedule_.ask_for_sweep();
    } else if (trial_.kind() == Trial::Kind::opposite) {
      if (found.shows_direct_path()) schedule_.ask_for_sweep();
    } else if (const auto path = found.direct_path()) {
      if (path->field != 0.0 || model_.direct != 0.0)
        blocks_.rescale(model_.set_direct(path->field, path->calibration, path->dark));
      model_.find_frame(hardware_, planner_.common_phase());
    }
    if (trial_.kind() == Trial::Kind::sweep && found.complete())
      schedule_.add_sweep(trial_.forecast().frame);
    trial_.cancel();
    if (lit && !contradicted && !keeper_.inherited())
      keeper_.offer(model_, model_.error(hardware_));
    if ((contradicted || misled || capped) && !schedule_.sweep_due()) start_again();
  }

  [[gnu::noinline]] void begin_block() {
    for (Block& block : blocks_.all()) {
      if (blocks_.overdue(block)) close(block);
    }
    const bool warm_up =
        !model_.warmed_up() && !blocks_.any([](const Block& b) { return b.warm_up; });
    const bool news = model_.warmed_up() && blocks_.any([](const Block& b) { return b.ended > 0; });
    auto latest = news ? std::optional(latest_model()) : std::nullopt;
    Block& block = blocks_.begin(warm_up, random_.bits());
    if (warm_up) {
      early_.restart(block.first_probe);
      return block.resize(WarmUp::size(dimension(), model_.guessed()));
    }
    planner_.plan(hardware_, latest ? *latest : model_, blocks_.all(), early_.complete(), block,
                  player_, random_);
    if (latest) model_.frame = latest->frame;
  }

  void end(const detail::Place& place, std::optional<double> loss) {
    if (place.slot > trial_slot) return end_in_stage(place, loss);
    if (place.slot == trial_slot) {
      schedule_.hear();
      if (loss) model_.ceiling.add(*loss);
      if (trial_.end(place.probe, loss)) end_trial();
      return;
    }
    if (loss)
      early_.add_loss(place.probe, *loss, hardware_.corners() == 2 || model_.ceiling.loss());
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
    for (Index place = 0; early_.complete() && place < block.issued; ++place) {
      if (!decoder_.sound(place)) early_.drop(block.first_probe + place);
    }
    joint_fit_.refine(early_, model_);
    const auto rounds = static_cast<double>(block.size());
    const double growth = model_.refit(rounds);
    blocks_.rescale(growth);
    planner_.rescale(growth);
    keeper_.review(hardware_, model_, rounds);
    schedule_.add(rounds);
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
    blocks_.rescale(model_.set_scale(*warm_up));
    for (Block& early : blocks_.all()) {
      if (early.open && early.ended >= early.size()) learn(early);
    }
  }

  /// On a rig that has changed, or that the model has got wrong.
  void start_again() {
    ++model_.recalibrations;
    // A start that opposes a direct path would fail in the same way each time.
    const bool at_random =
        model_.guessed() && !model_.response.alarm() && model_.recalibrations % starts_a_draw == 0;
    model_.find_frame(hardware_, planner_.common_phase());
    keeper_.hand_on(hardware_, model_);
    model_.start_from(hardware_,
                      [&](Index k) { return hardware_.best_for(keeper_.kept().gain(k)).value; });
    if (at_random) model_.start_at_random(hardware_, random_);
    trial_.cancel();
    schedule_ = {};
    begin_stage();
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
      if (block.open && !block.warm_up)
        plain = decoder.decode(block, model) && decoder.all_sound() && plain;
    }
    if (plain && early_.complete()) detail::JointFit(dimension()).refine(early_, model);
    return model;
  }

  [[nodiscard]] detail::BeamModel framed_model() const {
    detail::BeamModel model = latest_model();
    detail::CommonPhase search;
    model.find_frame(hardware_, search);
    return model;
  }

  /// A function that gives the gains for which `best()` is the best, at the common phase 0.
  [[nodiscard]] auto best_gains(const detail::BeamModel& model) const {
    return [this, &model, admitted = keeper_.admits(hardware_, model)](Index k) {
      return admitted ? model.aim(k) : keeper_.kept().gain(k);
    };
  }
  [[nodiscard]] auto best_settings(const detail::BeamModel& model) const {
    return [this, gain = best_gains(model)](Index k) { return hardware_.best_for(gain(k)); };
  }

  [[nodiscard]] detail::Pattern<Scalar> best_pattern() const {
    const detail::BeamModel model = framed_model();
    const auto setting = best_settings(model);
    detail::Pattern<Scalar> pattern(hardware_, dimension());
    for (Index k = 0; k < dimension(); ++k) pattern.set(k, hardware_, setting(k));
    return pattern;
  }

  friend class detail::Archive;
  friend class detail::Saveable<BlindBeamformer>;
  static constexpr std::string_view saved_name = "BlindBeamformer";
  static constexpr detail::Versions saved_versions{.learned = 2, .working = 1};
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
    archive(model_);
    if (archive.version() == 1) migrate(archive);
    archive(planner_, blocks_, player_, tickets_, probe_, pending_, random_, rounds_);
    archive.working([&] { archive(early_); });
    archive.require(detail::is_count(rounds_));
    if (archive.version() == 1) return;
    bool staged = stage_.has_value();
    archive(keeper_, trial_, grid_, staged, rival_, stages_);
    archive.require(grid_ || !staged);
    if (grid_ && archive.loading()) detail::require_grid<std::runtime_error>(*grid_, dimension());
    if (staged && archive.loading()) stage_.emplace(*grid_, planner_.in_use());
    archive.working([&] {
      archive(schedule_);
      if (staged) archive(*stage_);
    });
    if (staged && archive.rebuilding()) begin_stage();
  }

  /// Version 1 had no keeper, and sought the frame from 1.
  void migrate(detail::Archive& archive) {
    if (model_.migrate_guess(archive))
      keeper_.keep_guess([&](Index k) { return model_.gains.direction(k); });
    const auto mean = [&](Index k) { return model_.gains.belief(k).mean; };
    model_.frame = detail::CommonPhase().find(hardware_, dimension(), mean);
  }

  detail::Hardware hardware_;
  detail::BeamModel model_;
  detail::Planner planner_;
  detail::Decoder decoder_;
  detail::JointFit joint_fit_;
  detail::EarlyReadings early_;
  detail::OpenBlocks blocks_;
  detail::Keeper keeper_;
  Trial trial_;
  detail::TrialSchedule schedule_;
  detail::PatternPlayer<Scalar> player_;
  std::optional<Grid> grid_;
  /// While it lasts: the stage on the grid, and whether an older answer is kept against it.
  std::optional<detail::GridStage> stage_;
  bool rival_ = false;
  std::size_t stages_ = 0;
  Random random_;
};

}  // namespace bandit_pca
