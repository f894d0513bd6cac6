// What `OnlinePca::best()` and `explained_variance()` hold, against batch PCA.

#include <Eigen/Eigenvalues>
#include <bandit_pca/full_information/online_pca.hpp>
#include <support/subspace.hpp>

namespace {

enum class StreamKind { sorted, slow, spike, noise, decaying };

/// Samples as columns.
template <bp::AnyScalar Scalar = double>
bp::Matrix<Scalar> stream_of(StreamKind stream, Index d, Index rounds) {
  using Real = bp::RealOf<Scalar>;
  bp::Random random(d, 2);
  bp::Matrix<Scalar> samples = random.normal_matrix<Scalar>(d, rounds);
  const auto scale_rows = [&](double power) {
    for (Index i = 0; i < d; ++i) samples.row(i) *= static_cast<Real>(std::pow(i + 1, power));
  };
  if (stream == StreamKind::sorted) {
    const bp::Matrix<Scalar> centres = random.normal_matrix<Scalar>(d, 100);
    for (Index t = 0; t < rounds; ++t) {
      samples.col(t) = Real(0.1) * samples.col(t) + centres.col(100 * t / rounds);
    }
  }
  if (stream == StreamKind::slow) {
    for (Index t = 1; t < rounds; ++t) {
      samples.col(t) = Real(0.999) * samples.col(t - 1) + Real(0.0447) * samples.col(t);
    }
    scale_rows(-0.25);
  }
  if (stream == StreamKind::spike) samples.row(0) *= std::sqrt(Real(3));
  if (stream == StreamKind::decaying) scale_rows(-1);
  return samples;
}

template <bp::AnyScalar Scalar>
support::Dense centred(const bp::Matrix<Scalar>& samples) {
  const support::Dense wide = support::dense(samples);
  const Eigen::VectorXcd mean = wide.rowwise().mean();
  return wide.colwise() - mean;
}

/// The k largest eigenvalues of XX*, from the smaller of the two Gram matrices.
Eigen::VectorXd batch_scatter(const support::Dense& x, Index k) {
  if (!x.imag().isZero(0)) {
    return support::spectrum(support::outer(x.rows() < x.cols() ? x : support::Dense(x.adjoint())))
        .values.reverse()
        .head(k);
  }
  // Real arithmetic is four times as fast.
  Eigen::MatrixXd real = x.real();
  if (real.rows() > real.cols()) real.transposeInPlace();
  const Eigen::MatrixXd gram = real * real.transpose();
  return Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(gram, Eigen::EigenvaluesOnly)
      .eigenvalues()
      .reverse()
      .head(k);
}

template <bp::AnyScalar Scalar>
bp::OnlinePca<Scalar> fitted(const bp::Matrix<Scalar>& samples, Index k,
                             const bp::OnlinePcaOptions& options = {}) {
  bp::OnlinePca<Scalar> learner(samples.rows(), k, options);
  for (Index t = 0; t < samples.cols(); ++t) learner.update(bp::Vector<Scalar>(samples.col(t)));
  return learner;
}

/// Each direction holds `least_share` of the batch's, and its variance is stated within `error`.
template <bp::AnyScalar Scalar>
void check_answer(const bp::OnlinePca<Scalar>& learner, const support::Dense& x,
                  const Eigen::VectorXd& batch, double least_share, double error) {
  const support::Dense best = support::dense(learner.best());
  const Eigen::VectorXd stated = learner.explained_variance().template cast<double>();
  const support::Dense scores = support::product(best.adjoint(), x);
  REQUIRE(support::orthonormality_error(best) < support::tolerance<Scalar>);
  for (Index j = 0; j < best.cols(); ++j) {
    const double held = scores.row(j).squaredNorm();
    CAPTURE(j, held / batch(j));
    CHECK(held >= least_share * batch(j));
    CHECK(std::abs(stated(j) * (x.cols() - 1.0) / held - 1) <= error);
  }
}

template <bp::AnyScalar Scalar>
Index check_stream(const bp::Matrix<Scalar>& samples, Index k, double least_share, double error,
                   const bp::OnlinePcaOptions& options = {}) {
  const auto learner = fitted(samples, k, options);
  const support::Dense x = centred(samples);
  check_answer(learner, x, batch_scatter(x, k), least_share, error);
  return learner.sketch_rank();
}

/// The share of `batch` that a truncated SVD of rank k holds, if it takes 100 samples at a time.
/// That is scikit-learn's `IncrementalPCA`, here given the final mean.
double incremental_share(const Eigen::MatrixXd& x, const Eigen::VectorXd& batch) {
  const Index k = batch.size();
  Eigen::MatrixXd factor = Eigen::MatrixXd::Zero(x.rows(), k + 100);
  for (Index t = 0; t < x.cols(); t += 100) {
    factor.rightCols(100) = x.middleCols(t, 100);
    const Eigen::MatrixXd gram = factor.transpose() * factor;
    factor.leftCols(k) =
        factor * Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(gram).eigenvectors().rightCols(k);
  }
  const Eigen::MatrixXd directions = factor.leftCols(k).colwise().normalized();
  return (directions.transpose() * x).squaredNorm() / batch.sum();
}

}  // namespace

