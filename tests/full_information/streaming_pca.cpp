// `StreamingPca`'s batches, weights, shards and memory, against batch PCA of the same samples.

#include <Eigen/SparseCore>
#include <bandit_pca/full_information/streaming_pca.hpp>
#include <future>
#include <support/allocations.hpp>
#include <support/subspace.hpp>

namespace {

using Streaming = bp::StreamingPca<double>;

template <bp::AnyScalar Scalar>
struct StreamingSubject : support::SubspaceSubject<bp::StreamingPca<Scalar>> {
  static bp::StreamingPca<Scalar> make(Index d, bp::Random& random) {
    const Index k = support::random_rank(random.index(2) == 0 ? d : d / 4, random);
    bp::StreamingPcaOptions options{.center = random.index(2) == 0};
    if (random.index(3) == 0) options.max_rank = k + random.index(2);
    if (random.index(3) == 0) options.memory = 1 + 10 * random.uniform();
    return bp::StreamingPca<Scalar>(d, k, options);
  }
};

/// Weighted batch PCA, in two passes.
struct WholePca {
  WholePca(const support::Dense& samples, const Eigen::VectorXd& weights, double freedom,
           bool center = true)
      : mean(Eigen::VectorXcd::Zero(samples.rows())) {
    if (center) mean = support::product(samples, support::dense(weights)) / weights.sum();
    support::Dense scaled = samples.colwise() - mean;
    for (Index t = 0; t < samples.cols(); ++t) scaled.col(t) *= std::sqrt(weights(t) / freedom);
    covariance = support::outer(scaled);
    variances = support::spectrum(covariance).values.reverse();
  }

  explicit WholePca(const support::Dense& samples, bool center = true)
      : WholePca(samples, Eigen::VectorXd::Ones(samples.cols()), samples.cols() - 1.0, center) {}

  /// The first m directions each hold their variance, and state it, to within this share.
  template <bp::AnyScalar Scalar>
  void check(const bp::StreamingPca<Scalar>& pca, Index m, double error) const {
    constexpr double rounding = 100 * support::tolerance<Scalar>;
    const support::Dense directions = support::dense(pca.components(m));
    const Eigen::VectorXd stated = pca.explained_variance(m).template cast<double>();
    REQUIRE(support::orthonormality_error(directions) < support::tolerance<Scalar>);
    for (Index j = 0; j < m; ++j) {
      CAPTURE(j);
      const double held = support::quadratic(covariance, directions.col(j));
      CHECK(std::abs(held / variances(j) - 1) < error);
      CHECK(std::abs(stated(j) / variances(j) - 1) < error);
      Index largest = 0;
      directions.col(j).cwiseAbs().maxCoeff(&largest);
      CHECK((directions(largest, j).real() > 0 && directions(largest, j).imag() == 0));
    }
    CHECK(std::abs(pca.total_variance() / variances.sum() - 1) < rounding);
    CHECK(support::distance(support::dense(pca.mean()), mean) <= rounding * (1 + mean.norm()));
  }

