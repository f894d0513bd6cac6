#include <bandit_pca/full_information/online_pca.hpp>
#include <support/allocations.hpp>
#include <support/subspace.hpp>

namespace {

template <bp::AnyScalar Scalar>
struct OnlinePcaSubject : support::SubspaceSubject<bp::OnlinePca<Scalar>> {
  static bp::OnlinePca<Scalar> make(Index d, bp::Random& random) {
    const Index k = support::random_rank(random.index(2) == 0 ? d : d / 4, random);
    bp::OnlinePcaOptions options{.center = random.index(2) == 0, .seed = random.bits()};
    if (random.index(4) == 0) options.max_rank = k + random.index(2);
    return bp::OnlinePca<Scalar>(d, k, options);
  }
};

using Pca = bp::OnlinePca<double>;

/// A learner that does not centre, with the sums that its regret is computed from.
struct PcaRun {
  PcaRun(Index d, Index k, std::optional<Index> max_rank = std::nullopt)
      : learner(d, k, {.center = false, .max_rank = max_rank}),
        scatter(Eigen::MatrixXd::Zero(d, d)) {}

  void play(const Eigen::VectorXd& x) {
    loss += learner.expected_loss(x);
    learner.update(x);
    for (Index j = 0; j < x.size(); ++j) scatter.col(j) += x(j) * x;
  }

  [[nodiscard]] double batch_loss() const {
    const Index missed = learner.dimension() - learner.rank();
    return support::spectrum(support::dense(scatter)).values.head(missed).sum();
  }
  [[nodiscard]] double regret() const { return loss - batch_loss(); }
  /// The variance along `best()`, over that along batch PCA's directions.
  [[nodiscard]] double share() const {
    return support::quadratic(support::dense(scatter), support::dense(learner.best())) /
           (scatter.trace() - batch_loss());
  }

  Pca learner;
  Eigen::MatrixXd scatter;
  double loss = 0;
};

/// Normal samples whose entry i has the deviation 1/(i + 1).
template <bp::AnyScalar Scalar = double>
bp::Vector<Scalar> decaying_sample(Index d, bp::Random& random) {
  bp::Vector<Scalar> x(d);
  random.fill_normal(x);
  for (Index i = 0; i < d; ++i) x(i) /= static_cast<bp::RealOf<Scalar>>(i + 1);
  return x;
}

}  // namespace

TEMPLATE_TEST_CASE("OnlinePca conforms", "", ALL_SCALARS) {
  support::check_conformance<OnlinePcaSubject<TestType>>();
}

TEMPLATE_TEST_CASE("OnlinePca is batch PCA on data of low rank", "", ALL_SCALARS) {
  // The sum is diagonalised directly in the first dimension, and by its Gram matrix in the second.
  const Index d = GENERATE(9, 70);
  constexpr Index k = 3;
  bp::Random random(d);
  const support::Dense span = support::dense(random.normal_matrix<TestType>(d, 8));
  const bp::Matrix<TestType> samples = support::narrow<TestType>(
      support::product(span, support::dense(random.normal_matrix<TestType>(8, 500))).array() + 3.0);
  bp::OnlinePca<TestType> learner(d, k);
  for (Index t = 1; t <= samples.cols(); ++t) {
    learner.update(bp::Vector<TestType>(samples.col(t - 1)));
    if (t % 97 != 5) continue;
    const support::Dense seen = support::dense(samples).leftCols(t);
    const Eigen::VectorXcd mean = seen.rowwise().mean();
    const auto [values, axes] = support::spectrum(support::outer(seen.colwise() - mean));
    const double allowed = 100 * support::tolerance<TestType>;
    REQUIRE(support::distance(support::dense(learner.mean()), mean) < allowed);
    const support::Dense best = support::dense(learner.best());
    for (Index j = 0; j < k; ++j) {
      CAPTURE(d, t, j);
      REQUIRE(support::distance(support::outer(best.col(j)), support::outer(axes.col(d - 1 - j))) <
              allowed);
      REQUIRE(std::abs(learner.explained_variance()(j) * (t - 1.0) / values(d - 1 - j) - 1) <
              allowed);
    }
  }
}

