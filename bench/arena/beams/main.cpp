// Compares the beamformers. See docs/beamformer.md.

#include <arena/beams/bench.hpp>
#include <arena/beams/grid_baselines.hpp>
#include <arena/beams/grids.hpp>
#include <arena/parallel.hpp>
#include <bandit_pca/bandit/blind_beamformer.hpp>
#include <bandit_pca/baselines/conditional_mean.hpp>
#include <bandit_pca/baselines/dash.hpp>
#include <bandit_pca/baselines/dual_reference.hpp>
#include <support/csv_argument.hpp>
#include <support/median.hpp>
#include <support/plot.hpp>

namespace arena::beams {
namespace {

namespace plot = examples::plot;
using Beamformer = bp::BlindBeamformer<Complex>;
using Figures = std::vector<double>;

constexpr std::array player_names{"BlindBeamformer", "dual, summed", "dual, last", "Dash",
                                  "ConditionalMean"};

struct Choices {
  int seeds = 21;
  /// No constant was chosen on these seeds.
  int first_seed = 1000;
  bool quick = false;

  [[nodiscard]] std::size_t players() const { return quick ? 2 : player_names.size(); }
};

/// Gives `use` a new learner of that number, and the rig.
template <class Use>
auto with_player(std::size_t player, const Setup& setup, int seed, Use use) {
  const Index d = setup.dimension;
  const bp::Settings& settings = setup.options.settings;
  Bench bench(setup, seed);
  const auto play = [&](auto learner) { return use(learner, bench); };
  if (player == 0) return play(Beamformer(d, {.settings = settings, .seed = seed}));
  if (player <= 2)
    return play(bp::DualReference<>(d, {.settings = settings, .summed = player == 1}));
  if (player == 3) return play(bp::Dash<>(d, {.settings = settings, .seed = seed}));
  return play(bp::ConditionalMean<>(d, {.settings = settings, .seed = seed}));
}

/// For each of `rows`, the medians over the seeds of what `measure(row, seed)` gives.
template <std::invocable<std::size_t, int> Measure>
std::vector<Figures> medians(std::size_t rows, const Choices& choices, Measure measure) {
  std::vector<Figures> runs(rows * choices.seeds);
  in_parallel(runs.size(), [&](std::size_t run) {
    runs[run] =
        measure(run / choices.seeds, choices.first_seed + static_cast<int>(run % choices.seeds));
  });
  std::vector<Figures> table(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < runs[0].size(); ++column) {
      Figures values(choices.seeds);
      for (int k = 0; k < choices.seeds; ++k) values[k] = runs[row * choices.seeds + k][column];
      table[row].push_back(examples::median(values));
    }
  }
  return table;
}

void print_head(const std::string& title, const std::vector<const char*>& columns) {
  std::printf("\n%-26s", title.c_str());
  for (const char* column : columns) std::printf(" %15s", column);
  std::printf("\n");
}

void print_row(const std::string& name, const Figures& figures) {
  std::printf("%-26s", name.c_str());
  for (const double figure : figures) {
    if (std::isfinite(figure)) {
      std::printf(" %15.2f", figure);
    } else {
      std::printf(" %15s", "-");
    }
  }
  std::printf("\n");
}

/// Prints the readings to a focus, and gives the first player's against the second's.
plot::Series race(const Group& group, const Choices& choices) {
  const auto table = medians(group.setups.size(), choices, [&](std::size_t row, int seed) {
    const Setup& setup = group.setups[row];
    const double most = std::clamp(1e5 / setup.dimension, 10.0, 400.0);
    Figures figures;
    for (std::size_t player = 0; player < choices.players(); ++player) {
      const bool clip = player > 0 && (setup.name.ends_with("glitches") || setup.name == "spikes");
      Setup read = setup;
      if (clip) read.meter = clipped(setup.meter);
      figures.push_back(with_player(player, read, seed, [&](auto& learner, Bench& bench) {
        return readings_to_focus(learner, bench, most);
      }));
    }
    return figures;
  });
  print_head(group.name + ": readings / d",
             {player_names.begin(), player_names.begin() + choices.players()});
  plot::Series series{.name = group.name, .style = plot::Style::points};
  double logs = 0;
  for (std::size_t row = 0; row < table.size(); ++row) {
    print_row(group.setups[row].name, table[row]);
    if (!std::isfinite(table[row][1])) continue;
    series.x.push_back(table[row][1]);
    series.y.push_back(table[row][0]);
    logs += std::log(table[row][0] / table[row][1]);
  }
  std::printf("The first over the second, in the %zu rigs where that has a focus: %.3f\n",
              series.x.size(), std::exp(logs / series.x.size()));
  return series;
}

/// Fourier dual reference gets the radius, and the way to join its passes, with the best median.
void grid_race(const Group& group, const Choices& choices) {
  static constexpr std::array radii{2, 3, 4, 5, 6, 8};
  constexpr std::size_t others = 4;
  const auto table = medians(group.setups.size(), choices, [&](std::size_t row, int seed) {
    const Setup& setup = group.setups[row];
    const bp::Settings& settings = setup.options.settings;
    const auto readings = [&](auto learner, double most) {
      Bench bench(setup, seed);
      return readings_to_focus(learner, bench, most) * setup.dimension;
    };
    Figures figures{
        readings(
            Beamformer(setup.dimension, {.settings = settings, .grid = setup.grid, .seed = seed}),
            100),
        readings(Beamformer(setup.dimension, {.settings = settings, .seed = seed}), 100)};
    if (choices.quick) return figures;
    figures.push_back(readings(BeamSweep(setup.grid, settings), 1));
    figures.push_back(readings(MatchedFilter(setup.grid, settings, seed), 1));
    for (const int radius : radii) {
      for (const bool summed : {false, true})
        figures.push_back(readings(FourierDualReference(setup.grid, settings, radius, summed), 1));
    }
    return figures;
  });
  std::vector<const char*> columns{"with grid", "without", "sweep", "matched filter",
                                   "Fourier dual"};
  columns.resize(choices.quick ? 2 : others + 1);
  print_head(group.name + ": readings", columns);
  for (std::size_t row = 0; row < table.size(); ++row) {
    Figures figures = table[row];
    if (!choices.quick)
      figures[others] = *std::min_element(figures.begin() + others, figures.end());
    figures.resize(columns.size());
    print_row(group.setups[row].name, figures);
  }
}

/// One path on a line, which moves by a beam's width in so many readings. The sweep holds its
/// winner for as long as it took.
void moving_path(const Choices& choices) {
  constexpr Index d = 256;
  constexpr int rounds = 4096;
  const std::array paces{200, 2000};
  const bp::Settings settings = bp::phase_levels(4);
  const auto table = medians(paces.size(), choices, [&](std::size_t row, int seed) {
    // The mean share that `round(read)` plays. `read` gives a pattern's loss.
    const auto played = [&](auto round) {
      bp::Random random(seed, 5);
      const double start = random.uniform();
      const double most = Rig(arrivals({1, d}, {1})(d, seed), {.settings = settings}).best_power();
      double sum = 0;
      for (int t = 0; t < rounds; ++t) {
        round(t, [&](const Rig::Action& pattern) {
          const double tilt = start + static_cast<double>(t) / (d * paces[row]);
          Complex field;
          for (Index k = 0; k < d; ++k) field += pattern[k] * std::polar(1.0, turn * tilt * k);
          sum += std::norm(field) / d;
          return 0.3 * random.normal() - std::norm(field) / d;
        });
      }
      return sum / (rounds * most);
    };
    Figures figures;
    for (const auto grid : {bp::Grid{1, d}, bp::Grid{}}) {
      Beamformer learner(d, {.settings = settings, .in_use = true, .grid = grid, .seed = seed});
      figures.push_back(played([&](int, auto read) { learner.update(read(learner.predict())); }));
    }
    BeamSweep sweep({1, d}, settings);
    figures.push_back(played([&](int t, auto read) {
      if (t % (2 * d) == 0) sweep = BeamSweep({1, d}, settings);
      t % (2 * d) < d ? sweep.update(read(sweep.predict())) : (void)read(sweep.best());
    }));
    return figures;
  });
  print_head("moving: share played", {"with grid", "without", "sweeps"});
  for (std::size_t row = 0; row < table.size(); ++row)
    print_row("a beam in " + std::to_string(paces[row]), table[row]);
}

void drift(const Choices& choices) {
  const std::array<Setup, 2> setups{
      {{"tau = 10d, 10 counts", 256, {.counts = 10, .coherence = 2560}},
       {"tau = 100d, 1 count", 256, {.counts = 1, .coherence = 25'600}}}};
  const auto table = medians(setups.size(), choices, [&](std::size_t row, int seed) {
    const Index rounds = row == 0 ? 60 * 256 : 200 * 256;
    const auto follow = [=](auto& learner, Bench& bench) { return track(learner, bench, rounds); };
    Beamformer in_use(256, {.in_use = true, .seed = seed});
    Bench bench(setups[row], seed);
    return Figures{with_player(0, setups[row], seed, follow).best,
                   with_player(2, setups[row], seed, follow).best, follow(in_use, bench).played};
  });
  print_head("drift: share of the power", {"best()", "dual, last", "played, in use"});
  for (std::size_t row = 0; row < table.size(); ++row) print_row(setups[row].name, table[row]);
}

void guesses(const Choices& choices) {
  const Setup photons{"", 256, {.counts = 10}};
  const Setup antennas{"", 64, {.settings = bp::phase_levels(4)}, paths(3), whole_decibels};
  const Figures figures = medians(1, choices, [&](std::size_t, int seed) {
    // The least and the last power of `best()`, over the guess's.
    const auto follow = [&](Bench bench, const Rig::Action& start, const Setup& setup,
                            Index rounds) {
      Beamformer learner(bp::guess(start), {.settings = setup.options.settings, .seed = seed});
      std::pair<double, double> ratios{1, 1};
      while (learner.rounds() < rounds) {
        bench.play(learner, 8);
        ratios.second = bench.rig.power(learner.best()) / bench.rig.power(start);
        ratios.first = std::min(ratios.first, ratios.second);
      }
      return ratios;
    };
    const auto focus = [&](Beamformer learner) {
      Bench bench(photons, seed);
      return readings_to_focus(learner, bench, 100);
    };
    Bench array(antennas, seed);
    const Rig::Action winner = sweep_winner(array);
    const auto [least, last] = follow(array, winner, antennas, 256);
    const Rig::Action wrong = photons.rig(seed + 1).best_pattern();
    return Figures{follow({photons, seed}, photons.rig(seed).best_pattern(), photons, 2560).first,
                   focus(Beamformer(bp::guess(wrong), {.seed = seed})) /
                       focus(Beamformer(256, {.seed = seed})),
                   10 * std::log10(least), 10 * std::log10(last)};
  })[0];
  print_head("guesses", {});
  print_row("perfect: least share", {figures[0]});
  print_row("wrong: readings over none", {figures[1]});
  print_row("sweep: least gain, dB", {figures[2]});
  print_row("sweep: gain at 256, dB", {figures[3]});
}

void sequences(const Choices& choices) {
  const std::array<Setup, 2> setups{
      {{"on-off", 1024, {.settings = bp::on_off(), .flicker = 0.01, .read_noise = 0.1}},
       {"photons-1", 1024, {.counts = 1}}}};
  const auto table = medians(setups.size(), choices, [&](std::size_t row, int seed) {
    Figures figures;
    for (const Index count : {32, 256, 1024, 4096}) {
      Beamformer learner(1024, {.settings = setups[row].options.settings, .seed = seed});
      Bench bench(setups[row], seed);
      while (bench.rig.share(learner.best()) < 0.9 && learner.rounds() < 100'000)
        bench.play_sequence(learner, count);
      figures.push_back(learner.rounds() < 100'000 ? learner.rounds() / 1024.0 : HUGE_VAL);
    }
    return figures;
  });
  print_head("sequences: readings / 1024", {"32 at a time", "256", "1024", "4096"});
  for (std::size_t row = 0; row < table.size(); ++row) print_row(setups[row].name, table[row]);
}

/// Rigs on the user's own gains, a column for each seed in turn.
Group measured(const Gains& columns) {
  const Medium medium = [=](Index, int seed) {
    return Gains(columns.col(seed % columns.cols()).stableNormalized());
  };
  return {"measured",
          {{"quiet", columns.rows(), {.flicker = 0.002}, medium},
           {"photons-10", columns.rows(), {.counts = 10}, medium}}};
}

void draw(const std::string& picture, std::vector<plot::Series> series) {
  series.push_back({"as many", {1, 400}, {1, 400}, plot::Style::dashed});
  series.push_back({"half as many", {2, 400}, {1, 200}, plot::Style::dashed});
  const Figures ticks{1, 3, 10, 30, 100, 300};
  const plot::Chart chart{
      .title = "Readings over d until best() has 0.9 of the most power",
      .x = {.label = "dual reference, summed", .log = true, .low = 1, .high = 400, .ticks = ticks},
      .y = {.label = "BlindBeamformer", .log = true, .low = 1, .high = 400, .ticks = ticks},
      .series = std::move(series),
      .key = plot::Key::top_left};
  plot::save(picture, {chart}, {.width = 700, .height = 520});
  std::printf("\nWrote %s\n", picture.c_str());
}

}  // namespace
}  // namespace arena::beams

int main(int argc, char** argv) try {
  using namespace arena::beams;
  std::string rigs = "all", picture = "build/beams.png";
  Choices choices;
  examples::CommandLine line("Compares the beamformers, by medians over seeds. A dash is never.");
  examples::CsvArgument gains(line, "gains",
                              "A CSV with complex gains in each row, to use instead");
  line.text("--rigs", rigs,
            "all, steady, further, faults, apertures, held-out, grids, held-out-grids, moving, "
            "drift, guesses or sequences");
  line.number("--seeds", choices.seeds, 1, 10'000, "Runs of each learner on each rig");
  line.seed(choices.first_seed);
  line.flag("--quick", choices.quick, "Of the baselines, only the summed dual reference races");
  line.picture(picture);
  line.parse(argc, argv);

  bool known = false;
  const auto wanted = [&](const std::string& name) {
    const bool chosen = gains.given() ? name == "measured" : rigs == "all" || rigs == name;
    known = known || chosen;
    return chosen;
  };
  std::vector<plot::Series> series;
  for (const Group& group :
       gains.given() ? std::vector{measured(gains.complex_samples())} : groups()) {
    if (wanted(group.name)) series.push_back(race(group, choices));
  }
  for (const Group& group : {Group{"grids", grid_setups()}, {"held-out-grids", held_out_grids()}}) {
    if (wanted(group.name)) grid_race(group, choices);
  }
  if (wanted("moving")) moving_path(choices);
  if (wanted("drift")) drift(choices);
  if (wanted("guesses")) guesses(choices);
  if (wanted("sequences")) sequences(choices);
  if (!known) throw std::invalid_argument("--rigs must be one of those in --help, but is " + rigs);
  if (!series.empty()) draw(picture, series);
} catch (const std::exception& error) {
  return examples::report(error);
}