  Eigen::VectorXcd mean;
  support::Dense covariance;
  Eigen::VectorXd variances;
};

template <bp::AnyScalar Scalar>
constexpr double exact_error = std::same_as<bp::RealOf<Scalar>, float> ? 1e-5 : 1e-8;

/// Row i has the deviation 1/(i + 1), and the samples come in `classes` runs, each about a centre.
template <bp::AnyScalar Scalar = double>
bp::Matrix<Scalar> classed_samples(Index d, Index n, Index classes, bp::Random& random) {
  bp::Matrix<Scalar> samples = random.normal_matrix<Scalar>(d, n);
  const bp::Matrix<Scalar> centres = random.normal_matrix<Scalar>(d, classes);
  for (Index t = 0; t < n; ++t) samples.col(t) += centres.col(classes * t / n);
  for (Index i = 0; i < d; ++i) samples.row(i) /= static_cast<bp::RealOf<Scalar>>(i + 1);
  return samples;
}

/// About `entries` in each column, the first rows far more often. Some columns are empty.
template <bp::AnyScalar Scalar = double>
bp::Matrix<Scalar> word_counts(Index d, Index n, Index entries, bp::Random& random) {
  bp::Matrix<Scalar> samples = bp::Matrix<Scalar>::Zero(d, n);
  for (Index t = 0; t < n; ++t) {
    for (Index e = random.index(2 * entries); e > 0; --e) {
      const auto row = static_cast<Index>(std::pow(d + 1, random.uniform())) - 1;
      samples((std::min)(row, d - 1), t) += Scalar(1) + random.normal<Scalar>();
    }
  }
  return samples;
}

template <bp::AnyScalar Scalar>
Eigen::SparseMatrix<Scalar> as_sparse(const bp::Matrix<Scalar>& samples) {
  return samples.sparseView();
}

Eigen::VectorXd fading_weights(Index n, double memory) {
  return (Eigen::VectorXd::LinSpaced(n, 1.0 - n, 0) / memory).array().exp();
}

/// The unbiased divisor for weights that are not counts.
double reliability(const Eigen::VectorXd& weights) {
  return weights.sum() - weights.squaredNorm() / weights.sum();
}

}  // namespace

TEMPLATE_TEST_CASE("StreamingPca conforms", "", ALL_SCALARS) {
  support::check_conformance<StreamingSubject<TestType>>();
}

TEMPLATE_TEST_CASE("StreamingPca is batch PCA, however the samples are cut up", "", ALL_SCALARS) {
  for (int seed = 0; seed < 12; ++seed) {
    bp::Random random(seed);
    // The last is large enough for block Lanczos.
    const Index d = seed < 11 ? 1 + random.index(50) : 150;
    const Index k = 1 + random.index(seed < 11 ? d : 2);
    const Index n = 3 * d + 2 + random.index(900);
    const bool center = seed % 3 > 0;
    CAPTURE(seed, d, k, n);
    const auto samples = classed_samples<TestType>(d, n, 4, random);
    bp::StreamingPca<TestType> pca(d, k, {.center = center});
    auto one_by_one = pca;
    for (Index t = 0; t < n; ++t) one_by_one.update(samples.col(t));
    for (Index t = 0, count = 0; t < n; t += count) {
      count = (std::min)(random.index(200), n - t);
      pca.update_batch(samples.middleCols(t, count));
      if (random.index(4) == 0) pca = support::rebuilt(pca);
    }
    REQUIRE((support::saved(pca) == support::saved(one_by_one)));
    REQUIRE((pca.predict() == one_by_one.best()));
    REQUIRE((pca.max_components() == d && pca.error_bound() == 0 && pca.rounds() == n));
    const WholePca whole(support::dense(samples), center);
    for (const Index m : {k, Index{1}, d}) whole.check(pca, m, exact_error<TestType>);
  }
}

TEST_CASE("StreamingPca reads a batch in any layout") {
  bp::Random random(1);
  const Eigen::MatrixXd samples = (8 * random.normal_matrix(11, 300)).array().round() + 99;
  const auto state_after = [](const auto& batch) {
    Streaming pca(11, 2);
    pca.update_batch(batch);
    return support::saved(pca);
  };
  const Eigen::MatrixXd by_rows = samples.transpose();
  Eigen::MatrixXd framed = Eigen::MatrixXd::Constant(22, 310, support::nan);
  framed.block(3, 5, 11, 300) = samples;
  const std::string plain = state_after(samples);
  CHECK((state_after(by_rows.transpose()) == plain));
  CHECK((state_after(framed.block(3, 5, 11, 300)) == plain));
  CHECK((state_after(Eigen::MatrixXf(samples.cast<float>())) == plain));
  CHECK((state_after(Eigen::MatrixXi(samples.cast<int>())) == plain));
  CHECK((state_after(samples.array() * 2 / 2) == plain));
  CHECK((state_after(Eigen::MatrixXd::Identity(11, 11) * samples) == plain));
  const Eigen::MatrixXcd with_phases = samples * ComplexDouble(1, 2);
  CHECK((state_after(with_phases.real()) == plain));
  CHECK((state_after(Eigen::VectorXd(samples.reshaped()).reshaped(11, 300)) == plain));
  CHECK((state_after(static_cast<const Eigen::MatrixBase<Eigen::MatrixXd>&>(samples)) == plain));
  const auto every_other = Eigen::seqN(0, 11, 2);
  framed(every_other, Eigen::seqN(0, 300)) = samples;
  CHECK((state_after(framed(every_other, Eigen::seqN(0, 300))) == plain));
}

