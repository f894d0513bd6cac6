#include <bandit_pca/simulation/fixed_matrix.hpp>
#include <bandit_pca/simulation/lower_bound.hpp>
#include <bandit_pca/simulation/regret.hpp>
#include <support/catch.hpp>
#include <support/dense.hpp>

namespace {

/// A user's own learner: it always plays one vector, and keeps the moments of what it is told.
template <bp::AnyScalar S>
struct Stubborn {
  using Scalar = S;
  using Action = bp::Vector<S>;
  using Feedback = double;

  [[nodiscard]] const Action& predict() const { return action; }
  void update(double loss) { readings.push_back(loss); }
  [[nodiscard]] Action best() const { return action; }
  [[nodiscard]] Index dimension() const { return action.size(); }
  [[nodiscard]] std::int64_t rounds() const { return readings.size(); }

  [[nodiscard]] double spread_about(double mean) const {
    return std::sqrt((Eigen::ArrayXd::Map(readings.data(), rounds()) - mean).square().mean());
  }

  Action action;
  std::vector<double> readings{};
};

}  // namespace

TEMPLATE_TEST_CASE("a fixed matrix charges w*Lw, and only the feedback has noise", "", float,
                   ComplexDouble) {
  bp::Random random(1);
  const auto hidden = support::random_hermitian<TestType>(5, random);
  Stubborn<TestType> learner{random.unit_vector<TestType>(5)};
  bp::FixedMatrix<TestType> environment(hidden, {.noise = 0.3});
  const double loss = support::quadratic(support::dense(hidden), support::dense(learner.action));
  const double least = support::spectrum(support::dense(hidden)).values[0];
  CHECK(std::abs(bp::regret(learner, environment, 10'000) / 10'000 - (loss - least)) <
        support::tolerance<TestType>);
  CHECK(std::abs(learner.spread_about(loss) - 0.3) < 0.01);
}

TEMPLATE_TEST_CASE("a sample stream's best loss is that of the samples it has shown", "", float,
                   ComplexDouble) {
  const Index count = GENERATE(2, 9);
  bp::Random random(2);
  const auto samples = random.normal_matrix<TestType>(4, count);
  Stubborn<TestType> learner{random.unit_vector<TestType>(4)};
  bp::SampleStream<TestType> environment(samples, {.in_order = true});
  bp::Simulation simulation(learner, environment);
  CHECK(simulation.regret() == 0);
  simulation.run(count);
  simulation.run(1);
  const auto all = support::dense(samples);
  const support::Dense total = -support::outer(all) - support::outer(all.col(0));
  CHECK(std::abs(simulation.total_loss() -
                 support::quadratic(total, support::dense(learner.action))) <
        support::tolerance<TestType>);
  CHECK(std::abs(environment.best_loss() - support::spectrum(total).values[0]) <
        support::tolerance<TestType>);
}

TEST_CASE("a sample stream draws its samples uniformly") {
  Stubborn<double> learner{Eigen::Vector4d::UnitW()};
  bp::SampleStream<> environment(Eigen::Matrix4d::Identity());
  bp::Simulation simulation(learner, environment);
  simulation.run(40'000);
  CHECK(std::abs(simulation.total_loss() + 10'000) < 350);
}

TEST_CASE("the lower-bound instance hides a gap of d/(4 sqrt T) under unit noise") {
  bp::LowerBound<> environment(8, 10'000, 3);
  CHECK(std::abs(environment.gap() - 0.02) < 1e-15);
  Stubborn<double> learner{environment.direction()};
  CHECK(std::abs(bp::regret(learner, environment, 10'000)) < 1e-9);
  CHECK(std::abs(environment.best_loss() + 200) < 1e-9);
  CHECK(std::abs(learner.spread_about(-0.02) - 1) < 0.03);
}

TEST_CASE("bandit environments refuse bad input") {
  using support::refuses;
  CHECK(refuses("matrix", [] { bp::FixedMatrix<>(Eigen::Matrix2d{{0, 1}, {0, 0}}); }));
  CHECK(refuses("matrix", [] { bp::FixedMatrix<>(Eigen::MatrixXd::Zero(2, 3)); }));
  CHECK(refuses("samples", [] { bp::SampleStream<>(Eigen::MatrixXd(2, 0)); }));
  CHECK(refuses("noise", [] { bp::SampleStream<>(Eigen::Vector2d(1, 0), {.noise = -1}); }));
  CHECK(refuses("horizon", [] { bp::LowerBound<>(4, 0); }));
  CHECK(refuses("action", [] { bp::LowerBound<>(4, 9).respond(Eigen::Vector2d(1, 0)); }));
}
