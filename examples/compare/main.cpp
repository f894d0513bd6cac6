// Compares learners on a CSV file of samples, real or complex. See docs/compare.md.

#include <complex>
#include <cstdio>
#include <stdexcept>
#include <support/command_line.hpp>
#include <support/csv.hpp>
#include <vector>
#include "batch_pca.hpp"
#include "outputs.hpp"
#include "plan.hpp"
#include "prepare.hpp"
#include "report.hpp"
#include "run.hpp"

namespace compare {
namespace {

void parse(int argc, char** argv, Settings& settings, csv::Options& format) {
  constexpr std::int64_t most_rounds = 1'000'000'000'000;
  examples::CommandLine line(
      "Compares learners on the rows of a CSV file, real or complex, against batch PCA.\n"
      "The learners are " +
      learner_names() + '.');
  line.input("file", settings.file, "A sample in each row. Left out, handwritten digits");
  line.text("-l,--learners", settings.learners,
            std::string("Names with commas, or all. Left out, ") + usual_learners);
  line.text("-o,--output", settings.output, "The folder for the results. Left out, compare-NAME");
  line.number("-k", settings.k, 1, 65'536, "Directions for the learners that can find several");
  line.number("--rounds", settings.rounds, 0, most_rounds,
              "For every learner. 0 is one pass, or many for bandit learners");
  line.number("--bandit-rounds", settings.bandit_rounds, 0, most_rounds,
              "For the bandit learners alone");
  line.number("--runs", settings.runs, 1, 10'000, "Runs to average over");
  line.number("--seed", settings.seed, 0, 1'000'000'000'000, "Of the first run");
  line.flag("--no-center,--no-centre", settings.no_center, "Leave the columns' means in");
  line.flag("--standardize,--standardise", settings.standardize,
            "Give each column the same variance");
  line.flag("--in-order", settings.in_order, "Take the rows in the file's order, not shuffled");
  line.number("--max-minutes", settings.max_minutes, 0, 1e6, "The most time for a learner");
  line.number("--max-gib", settings.max_gib, 0, 1e6, "The most memory for a learner");
  csv::add_flags(line.app(), format);
  line.parse(argc, argv);

  learners_named<double>(settings.learners);  // A typo should not wait for a long file.
  if (settings.file.empty()) {
    settings.file = EXAMPLE_DATA_DIR "/digits8x8.csv";
    if (format.keep.empty()) format.ignore.emplace_back("label");
  }
}

template <class Scalar>
void compare_on(csv::Table& table, const Settings& settings) {
  const bp::Index d = std::ssize(table.names), n = table.samples.cols();
  if (d == 1) {
    std::string message =
        settings.file + " has one column of data, so there is no direction to choose";
    for (const std::string& note : table.notes) message += "; " + note;
    throw std::invalid_argument(message);
  }
  if (settings.k >= d) {
    throw std::invalid_argument("-k must be less than the " + std::to_string(d) +
                                " columns of data");
  }
  const std::vector<Job<Scalar>> jobs = plan<Scalar>(d, n, settings, table.notes);
  const double largest_norm = prepare(table, settings);
  const Outputs outputs(settings);
  print_preparation(table, settings, largest_norm);
  print_warnings(table);
  std::fflush(stdout);

  const Samples<Scalar> samples(reinterpret_cast<const Scalar*>(table.samples.data()), d, n);
  if (std::min(d, n) > 1000) std::fputs("Computing batch PCA, which may take minutes\n", stderr);
  const BatchPca<Scalar> pca(samples, settings.k);
  print_spectrum(pca.parts(), settings.k);

  std::vector<Result> results;
  std::string failure;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (i == 0 || jobs[i].is_bandit() != jobs[i - 1].is_bandit())
      print_heading(jobs[i].is_bandit());
    try {
      results.push_back(run(jobs[i], samples, pca, settings));
      print_row(results.back(), settings.runs);
    } catch (const TooSlow& error) {
      failure = error.what();  // The others' results are still worth having.
      std::printf("%s\n", error.what());
    }
  }
  if (results.empty()) throw TooSlow(failure);
  print_legend();

  write_curves(outputs.curves, results);
  write_directions(outputs.directions, table,
                   pca.directions().template cast<std::complex<double>>(), results);
  std::printf("\nWrote %s\nWrote %s\n", outputs.curves.c_str(), outputs.directions.c_str());
  draw(outputs.picture, fs::path(settings.file).filename().string(), results);
  std::printf("Wrote %s\n", outputs.picture.c_str());
  if (!failure.empty()) throw TooSlow(failure);
}

}  // namespace
}  // namespace compare

int main(int argc, char** argv) try {
  compare::Settings settings;
  examples::csv::Options format;
  compare::parse(argc, argv, settings, format);
  examples::csv::Table table = examples::csv::read(settings.file, format);
  if (table.is_complex) {
    compare::compare_on<std::complex<double>>(table, settings);
  } else {
    compare::compare_on<double>(table, settings);
  }
} catch (const std::exception& error) {
  return examples::report(error);
}