TEST_CASE("StreamingPca reads a sparse batch in any layout") {
  bp::Random random(1);
  const auto samples = as_sparse(word_counts(90, 700, 4, random));
  const auto state_after = [](const auto& batch) {
    Streaming pca(90, 2);
    pca.update_batch(batch);
    return support::saved(pca);
  };
  const std::string plain = state_after(samples);
  Eigen::SparseMatrix<double> loose = samples;
  loose.reserve(Eigen::VectorXi::Constant(700, 3));
  REQUIRE(!loose.isCompressed());
  CHECK((state_after(loose) == plain));
  CHECK((state_after(Eigen::SparseMatrix<double, Eigen::RowMajor>(samples)) == plain));
  CHECK((state_after(Eigen::SparseMatrix<double>(samples.transpose()).transpose()) == plain));
  CHECK((state_after(samples.leftCols(700)) == plain));
  CHECK((state_after(0.5 * (samples + samples)) == plain));

  Streaming one_by_one(90, 2);
  for (Index t = 0; t < samples.cols(); t += 2) {
    one_by_one.update(samples.col(t));
    one_by_one.update(Eigen::SparseVector<double, Eigen::RowMajor>(samples.col(t + 1).transpose()));
  }
  CHECK(support::refuses("sample", [&] { one_by_one.update(samples); }));
  CHECK((support::saved(one_by_one) == plain));
}