TEST_CASE("OnlinePca's draws average to its mean projector") {
  // With no data, with fewer directions than k, and with more than the truncated sketch holds.
  const int rounds = GENERATE(0, 1, 6, 40);
  constexpr Index d = 9;
  constexpr int draws = 3'000;
  bp::Random random(rounds);
  bp::OnlinePca<ComplexDouble> learner(d, 3, {.center = false});
  for (int t = 0; t < rounds; ++t) learner.update(random.unit_vector<ComplexDouble>(d));
  // Zero samples end rounds, and once the last block has gone in they change nothing else.
  const Eigen::VectorXcd zero = Eigen::VectorXcd::Zero(d);
  for (int t = 0; t < 24; ++t) learner.update(zero);

  const support::Dense projector = learner.mean_projector();
  const Eigen::VectorXcd x = random.unit_vector<ComplexDouble>(d);
  REQUIRE(std::abs(learner.expected_loss(x) - 1 + support::quadratic(projector, x)) < 1e-11);
  support::Dense sum = support::Dense::Zero(d, d);
  for (int draw = 0; draw < draws; ++draw) {
    sum += support::outer(learner.predict());
    learner.update(zero);
  }
  REQUIRE(support::distance(sum / draws, projector) < 1.5 / std::sqrt(draws));
}

TEST_CASE("OnlinePca keeps its regret bounds") {
  enum Stream { isotropic, alternating, adversary, shifting, growing };
  const Stream stream = GENERATE(isotropic, alternating, adversary, shifting, growing);
  const Index k = GENERATE(1, 3);
  const bool capped = GENERATE(false, true);
  constexpr Index d = 24;
  constexpr int rounds = 2'000;
  CAPTURE(stream, k, capped);
  bp::Random random(k);
  PcaRun run(d, k, capped ? std::optional(k) : std::nullopt);
  Eigen::VectorXd x;
  for (int t = 0; t < rounds; ++t) {
    if (stream == isotropic || stream == growing) x = random.unit_vector(d);
    if (stream == growing) x *= std::pow(1e-9, 1 - t / double{rounds});
    if (stream == alternating) x = Eigen::VectorXd::Unit(d, t / 24 % (k + 1));
    if (stream == shifting) x = Eigen::VectorXd::Unit(d, t < 500 ? t % (d - 1) : d - 1);
    if (stream == adversary && t % 8 == 0) {
      x = support::spectrum(support::dense(run.learner.mean_projector()))
              .vectors.col(0)
              .real()
              .normalized();
    }
    run.play(x);
    if (t < 20 || t % 101 == 0) REQUIRE(run.regret() <= run.learner.regret_bound() + 1e-9);
  }
  if (capped) {
    REQUIRE(run.learner.sketch_rank() <= k);
  } else {
    REQUIRE(run.share() > 1 - 1e-9);
    const double block = 8.0 * k;
    const double radius = k * (d - k) / (2.0 * d);
    REQUIRE(run.learner.regret_bound() <=
            (1.2 * std::sqrt(10 * radius + 1) + std::sqrt(std::log(2))) *
                    std::sqrt(block * rounds) +
                5 * block);
  }
}

TEST_CASE("The regularised sketch brackets the scatter matrix and keeps its own bound") {
  constexpr Index d = 40;
  constexpr Index size = 8;
  bp::Random random(1);
  bp::detail::RegularisedExpert<double> expert(d, 2, d, size);
  bp::detail::SampleBlock<double> block(d, size);
  support::Dense scatter = support::Dense::Zero(d, d);
  double gain = 0;
  for (int blocks = 1; blocks <= 60; ++blocks) {
    block.clear();
    for (Index t = 0; t < size; ++t) block.add(random.unit_vector(d));
    block.close();
    gain += expert.absorb(block);
    scatter += support::outer(support::dense(block.samples()));
    const auto& sketch = expert.subspace().sketch;
    const Eigen::VectorXd missing =
        support::spectrum(scatter -
                          support::compose(support::dense(sketch.directions()), sketch.values()))
            .values;
    REQUIRE(missing(0) > -1e-10);
    REQUIRE(missing(d - 1) < expert.subspace().sketch.floor() + 1e-10);
    REQUIRE(support::spectrum(scatter).values.tail(2).sum() - gain <= expert.regret_bound());
    REQUIRE(expert.regret_bound() <= 1.2 * size * std::sqrt((10 * 0.95 + 1) * blocks));
  }
  REQUIRE(expert.subspace().sketch.floor() > 1);
}

