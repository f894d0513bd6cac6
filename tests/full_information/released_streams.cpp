// States that releases saved after a sorted stream. The first's answer came from the other sketch,
// or from other directions, than in tests/saved/released.cpp, and the second's from a sketch at its
// `max_rank`. Never rewrite them.

#include <bandit_pca/full_information/kernel_capped_gd.hpp>
#include <bandit_pca/full_information/online_pca.hpp>
#include <fstream>
#include <support/catch.hpp>
#include <support/dense.hpp>
#include <support/saved.hpp>

namespace {

constexpr Index released_dimension = 20;
constexpr Index released_rounds = 6'005;

/// Forty clusters in turn, over and over. The states have seen the first `released_rounds`.
Eigen::MatrixXd released_stream() {
  bp::Random random(1, 2);
  const Eigen::MatrixXd centres = random.normal_matrix(released_dimension, 40);
  Eigen::MatrixXd samples = 0.1 * random.normal_matrix(released_dimension, released_rounds + 600);
  for (Index t = 0; t < samples.cols(); ++t) samples.col(t) += centres.col(t / 150 % 40);
  return samples;
}

/// Each file holds a state and then, as text, what that release made of it.
std::ifstream released_file(const std::string& name, const std::string& format = "format1") {
  return std::ifstream(SOURCE_DIR "/tests/saved/" + format + "-sorted/" + name + ".state",
                       std::ios::binary);
}

Eigen::MatrixXd read_values(std::istream& in, Index rows, Index columns) {
  Eigen::MatrixXd values(rows, columns);
  for (double& value : values.reshaped()) in >> value;
  REQUIRE(in.good());
  return values;
}

/// Compares each column up to its sign, which rounding may decide.
void check_columns(const Eigen::MatrixXd& found, std::istream& in) {
  for (const auto& column : found.colwise()) {
    const Eigen::VectorXd then = read_values(in, found.rows(), 1);
    REQUIRE((std::min)((column - then).norm(), (column + then).norm()) < 1e-9);
  }
}

/// Plays the rest of the stream. What `held` gives may never fall by more than 2%.
template <bp::Learner L, std::invocable<const L&> Held>
void check_no_dip(L learner, const Eigen::MatrixXd& samples, Held held) {
  const double before = held(learner);
  for (Index t = released_rounds; t < samples.cols(); ++t) {
    learner.update(Eigen::VectorXd(samples.col(t)));
    if (t % 40 == released_rounds % 40) REQUIRE(held(learner) > 0.98 * before);
  }
}

}  // namespace

TEST_CASE("A released OnlinePca keeps its answer and its bound, and goes on without a dip") {
  std::ifstream file = released_file("OnlinePca", GENERATE("format1", "format2"));
  const auto learner = support::rebuilt(bp::OnlinePca<double>::load(file));
  REQUIRE(learner.rounds() == released_rounds);
  check_columns(learner.best(), file);
  REQUIRE((learner.explained_variance() - read_values(file, 2, 1)).norm() < 1e-9);
  REQUIRE(std::abs(learner.regret_bound() / read_values(file, 1, 1)(0) - 1) < 1e-9);

  const Eigen::MatrixXd samples = released_stream();
  const Eigen::MatrixXd about_mean = samples.colwise() - learner.mean();
  check_no_dip(learner, samples, [&](const bp::OnlinePca<double>& later) {
    return (later.best().transpose() * about_mean).squaredNorm();
  });
}

TEST_CASE("A released KernelCappedGd keeps its answer, and goes on without a dip") {
  std::ifstream file = released_file("KernelCappedGd");
  const auto learner = support::rebuilt(bp::KernelCappedGd<>::load(file));
  REQUIRE(learner.rounds() == released_rounds);
  check_columns(learner.best(), file);

  const Eigen::MatrixXd samples = released_stream();
  check_no_dip(learner, samples, [&](const bp::KernelCappedGd<>& later) {
    const auto components = later.components();
    double held = 0;
    for (Index t = 0; t < samples.cols(); t += 30) {
      held += components.project(Eigen::VectorXd(samples.col(t))).squaredNorm();
    }
    return held;
  });
}
