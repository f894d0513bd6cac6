#include <bandit_pca/core/random.hpp>
#include <bandit_pca/weights/capping.hpp>
#include <bandit_pca/weights/clipping.hpp>
#include <functional>
#include <support/catch.hpp>

namespace {

/// Bisects for the shift at which `link` of the values sums to `total`.
Eigen::VectorXd shifted_to_total(const Eigen::VectorXd& values, Index total,
                                 const std::function<double(double)>& link) {
  double least = -values.maxCoeff() - 50;
  double most = -values.minCoeff() + 50;
  Eigen::VectorXd linked = values;
  for (int step = 0; step < 80; ++step) {
    const double shift = (least + most) / 2;
    for (Index i = 0; i < values.size(); ++i) linked[i] = link(values[i] + shift);
    (linked.sum() < static_cast<double>(total) ? least : most) = shift;
  }
  return linked;
}

}  // namespace

TEST_CASE("Capping gives the paper's example, from weights of any scale") {
  for (const double scale : {1.0 / 7, 1e-300, 1e300}) {
    const Eigen::VectorXd capped = bp::cap(scale * Eigen::RowVector3d(1, 2, 4), 2);
    REQUIRE((capped - Eigen::Vector3d(1, 2, 3) / 6).norm() <= 1e-13);
  }
  const Eigen::VectorXd sparse = bp::cap(Eigen::Vector4d(0, 1e-300, 1e300, 0), 2);
  REQUIRE(sparse == Eigen::Vector4d(0, 0.5, 0.5, 0));
}

TEST_CASE("Capping and clipping equal a bisection, with a repeated value") {
  for (int seed = 0; seed < 1000; ++seed) {
    CAPTURE(seed);
    bp::Random random(seed);
    const Index others = 1 + random.index(20);
    const Index repeats = random.index(3) * random.index(20);
    const Index total = 1 + random.index(others + repeats);
    Eigen::VectorXd values = random.normal_matrix(1 + others, 1);
    if (seed % 3 == 0) values = values.array().round();
    values *= std::pow(10, 5 * random.uniform() - 2);
    Eigen::VectorXd all(repeats + others);
    all << Eigen::VectorXd::Constant(repeats, values[0]), values.tail(others);
    const Index compared = others + (repeats > 0 ? 1 : 0);
    const auto error = [&](const Eigen::VectorXd& found, const Eigen::VectorXd& expected) {
      return (found.tail(compared) - expected.tail(compared)).norm();
    };

    Eigen::VectorXd found(1 + others);
    bp::detail::clip_into(values, repeats, 0.5, total, found);
    const auto clipped = [](double value) { return std::clamp(value, 0.0, 1.0); };
    REQUIRE(error(found, shifted_to_total(all / 2, total, clipped)) <= 1e-11);

    bp::detail::cap_into(values, repeats, total, found);
    const auto capped = [](double value) { return std::exp((std::min)(value, 0.0)); };
    REQUIRE(error(found, shifted_to_total(all, total, capped)) <= 1e-11);
    REQUIRE(error(found, values.array().exp()) <= 1e-13);
  }
}

TEST_CASE("Clipping and the softmax are exact far from zero") {
  const Eigen::Vector4d values(1e200, 0.25, -0.25, -1e200);
  REQUIRE(bp::clip(values, 2) == Eigen::Vector4d(1, 0.75, 0.25, 0));
  const Eigen::VectorXd weights = bp::softmax(Eigen::Vector3d(1e15, 1e15 + 1, -1e200));
  REQUIRE(std::abs(weights[0] - 1 / (1 + std::exp(1.0))) <= 1e-15);
  REQUIRE(std::abs(weights.sum() - 1) <= 1e-15);
}

TEST_CASE("Capping, clipping and the softmax refuse bad input") {
  using support::refuses;
  for (const Index m : {0, 3}) {
    REQUIRE(refuses("m", [&] { bp::cap(Eigen::Vector2d(1, 1), m); }));
    REQUIRE(refuses("k", [&] { bp::clip(Eigen::Vector2d(1, 1), m); }));
  }
  for (const double bad : {support::nan, -1.0, 0.0}) {
    REQUIRE(refuses("weight|weights", [&] { bp::cap(Eigen::Vector2d(1, bad), 2); }));
  }
  REQUIRE(refuses("values", [] { bp::clip(Eigen::Vector2d(1, support::infinity), 1); }));
  REQUIRE(refuses("log_weights", [] { bp::softmax(Eigen::VectorXd()); }));
}

TEST_CASE("Capping equals a bisection on weights that lie near or far apart") {
  for (int seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    bp::Random random(seed);
    const Index d = 1 + random.index(40);
    const Index m = 1 + random.index(d);
    const Eigen::VectorXd logs = std::pow(100, random.uniform()) * random.normal_matrix(d, 1);
    const auto capped = [](double value) { return std::exp((std::min)(value, 0.0)); };
    const Eigen::VectorXd found = bp::cap(logs.array().exp(), m);
    REQUIRE((m * found - shifted_to_total(logs, m, capped)).norm() <= 1e-11);
  }
}

TEST_CASE("The exponentials are within two units in the last place") {
  const Eigen::VectorXd values = Eigen::VectorXd::LinSpaced(100'003, -700, 700);
  Eigen::VectorXd found = values;
  bp::detail::exponentiate(found.size(), found.data());
  double worst = 0;
  for (Index i = 0; i < values.size(); ++i) {
    worst = (std::max)(worst, std::abs(found[i] / std::exp(values[i]) - 1));
  }
  REQUIRE(worst <= std::numeric_limits<double>::epsilon());
}