TEST_CASE("OnlinePca finds a weak spike in strong noise", "[long]") {
  bp::Random random(1);
  Eigen::MatrixXd samples = random.normal_matrix(200, 20'000);
  samples.row(0) *= std::sqrt(11);
  samples /= samples.colwise().norm().maxCoeff();
  PcaRun run(200, 1);
  for (Index t = 0; t < samples.cols(); ++t) run.play(samples.col(t));
  REQUIRE(run.regret() <= 15);
  REQUIRE(run.share() >= 0.9998);
}

TEST_CASE("OnlinePca takes up a direction that arrives late, at any scale") {
  const double scale = GENERATE(1e-30, 1.0, 1e30);
  PcaRun run(20, 1);
  for (int t = 0; t < 20'000; ++t) run.play(scale * Eigen::VectorXd::Unit(20, t < 600 ? t % 3 : 3));
  REQUIRE(run.regret() <= 50 * scale * scale);
  REQUIRE(run.share() > 1 - 1e-12);
}

TEST_CASE("OnlinePca finds a direction that arrives late in noise") {
  bp::Random random(1);
  PcaRun run(60, 2);
  for (int t = 0; t < 8'000; ++t) {
    Eigen::VectorXd x = random.unit_vector(60);
    if (t < 2'000) x.head(4) *= 3;
    if (t >= 2'000) x(59) *= 3;
    run.play(x);
  }
  REQUIRE(run.learner.mean_projector()(59, 59) > 0.9);
}

TEST_CASE("OnlinePca keeps the largest of many orthogonal samples") {
  PcaRun run(100, 2);
  for (Index t = 0; t < 100; ++t)
    run.play((t == 3 || t == 8 ? 1.3 : 1) * Eigen::VectorXd::Unit(100, t));
  REQUIRE(run.share() > 1 - 1e-9);
  REQUIRE(std::abs(run.learner.explained_variance()(1) * 99 - 1.3 * 1.3) < 1e-9);
}

TEST_CASE("One huge sample does not make OnlinePca keep every direction") {
  bp::Random random(1);
  Pca learner(80, 2);
  for (int t = 0; t < 1'000; ++t) {
    Eigen::VectorXd x = decaying_sample(80, random);
    if (t == 100) x(50) = 1e6;
    learner.update(x);
  }
  REQUIRE(learner.sketch_rank() <= 8);
  REQUIRE(std::abs(learner.best()(50, 0)) > 0.99);
  REQUIRE(std::abs(learner.best()(0, 1)) > 0.99);
}

TEST_CASE("OnlinePca in float does not depend on the scale") {
  const auto learn = [](float scale) {
    bp::Random random(1);
    bp::OnlinePca<float> learner(30, 2);
    for (int t = 0; t < 500; ++t)
      learner.update(Eigen::VectorXf(scale * decaying_sample<float>(30, random)));
    return support::dense(learner.mean_projector());
  };
  REQUIRE(support::distance(learn(1e-12F), learn(1)) < 1e-4);
  REQUIRE(support::distance(learn(1e12F), learn(1)) < 1e-4);
}

TEST_CASE("OnlinePca centres float samples far from the origin") {
  bp::OnlinePca<float> learner(2, 1);
  for (int t = 0; t < 1'001; ++t) learner.update(Eigen::Vector2f(10'001 - t % 2, 10'000 + t % 2));
  REQUIRE(std::abs(learner.best()(0) * learner.best()(1) + 0.5) < 1e-6);
  REQUIRE(std::abs(learner.explained_variance()(0) - 0.5) < 1e-3);
}

TEST_CASE("OnlinePca gives k orthonormal columns on degenerate streams") {
  enum Stream { zero, repeated, planar, graded, outlier, extreme };
  const Stream stream = GENERATE(zero, repeated, planar, graded, outlier, extreme);
  CAPTURE(stream);
  constexpr Index d = 50;
  bp::Random random(1);
  const Eigen::VectorXd first = random.unit_vector(d);
  const Eigen::VectorXd second = random.unit_vector(d);
  Pca learner(d, 5, {.center = GENERATE(false, true)});
  for (int t = 0; t < 400; ++t) {
    Eigen::VectorXd x = stream == zero ? 0 * first : 1 * first;
    if (stream >= planar) x = random.normal() * first + 0.1 * random.normal() * second;
    if (stream == graded) x += 3e-7 * decaying_sample(d, random);
    if (stream == outlier) x += t == 100 ? Eigen::VectorXd(1e6 * first) : random.unit_vector(d);
    if (stream == extreme) x *= t < 200 ? std::pow(10, t - 320) : 1e99;
    REQUIRE(support::orthonormality_error(support::dense(learner.predict())) < 1e-11);
    learner.update(x);
  }
  OnlinePcaSubject<double>::check_action(learner, learner.best());
  OnlinePcaSubject<double>::check_state(support::loaded<Pca>(support::saved(learner)));
  if (stream > repeated) REQUIRE(std::abs(learner.best().col(0).dot(first)) > 0.999);
}

TEST_CASE("OnlinePca starts to learn after a million constant samples", "[long]") {
  Pca learner(3, 1);
  for (int t = 0; t < 1'000'000; ++t) learner.update(Eigen::Vector3d(1, 2, 3));
  for (int t = 0; t < 40; ++t) learner.update(Eigen::Vector3d(1, t % 2 == 0 ? 1 : 3, 3));
  REQUIRE(std::abs(learner.predict()(1)) > 0.999);
}

TEST_CASE("OnlinePca reads any Eigen expression") {
  bp::Random random(1);
  const Eigen::MatrixXd rows = random.normal_matrix(30, 6);
  const Eigen::Matrix<double, -1, -1, Eigen::RowMajor> row_major = rows;
  Pca plain(6, 2);
  Pca other(6, 2);
  for (Index t = 0; t < rows.rows(); ++t) {
    plain.update(Eigen::VectorXd(rows.row(t)));
    if (t % 4 == 0) other.update(rows.row(t));
    if (t % 4 == 1) other.update(Eigen::Map<const Eigen::VectorXd>(&row_major(t, 0), 6));
    if (t % 4 == 2) other.update(row_major.middleRows(t, 1));
    if (t % 4 == 3) other.update(2 * rows.row(t).array() / 2);
  }
  REQUIRE((support::saved(plain) == support::saved(other)));
}

TEST_CASE("OnlinePca refuses bad sizes and samples that would overflow") {
  REQUIRE(support::refuses("rank", [] { Pca(3, 0); }));
  REQUIRE(support::refuses("rank", [] { Pca(3, 4); }));
  REQUIRE(support::refuses("rank", [] { Pca(1 << 20, 1 << 19); }));
  REQUIRE(support::refuses("dimension", [] { Pca(0, 1); }));
  REQUIRE(support::refuses("max_rank", [] { Pca(9, 3, {.max_rank = 2}); }));
  Pca learner(2, 1);
  const std::string before = support::saved(learner);
  REQUIRE(support::refuses("sample", [&] { learner.update(Eigen::Vector2d(1e200, 0)); }));
  REQUIRE(
      support::refuses("sample", [&] { (void)learner.expected_loss(Eigen::Vector3d(1, 2, 3)); }));
  REQUIRE((support::saved(learner) == before));
}

TEMPLATE_TEST_CASE("OnlinePca allocates nothing once its rank has settled", "", float,
                   ComplexDouble) {
  const auto [d, k] = GENERATE(std::pair(12, 2), std::pair(400, 10));
  bp::Random random(1);
  bp::OnlinePca<TestType> learner(d, k);
  for (int t = 0; t < 500; ++t) {
    const auto x = decaying_sample<TestType>(d, random);
    const auto round = [&] {
      (void)learner.predict();
      learner.update(x);
    };
    if (t < 200) round();
    if (t >= 200) REQUIRE(support::allocations_in(round) == 0);
  }
}

TEST_CASE("OnlinePca continues bit for bit while its rank grows") {
  bp::Random random(1);
  Pca calm(61, 2);
  Pca reloaded = calm;
  for (int t = 0; t < 1'500; ++t) {
    REQUIRE((calm.predict() == reloaded.predict()));
    if (t % 37 == 0) reloaded = support::loaded<Pca>(support::saved(reloaded));
    const Eigen::VectorXd x = random.unit_vector(61);
    calm.update(x);
    reloaded.update(x);
  }
  REQUIRE(calm.sketch_rank() > 8);
  REQUIRE((support::saved(calm) == support::saved(reloaded)));
}

TEST_CASE("OnlinePca works in 100,000 dimensions", "[long]") {
  constexpr Index d = 100'000;
  bp::Random random(1);
  const Eigen::VectorXd spike = random.unit_vector(d);
  Pca learner(d, 1);
  for (int t = 0; t < 100; ++t)
    learner.update(Eigen::VectorXd(3 * random.normal() * spike + random.unit_vector(d)));
  REQUIRE(std::abs(learner.best().col(0).dot(spike)) > 0.99);
  REQUIRE(std::abs(learner.predict().col(0).dot(spike)) > 0.99);
  REQUIRE(learner.sketch_rank() <= 6);
  REQUIRE(support::refuses("dimension", [&] { (void)learner.mean_projector(); }));
}