TEST_CASE("OnlinePca is batch PCA on sorted clusters") {
  check_stream(stream_of(StreamKind::sorted, 100, 30'000), 1, 1 - 1e-9, 1e-9);
}

TEST_CASE("OnlinePca is batch PCA on a slow stream") {
  check_stream(stream_of(StreamKind::slow, 100, 50'000), 2, 1 - 1e-9, 1e-9);
}

TEST_CASE("OnlinePca is batch PCA on a weak spike", "[long]") {
  // The larger one has fewer samples than dimensions, which keeps its oracle quick.
  const auto [d, rounds] = GENERATE(std::pair(500, 5'000), std::pair(2'000, 900));
  check_stream(stream_of(StreamKind::spike, d, rounds), 1, 1 - 1e-6, 1e-9);
}

TEMPLATE_TEST_CASE("OnlinePca is batch PCA at any size and scale", "", ALL_SCALARS) {
  using Real = bp::RealOf<TestType>;
  const auto stream =
      GENERATE(StreamKind::sorted, StreamKind::slow, StreamKind::noise, StreamKind::decaying);
  const double largest = std::same_as<Real, float> ? 1e12 : 1e60;
  bp::Random random(static_cast<int>(stream));
  for (const double scale : {1 / largest, 1.0, largest}) {
    const Index d = 2 + random.index(90);
    const Index k = 1 + random.index((std::min<Index>)(d, 6));
    CAPTURE(stream, scale, d, k);
    bp::Matrix<TestType> samples = stream_of<TestType>(stream, d, 100 + random.index(400));
    samples *= static_cast<Real>(scale);
    check_stream(samples, k, 1 - 1e-5, 1e-5);
  }
}

TEMPLATE_TEST_CASE("A huge cell costs OnlinePca one direction and no more", "", ALL_SCALARS) {
  using Real = bp::RealOf<TestType>;
  const double cell = GENERATE(1e5, 1e8, std::same_as<Real, float> ? 1e14 : 1e36);
  const Index round = GENERATE(0, 250, 499);
  const bool sketched = GENERATE(false, true);
  CAPTURE(cell, round, sketched);
  bp::Matrix<TestType> samples = stream_of<TestType>(StreamKind::decaying, 30, 500);
  samples(7, round) = static_cast<Real>(cell);
  // To within 1/cell², the other components are those of the residuals of a regression on its row.
  const support::Dense x = centred(samples);
  const support::Dense row = x.row(7).normalized();
  support::Dense residuals = x - support::product(support::outer(x, row), row);
  residuals.row(7).setZero();
  Eigen::VectorXd batch(3);
  batch << x.row(7).squaredNorm(), batch_scatter(residuals, 2);
  const auto learner = fitted(samples, 3, {.max_rank = sketched ? 14 : 30});
  check_answer(learner, x, batch, sketched ? 0.999 : 1 - 1e-5, sketched ? 0.02 : 1e-5);
}

TEST_CASE("OnlinePca resolves variances that span 24 decades, along any directions") {
  constexpr Index d = 40;
  constexpr Index rounds = 600;
  bp::Random random(1);
  // X = U·diag(σ)·V* has the scatter σ², which no solver need find.
  Eigen::VectorXd deviations = Eigen::VectorXd::LinSpaced(d, 1, 0.1);
  deviations.head(5) << 1e12, 9e11, 1e8, 1e4, 2;
  const Eigen::MatrixXd samples =
      support::random_orthonormal<double>(d, d, random) * deviations.asDiagonal() *
      support::random_orthonormal<double>(rounds, d, random).transpose();
  check_answer(fitted(samples, 6, {.center = false}), support::dense(samples),
               deviations.cwiseAbs2(), 0.999, 1e-3);
}

TEST_CASE("OnlinePca finds equal directions that no block of samples favours") {
  // Louder axes come and go, while three quiet ones add up to more than any of them.
  constexpr Index d = 200;
  Eigen::MatrixXd samples = Eigen::MatrixXd::Zero(d, 4 * (d - 3));
  for (Index t = 0; t < samples.cols(); ++t) {
    if (t % 4 < 3) samples(t % 4, t) = 1;
    if (t % 4 == 3) samples(3 + t / 4, t) = 13;
  }
  const auto learner = fitted(samples, 3, {.center = false});
  REQUIRE(learner.best().topRows(3).squaredNorm() > 3 - 1e-9);
}

TEST_CASE("OnlinePca's directions keep their signs as samples arrive") {
  const Eigen::MatrixXd samples = stream_of(StreamKind::decaying, 50, 1'000);
  auto learner = fitted<double>(samples.leftCols(300), 2);
  const Eigen::MatrixXd before = learner.best();
  for (Index t = 300; t < samples.cols(); ++t) {
    learner.update(samples.col(t));
    if (t % 50 == 0) REQUIRE(learner.best().cwiseProduct(before).colwise().sum().minCoeff() > 0.9);
  }
}

TEST_CASE("Beyond 2,048 dimensions OnlinePca's rank grows as its answer needs") {
  // Below `max_rank`, both bounds are proven.
  const Index easy = check_stream(stream_of(StreamKind::decaying, 2'100, 200), 1, 0.98, 0.02);
  const Index hard = check_stream(stream_of(StreamKind::sorted, 2'100, 200), 1, 0.98, 0.02);
  REQUIRE(easy < 20);
  REQUIRE(hard > 50);
  REQUIRE(hard < 110);
}

TEST_CASE("Beyond 2,048 dimensions OnlinePca holds as much as IncrementalPCA", "[long]") {
  const auto stream = GENERATE(StreamKind::sorted, StreamKind::slow, StreamKind::spike,
                               StreamKind::noise, StreamKind::decaying);
  CAPTURE(stream);
  const Eigen::MatrixXd samples = stream_of(stream, 2'100, 600);
  const support::Dense x = centred(samples);
  const Eigen::VectorXd batch = batch_scatter(x, 2);
  const auto learner = fitted(samples, 2);
  check_answer(learner, x, batch, 0.98, 0.05);
  const Eigen::MatrixXd real = x.real();
  REQUIRE((learner.best().transpose() * real).squaredNorm() / batch.sum() >=
          incremental_share(real, batch));
}

TEMPLATE_TEST_CASE("At max_rank OnlinePca restores the variance that it dropped", "", double,
                   ComplexFloat) {
  // The sketch alone is about 5% short here.
  const auto samples = stream_of<TestType>(StreamKind::noise, 300, 2'400);
  const auto learner = fitted(samples, 8, {.max_rank = 32});
  const double held =
      support::product(support::dense(learner.best()).adjoint(), centred(samples)).squaredNorm();
  REQUIRE(learner.sketch_rank() == 32);
  REQUIRE(std::abs(learner.explained_variance().sum() * 2'399 / held - 1) < 0.03);
}

TEST_CASE("OnlinePca's sketch stays small on data of rank below k") {
  bp::Random random(1);
  const Eigen::MatrixXd samples = random.normal_matrix(2'100, 2) * random.normal_matrix(2, 300);
  const auto learner = fitted(samples, 4);
  REQUIRE(learner.sketch_rank() <= 12);
  REQUIRE(learner.explained_variance().tail(2).maxCoeff() < 1e-20);
}

TEST_CASE("OnlinePca's full sketch continues bit for bit") {
  const Eigen::MatrixXd samples = stream_of(StreamKind::noise, 150, 700);
  bp::OnlinePca<double> calm(150, 2, {.max_rank = 40});
  auto reloaded = calm;
  for (Index t = 0; t < samples.cols(); ++t) {
    if (t % 37 == 0) reloaded = support::rebuilt(reloaded);
    const Eigen::VectorXd x = samples.col(t);
    reloaded.update(x);
    calm.update(x);
  }
  REQUIRE((support::saved(calm) == support::saved(reloaded)));
  REQUIRE((calm.best() == reloaded.best()));
}
