// Runs examples/compare, where it is built, and checks what it writes with a dense eigensolver.

#ifdef COMPARE_PROGRAM

#include <sys/wait.h>
#include <cstdlib>
#include <sstream>
#include <support/dense.hpp>
#include "files.hpp"

namespace csv_tests {
namespace {

namespace fs = std::filesystem;
using support::Dense;

std::string contents(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

/// A folder with the rows in in.csv, where `run` leaves its results in out/.
struct Trial {
  File log;
  fs::path folder = log.path.string() + "_folder";
  Strings names;

  Trial(const Dense& rows, bool is_complex) {
    fs::create_directory(folder);
    for (Eigen::Index j = 0; j < rows.cols(); ++j) names.push_back("=x" + std::to_string(j));
    if (is_complex) csv::write_complex(folder / "in.csv", names, rows);
    if (!is_complex) csv::write(folder / "in.csv", names, rows.real());
  }
  ~Trial() { fs::remove_all(folder); }

  /// Returns what it prints.
  std::string run(const std::string& arguments, int expected_status = 0) const {
    const std::string command = "cd '" + folder.string() + "' && '" COMPARE_PROGRAM "' -o out " +
                                arguments + " >'" + log.path.string() + "' 2>&1";
    const int status = std::system(command.c_str());
    INFO(contents(log.path));
    REQUIRE((WIFEXITED(status) && WEXITSTATUS(status) == expected_status));
    return contents(log.path);
  }

  /// The rows of a result whose labels start with `name`, as columns.
  Dense read(const char* file, const std::string& name) const {
    const bool is_curves = file == std::string("regret.csv");
    const csv::Table table =
        csv::read(folder / "out" / file, {.keep = is_curves ? Strings{"2-4"} : Strings{}});
    const Dense all =
        table.is_complex ? Dense(table.complex_samples()) : support::dense(table.samples);
    std::istringstream lines(contents(folder / "out" / file));
    Eigen::Index first = 0, count = 0, row = -1;
    for (std::string line; std::getline(lines, line); ++row) {
      if (!line.starts_with(name + ',') && !line.starts_with(name + ' ')) continue;
      if (count++ == 0) first = row;
    }
    REQUIRE(count > 0);
    return all.middleCols(first, count);
  }
};

/// Samples as columns, with deviations 1, 1/2, 1/4 … along random directions.
Dense planted(Eigen::Index d, Eigen::Index n, bool is_complex) {
  bandit_pca::Random random(5);
  const auto normal = [&](Eigen::Index rows, Eigen::Index columns) {
    return is_complex ? random.normal_matrix<std::complex<double>>(rows, columns)
                      : support::dense(random.normal_matrix<double>(rows, columns));
  };
  Dense mixing = support::orthonormalised(normal(d, d));
  for (Eigen::Index j = 0; j < d; ++j) mixing.col(j) *= std::ldexp(1.0, -static_cast<int>(j));
  return support::product(mixing, normal(d, n));
}

Dense centred_and_scaled(Dense samples) {
  for (Eigen::Index i = 0; i < samples.rows(); ++i) samples.row(i).array() -= samples.row(i).mean();
  return samples / samples.colwise().norm().maxCoeff();
}

Dense top(const Dense& samples, Eigen::Index k) {
  return support::spectrum(support::outer(samples)).vectors.rightCols(k);
}

double held(const Dense& samples, const Dense& basis) {
  return support::quadratic(support::outer(samples), basis);
}

}  // namespace

TEST_CASE("compare finds the principal directions, whatever the scale and the offset") {
  const bool is_complex = GENERATE(false, true);
  const Dense raw = planted(4, 300, is_complex);
  const Dense samples = centred_and_scaled(raw);
  const Trial trial((raw.transpose().array() + 1e4) * (is_complex ? 1e-200 : 1e200), is_complex);
  trial.run("in.csv -l all -k 2 --runs 1 --bandit-rounds 300");

  CHECK(csv::read(trial.folder / "out/directions.csv").names == trial.names);
  const Dense batch = trial.read("directions.csv", "batch PCA");
  CHECK(support::distance(support::outer(batch), support::outer(top(samples, 2))) < 1e-9);
  CHECK(support::distance(support::outer(batch.col(0)), support::outer(top(samples, 1))) < 1e-9);

  const auto share_of = [&](const std::string& name) {
    const Dense basis = trial.read("directions.csv", name);
    const Dense curve = trial.read("regret.csv", name);
    const double share = held(samples, basis) / held(samples, top(samples, basis.cols()));
    CHECK(support::orthonormality_error(basis) < 1e-9);
    CHECK(std::abs(curve(2, curve.cols() - 1) - share) < 1e-9);
    return share;
  };
  INFO((is_complex ? "complex" : "real"));
  for (const char* name : {"StreamingPca", "OnlinePca", "CappedMeg", "GainMeg", "CappedGd",
                           "MatrixHedge", "Ccipca", "SubspaceLeader", "PerturbedSubspaceLeader"}) {
    INFO(name);
    CHECK(share_of(name) > 0.98);
  }
  // One never leaves the axes, and the other is slow, so only their scoring is checked.
  share_of("EigenvectorSampling");
  share_of("GeometricHedge");

  // A random direction has a share of a third.
  const Strings bandits{"BanditPca",     "LogDetOmd",      "LogDetOmd-dense",  "Spsa",
                        "PhaseStepping", "PhaseRetrieval", "BanditMatrixHedge"};
  std::string arguments = "in.csv --runs 1 --rounds 60000 -l ";
  for (const std::string& name : bandits) arguments += name + ',';
  trial.run(arguments);
  for (const std::string& name : bandits) {
    INFO(name);
    CHECK(share_of(name) > 0.85);
  }
  trial.run("in.csv --runs 1 --rounds 60000 -k 2 -l BanditEigensolver");
  CHECK(share_of("BanditEigensolver") > 0.98);
}

TEST_CASE("compare's regret is that of a replay, also with fewer rows than columns") {
  const Eigen::Index d = GENERATE(3, 12);
  const Dense raw = planted(d, 8, true);
  const Dense samples = centred_and_scaled(raw);
  const Trial trial(raw.transpose(), true);
  trial.run("in.csv -l subspace_leader --in-order --rounds 16");

  // From the second round on, the leader plays batch PCA of the rounds before.
  const Dense curve = trial.read("regret.csv", "SubspaceLeader");
  REQUIRE(curve.cols() == 16);
  Dense twice(d, 16);
  twice << samples, samples;
  for (Eigen::Index t = 1; t < 16; ++t) {
    const Dense x = twice.col(t);
    const double missed = held(x, top(samples, 1)) - held(x, top(twice.leftCols(t), 1));
    CHECK(std::abs(curve(1, t) - curve(1, t - 1) - missed) < 1e-9);
  }
}

TEST_CASE("compare centres and scales as it is told, and repeats itself") {
  Dense raw = planted(3, 40, false).array() + 1;
  raw.row(0) *= 100;
  const Trial trial(raw.transpose(), false);
  const auto error_from = [&](const Dense& samples) {
    return support::distance(support::outer(trial.read("directions.csv", "batch PCA")),
                             support::outer(top(samples, 1)));
  };
  require_parts(trial.run("in.csv -l Ccipca --no-center"), {"\"=x0\" alone", "--standardize"});
  CHECK(error_from(raw) < 1e-9);

  const auto curves = [&](const std::string& seed) {
    trial.run("in.csv -l BanditPca --standardize --rounds 500 --seed " + seed);
    return contents(trial.folder / "out/regret.csv");
  };
  const std::string first = curves("7");
  CHECK(first == curves("7"));
  CHECK(first != curves("70"));
  Dense even = centred_and_scaled(raw);
  for (Eigen::Index i = 0; i < even.rows(); ++i) even.row(i) /= even.row(i).norm();
  CHECK(error_from(even) < 1e-9);
}

TEST_CASE("compare gives no weight to a column that is constant up to rounding") {
  const bool is_complex = GENERATE(false, true);
  Dense raw = planted(4, 40, is_complex);
  raw.row(1) = 1 + 1e-9 * raw.row(0).array();  // Small beside its offset, but real.
  for (Eigen::Index t = 0; t < raw.cols(); ++t) {
    const bool up = raw(0, t).real() > 0;
    raw(2, t) = up ? 0.1 + 0.2 : 0.3;
    raw(3, t) = up ? 1.00000000000001e30 : 1e30;
  }
  const Trial trial(raw.transpose(), is_complex);
  for (const std::string option : {"", " --standardize"}) {
    require_parts(trial.run("in.csv -l Ccipca" + option),
                  {"rounding: \"=x2\"", "rounding: \"=x3\""});
    const Dense direction = trial.read("directions.csv", "batch PCA");
    CHECK(direction.bottomRows(2).norm() < 1e-12);
    CHECK(std::abs(std::norm(direction(1)) - (option.empty() ? 0 : 0.5)) < 1e-5);
  }
}

TEST_CASE("compare reads a line number as decimal") {
  const Trial trial(planted(3, 20, false).transpose(), false);
  require_parts(trial.run("in.csv -l Ccipca --first-line 010"), {"12 rows", "above line 10"});
  require_parts(trial.run("in.csv --last-line 0x10", 1), {"--last-line must be a whole number"});
}

TEST_CASE("compare refuses at once what is hopeless or harmful") {
  const Trial trial(planted(20, 5, false).transpose(), false);
  const auto refusal = [&](const std::string& arguments, const Strings& parts) {
    require_parts(trial.run(arguments, 1), parts);
  };
  refusal("in.csv -l Oja", {"\"Oja\"", "BanditPca"});
  refusal("in.csv -l SubspaceLeader --rounds 1000000000", {"hours", "--rounds"});
  refusal("in.csv --max-gib 0", {"GiB", "--max-gib"});
  refusal("in.csv -l GeometricHedge", {"13 real"});
  refusal("in.csv -k 20", {"20 columns"});
  refusal("in.csv -k 5", {"-k 4"});
  refusal("in.csv --last-line 2", {"--no-center"});
  refusal("in.csv --ignore 2-10 --ignore 11-20", {"one column", "set aside as asked"});

  const std::string input = contents(trial.folder / "in.csv");
  fs::create_directories(trial.folder / "out");
  fs::create_symlink("../in.csv", trial.folder / "out/directions.csv");
  refusal("in.csv", {"destroy the input"});
  CHECK(contents(trial.folder / "in.csv") == input);
}

}  // namespace csv_tests

#endif