TEMPLATE_TEST_CASE("StreamingPca of sparse samples is batch PCA", "", double, ComplexFloat) {
  const bool center = GENERATE(true, false);
  // The first ends in a block that waits. Without the matrix, the second is cut several times.
  const Index n = GENERATE(500, 4'000);
  const bool sketched = GENERATE(false, true);
  CAPTURE(center, n, sketched);
  bp::Random random(n);
  const auto samples = word_counts<TestType>(120, n, 6, random);
  Eigen::VectorXd weights(n);
  for (double& weight : weights) weight = static_cast<double>(random.index(3));
  bp::StreamingPca<TestType> pca(120, 3, {.center = center, .max_rank = sketched ? 30 : 120});
  pca.update_batch(as_sparse<TestType>(samples.leftCols(n - 99)), weights.head(n - 99));
  auto reloaded = support::rebuilt(pca);
  for (auto* each : {&pca, &reloaded}) {
    each->update_batch(samples.middleCols(n - 99, 9), weights.segment(n - 99, 9));
    each->update_batch(as_sparse<TestType>(samples.rightCols(90)), weights.tail(90));
  }
  REQUIRE((support::saved(pca) == support::saved(reloaded)));
  WholePca(support::dense(samples), weights, weights.sum() - 1, center)
      .check(pca, 3, sketched ? 0.005 : exact_error<TestType>);
}

TEST_CASE("StreamingPca loses nothing to an offset") {
  const bool sparse = GENERATE(false, true);
  const bool sketched = GENERATE(false, true);
  bp::Random random(1);
  // Whole numbers, so that the offset itself rounds nothing.
  const Eigen::MatrixXd near = (16 * word_counts(100, 2'000, 4, random)).array().round();
  Eigen::MatrixXd far = near;
  far.topRows(sparse ? 2 : 100).array() += 1e9;
  Streaming pca(100, 3, {.max_rank = sketched ? 40 : 100});
  sparse ? pca.update_batch(as_sparse(far)) : pca.update_batch(far);
  WholePca whole(support::dense(near));
  whole.mean += far.col(0) - near.col(0);
  whole.check(pca, 3, sketched ? 0.005 : 1e-8);
}

TEST_CASE("A huge sparse cell costs StreamingPca one direction and no more") {
  const Index at = GENERATE(0, 1'000, 2'999);
  const bool sketched = GENERATE(false, true);
  CAPTURE(at, sketched);
  bp::Random random(1);
  Eigen::MatrixXd samples = word_counts(100, 3'000, 4, random);
  samples.row(50).setZero();
  samples.col(at).setZero();
  Eigen::VectorXd weights = Eigen::VectorXd::Ones(3'000);
  weights(at) = 0;
  // The cell's direction explains its sample, so the rest is PCA without that one.
  const WholePca rest(support::dense(samples), weights, 2'999);
  samples(50, at) = 1e30;
  Streaming pca(100, 3, {.max_rank = sketched ? 40 : 100});
  pca.update_batch(as_sparse(samples));
  CHECK(pca.best()(50, 0) > 1 - 1e-12);
  for (const Index j : {1, 2}) {
    CHECK(std::abs(pca.explained_variance()(j) / rest.variances(j - 1) - 1) <
          (sketched ? 0.005 : 1e-8));
  }
}

TEST_CASE("StreamingPca's whole weights are copies, and small ones have no scale") {
  bp::Random random(1);
  Eigen::MatrixXd samples = classed_samples(8, 400, 3, random);
  Eigen::VectorXd weights(400);
  for (double& weight : weights) weight = static_cast<double>(random.index(4));
  // Whole groups without weight, and far away.
  weights.head(70).setZero();
  samples.leftCols(70).array() += 1e50;
  Streaming copies(8, 3);
  for (Index t = 0; t < 400; ++t) {
    for (int copy = 0; copy < weights(t); ++copy) copies.update(samples.col(t));
  }
  Streaming weighted(8, 3);
  weighted.update_batch(samples, weights.transpose());
  CHECK(weighted.rounds() == 400);
  CHECK(weighted.best().isApprox(copies.best(), 1e-10));
  CHECK(weighted.explained_variance().isApprox(copies.explained_variance(), 1e-12));

  for (const double scale : {0.1, 1e-100}) {
    Streaming pca(8, 3);
    pca.update_batch(samples, scale * weights);
    WholePca(support::dense(samples), weights, reliability(weights)).check(pca, 3, 1e-10);
  }
}

TEST_CASE("One heavy sample costs StreamingPca no digits of the others") {
  const double heavy = GENERATE(1e20, 1e30);
  const Index at = GENERATE(0, 150, 399);
  CAPTURE(heavy, at);
  bp::Random random(1);
  const Eigen::MatrixXd samples = classed_samples(8, 400, 3, random).array() + 1e6;
  Eigen::VectorXd weights = Eigen::VectorXd::Ones(400);
  weights(at) = heavy;
  Streaming pca(8, 3);
  pca.update_batch(samples, weights);
  // The heavy sample is the mean, to within rounding.
  WholePca whole(support::dense(samples.colwise() - samples.col(at)), weights, heavy, false);
  whole.mean += samples.col(at);
  whole.check(pca, 3, 1e-8);
}

TEMPLATE_TEST_CASE("StreamingPca's memory fades each sample's weight", "", float, ComplexDouble) {
  const double memory = GENERATE(3.0, 40.0, 1e4);
  const bool sparse = GENERATE(false, true);
  const bool sketched = GENERATE(false, true);
  CAPTURE(memory, sparse, sketched);
  constexpr Index n = 2'500;
  bp::Random random(1);
  auto samples = sparse ? word_counts<TestType>(64, n, 3, random)
                        : classed_samples<TestType>(64, n, 5, random);
  // What is forgotten leaves no trace, however large it was.
  if (memory < 10) samples.leftCols(100) *= 1e12F;
  bp::StreamingPca<TestType> pca(64, 2, {.max_rank = sketched ? 24 : 64, .memory = memory});
  sparse ? pca.update_batch(as_sparse(samples)) : pca.update_batch(samples);
  const Eigen::VectorXd weights = fading_weights(n, memory);
  WholePca(support::dense(samples), weights, reliability(weights))
      .check(support::rebuilt(pca), 2, sketched ? 0.02 : exact_error<TestType>);
}

TEMPLATE_TEST_CASE("StreamingPca merges shards in any order and grouping", "", double,
                   ComplexFloat) {
  for (int seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    const bool sketched = seed % 2 == 1;
    const bool sparse = seed % 3 == 0;
    bp::Random random(seed);
    constexpr Index d = 70;
    constexpr Index n = 3'000;
    auto samples = sparse ? word_counts<TestType>(d, n, 3, random)
                          : classed_samples<TestType>(d, n, 6, random);
    if (seed % 3 == 1 && bp::RealScalar<TestType>) samples.array() += 1e6F;
    const bp::StreamingPca<TestType> empty(
        d, 3, {.center = seed < 8 || seed % 3 == 1, .max_rank = sketched ? 30 : d});
    std::vector shards(1, empty);
    for (Index t = 0, count = 0; t < n; t += count) {
      count = (std::min)(random.index(random.index(3) == 0 ? 4 : 800), n - t);
      const bp::Matrix<TestType> part = samples.middleCols(t, count);
      shards.push_back(empty);
      sparse ? shards.back().update_batch(as_sparse(part)) : shards.back().update_batch(part);
    }
    while (shards.size() > 1) {
      std::swap(shards[random.index(std::ssize(shards))], shards.back());
      shards[random.index(std::ssize(shards) - 1)].merge(support::rebuilt(shards.back()));
      shards.pop_back();
    }
    const auto& pca = shards[0];
    const WholePca whole(support::dense(samples), empty.options().center);
    REQUIRE(pca.rounds() == n);
    whole.check(pca, 3, sketched ? 0.005 : exact_error<TestType>);
    if (!sketched || sparse) continue;
    const Index m = pca.max_components();
    const Eigen::VectorXd stated = pca.explained_variance(m).template cast<double>();
    REQUIRE((whole.variances.head(m) - stated).cwiseAbs().maxCoeff() <= pca.error_bound());
    REQUIRE(support::refuses("m", [&] { (void)pca.components(m + 1); }));
  }
}

TEST_CASE("StreamingPca merged with itself has every sample twice") {
  bp::Random random(1);
  // On noise a small sketch drops much, and must restore it once for each copy.
  const Eigen::MatrixXd samples = random.normal_matrix(200, 1'500);
  const bool sketched = GENERATE(false, true);
  Streaming pca(200, 8, {.max_rank = sketched ? 32 : 200});
  pca.update_batch(samples);
  const double once = pca.explained_variance().sum() * 1'499;
  for (int doubling = 0; doubling < 4; ++doubling) pca.merge(pca);
  REQUIRE(pca.rounds() == 16 * samples.cols());
  const double often = pca.explained_variance().sum() * (16 * 1'500 - 1);
  REQUIRE(std::abs(often / (16 * once) - 1) < (sketched ? 0.08 : 1e-12));
}

TEST_CASE("StreamingPca's sketch may reach max_rank at any pace") {
  for (const Index pace : {3, 5, 6, 7}) {
    CAPTURE(pace);
    bp::Random random(pace);
    // One new direction every so many samples.
    Eigen::MatrixXd samples = Eigen::MatrixXd::Zero(330, 300 * pace);
    for (Index t = 0; t < samples.cols(); ++t) samples(t / pace, t) = 1 + random.uniform();
    Streaming pca(330, 1, {.center = false, .max_rank = 100 + 9 * pace});
    pca.update_batch(samples);
    REQUIRE(pca.sketch_rank() == 100 + 9 * pace);
    const double largest = samples.rowwise().squaredNorm().maxCoeff() / (samples.cols() - 1.0);
    REQUIRE(std::abs(pca.explained_variance()(0) - largest) <= pca.error_bound());
  }
}

TEMPLATE_TEST_CASE("StreamingPca answers from fewer samples than k", "", float, ComplexDouble) {
  const bool sketched = GENERATE(false, true);
  bp::Random random(1);
  const auto samples = classed_samples<TestType>(40, 4, 1, random);
  bp::StreamingPca<TestType> pca(40, 6, {.max_rank = sketched ? 8 : 40});
  for (Index t = 0; t < 4; ++t) {
    REQUIRE(support::orthonormality_error(support::dense(pca.components(8))) < 1e-5);
    if (t < 2) REQUIRE((pca.explained_variance().isZero(0) && pca.total_variance() == 0));
    pca.update(samples.col(t));
  }
  WholePca(support::dense(samples)).check(pca, 3, exact_error<TestType>);
  REQUIRE(pca.explained_variance().tail(3).maxCoeff() < 1e-20);
}

TEMPLATE_TEST_CASE("StreamingPca resolves a long stream whose variances span 20 decades", "",
                   double, ComplexDouble) {
  constexpr Index d = 21;
  constexpr Index n = 6'000;
  bp::Random random(1);
  // X = U·diag(σ)·V* has the scatter σ², which no solver need find.
  Eigen::VectorXd deviations = Eigen::VectorXd::LinSpaced(d, 1, 0.1);
  deviations.head(5) << 1e10, 9e9, 1e7, 1e4, 30;
  const auto right = support::random_orthonormal<TestType>(n, d, random);
  const support::Dense left =
      support::dense(support::random_orthonormal<TestType>(d, d, random)) * deviations.asDiagonal();
  const auto samples = support::narrow<TestType>(support::outer(left, support::dense(right)));
  bp::StreamingPca<TestType> pca(d, 7, {.center = false});
  auto shard = pca;
  pca.update_batch(samples.leftCols(n / 3));
  shard.update_batch(samples.rightCols(n - n / 3));
  pca.merge(shard);
  const Eigen::ArrayXd found = pca.explained_variance() * (n - 1.0);
  REQUIRE((found / deviations.head(7).array().square() - 1).abs().maxCoeff() < 1e-4);
}

TEST_CASE("StreamingPca in float keeps its digits where float products would not") {
  bp::Random random(1);
  const double strong = GENERATE(1.0, 10.0, 300.0, 1e4);
  Eigen::VectorXd deviations = Eigen::VectorXd::LinSpaced(24, 1, 0.5);
  deviations(0) = strong;
  const Eigen::MatrixXf samples = (support::random_orthonormal<double>(24, 24, random) *
                                   deviations.asDiagonal() * random.normal_matrix(24, 5'000))
                                      .cast<float>();
  bp::StreamingPca<float> pca(24, 4);
  pca.update_batch(samples);
  WholePca(support::dense(samples)).check(pca, 4, 1e-5);
}

TEST_CASE("StreamingPca refuses a bad call whole, and names the place") {
  Streaming pca(3, 1);
  pca.update_batch(Eigen::Matrix3d::Identity());
  const std::string before = support::saved(pca);
  const auto refuses = [&](std::string_view words, const auto&... batch) {
    return support::refuses(words, [&] { pca.update_batch(batch...); });
  };
  Eigen::MatrixXd samples = Eigen::MatrixXd::Ones(3, 500);
  CHECK(refuses("transpose", samples.transpose()));
  CHECK(refuses("weights", samples, Eigen::VectorXd::Ones(499)));
  const Eigen::VectorXd tiny = Eigen::VectorXd::Constant(500, 1e-200);
  CHECK(support::refuses("scale them up", [&] { Streaming(3, 1).update_batch(samples, tiny); }));
  for (const double bad : {support::nan, support::infinity, -1e101}) {
    Eigen::VectorXd weights = Eigen::VectorXd::Ones(500);
    weights(444) = bad;
    CHECK(refuses("entry 444", samples, weights));
    Eigen::MatrixXd spoilt = samples;
    spoilt(2, 498) = bad;
    CHECK(refuses("entry 2 of sample 498", spoilt));
    CHECK(refuses("entry 2 of sample 498", Eigen::MatrixXd(spoilt.transpose()).transpose()));
    Eigen::SparseMatrix<double, Eigen::RowMajor> sparse = as_sparse(samples);
    sparse.coeffRef(2, 498) = bad;
    CHECK(refuses("entry 2 of sample 498", sparse));
    CHECK(support::refuses("sample", [&] { pca.update(spoilt.col(498)); }));
  }
  Eigen::SparseMatrix<double> unsorted = as_sparse(samples);
  std::swap(unsorted.innerIndexPtr()[30], unsorted.innerIndexPtr()[31]);
  CHECK(refuses("column 10", unsorted));

  const auto refuses_shard = [&](std::string_view name, const Streaming& shard) {
    return support::refuses(name, [&] { pca.merge(shard); });
  };
  CHECK(refuses_shard("dimension", Streaming(4, 1)));
  CHECK(refuses_shard("rank", Streaming(3, 2)));
  CHECK(refuses_shard("center", Streaming(3, 1, {.center = false})));
  CHECK(refuses_shard("max_rank", Streaming(3, 1, {.max_rank = 1})));
  CHECK(refuses_shard("memory", Streaming(3, 1, {.memory = 9})));
  CHECK(support::refuses("memory", [] { Streaming(3, 1, {.memory = 0}); }));
  CHECK(support::refuses("max_rank", [] { Streaming(3, 2, {.max_rank = 1}); }));
  for (const Index m : {0, 4}) CHECK(support::refuses("m", [&] { (void)pca.components(m); }));

  pca.update_batch(Eigen::MatrixXd());
  pca.update_batch(Eigen::MatrixXd(3, 0), Eigen::VectorXd());
  pca.update_batch(Eigen::SparseMatrix<double>(3, 0));
  pca.merge(Streaming(3, 1));
  REQUIRE((support::saved(pca) == before));
}

TEST_CASE("Threads may read one StreamingPca at once") {
  bp::Random random(1);
  Streaming pca(60, 2);
  pca.update_batch(classed_samples(60, 333, 2, random));
  std::vector<std::future<Eigen::MatrixXd>> answers;
  for (const Index m : {1, 2, 3, 4, 5, 6}) {
    answers.push_back(std::async(std::launch::async, [&pca, m] { return pca.components(m); }));
  }
  for (Index m = 1; auto& answer : answers)
    REQUIRE((answer.get() == Streaming(pca).components(m++)));
}

TEST_CASE("StreamingPca's memory does not grow with the samples") {
  const bool sketched = GENERATE(false, true);
  bp::Random random(1);
  const Eigen::MatrixXd samples = random.normal_matrix(150, 700);
  Streaming pca(150, 2, {.max_rank = sketched ? 40 : 150});
  pca.update_batch(samples);
  REQUIRE(support::allocations_in([&] {
            pca.update_batch(samples);
            for (Index t = 0; t < samples.cols(); ++t) pca.update(samples.col(t));
          }) == 0);

  const auto sparse = as_sparse(word_counts(150, 1'000, 5, random));
  for (int pass = 0; pass < 30; ++pass) {
    pca.update_batch(sparse);
    REQUIRE(support::saved(pca).size() < 600'000);
  }
}
