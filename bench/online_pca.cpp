// OnlinePca beside CCIPCA and a truncated SVD.

#include <Eigen/Eigenvalues>
#include <bandit_pca/baselines/ccipca.hpp>
#include <bandit_pca/core/learner.hpp>
#include <bandit_pca/full_information/online_pca.hpp>
#include <support/fashion_mnist.hpp>
#include <support/ratio.hpp>

namespace {

namespace bp = bandit_pca;
using bp::Index;
using Samples = bp::Matrix<double>;

const Samples& images() {
  static const Samples samples = bench::fashion_mnist();
  return samples;
}

/// A spike of variance 10 in unit noise, scaled to largest norm 1.
Samples weak_spike() {
  Samples samples = bp::Random(1).normal_matrix(200, 20'000);
  samples.row(0) *= std::sqrt(11);
  return samples / samples.colwise().norm().maxCoeff();
}

/// Three axes in turn for 600 rounds, and then a fourth.
Samples late_direction() {
  Samples samples = Samples::Zero(20, 20'000);
  for (Index t = 0; t < samples.cols(); ++t) samples(t < 600 ? t % 3 : 3, t) = 1;
  return samples;
}

Samples isotropic_noise() {
  const Samples samples = bp::Random(1).normal_matrix(196, 20'000);
  return samples / samples.colwise().norm().maxCoeff();
}

/// The incremental SVD that keeps k + 2 directions, brought up to date after every sample.
class TruncatedSvd {
 public:
  TruncatedSvd(Index dimension, Index rank) : expert_(dimension, rank, 1), block_(dimension, 1) {}

  /// Returns the loss on the sample.
  double update(const bp::Vector<double>& x) {
    block_.clear();
    block_.add(x);
    block_.close();
    return block_.energy() - expert_.absorb(block_);
  }

  [[nodiscard]] Samples best() const {
    return expert_.subspace().sketch.directions().leftCols(expert_.subspace().rank());
  }

 private:
  bp::detail::TruncatedExpert<double> expert_;
  bp::detail::SampleBlock<double> block_;
};

/// Expected regret, and the share of batch PCA's variance that the last subspace captures.
///
/// Targets: on the images with k = 10, a regret of at most 1.1 times either baseline's and a share
/// of at least 0.9998; a regret of at most 15 on the weak spike and 50 on the late direction.
void quality(benchmark::State& state, const Samples& samples, Index k, bool center) {
  const Index d = samples.rows();
  while (state.KeepRunning()) {
    bp::OnlinePca<double> learner(d, k, {.center = center});
    bp::Ccipca<double> ccipca(d, k);
    TruncatedSvd truncated(d, k);
    bp::detail::Centring<double> centring(d, center);
    Samples centred(d, samples.cols());
    Eigen::Array3d losses = Eigen::Array3d::Zero();
    for (Index t = 0; t < samples.cols(); ++t) {
      const bp::Vector<double>& x = centring.add(samples.col(t));
      centred.col(t) = x;
      losses(0) += learner.expected_loss(samples.col(t));
      learner.update(samples.col(t));
      losses(1) += x.squaredNorm() - (ccipca.predict().transpose() * x).squaredNorm();
      ccipca.update(x);
      losses(2) += truncated.update(x);
    }
    const Samples scatter = centred * centred.transpose();
    const Eigen::SelfAdjointEigenSolver<Samples> batch(scatter, Eigen::EigenvaluesOnly);
    const auto report = [&](const std::string& name, double loss, const Samples& basis) {
      state.counters[name + "regret"] = loss - batch.eigenvalues().head(d - k).sum();
      state.counters[name + "share"] =
          basis.cwiseProduct(scatter * basis).sum() / batch.eigenvalues().tail(k).sum();
    };
    report("", losses(0), learner.best());
    report("ccipca_", losses(1), ccipca.best());
    report("svd_", losses(2), truncated.best());
    state.counters["bound"] = learner.regret_bound();
    state.counters["sketch_rank"] = static_cast<double>(learner.sketch_rank());
  }
}

/// Plays the next sample, starting again after the last.
template <bp::Learner L>
void play(L& learner, const bp::Matrix<typename L::Scalar>& samples, bool predicts) {
  if (predicts) benchmark::DoNotOptimize(learner.predict().data());
  learner.update(samples.col(learner.rounds() % samples.cols()));
}

/// One pass over the images by a new learner, with its `best()`. The argument is whether each round
/// also calls `predict`. The time is for one sample. Target: at most half of scikit-learn's.
template <bp::RealScalar Real>
void pass_over_images(benchmark::State& state) {
  const bp::Matrix<Real> samples = images().cast<Real>();
  while (state.KeepRunningBatch(samples.cols())) {
    bp::OnlinePca<Real> learner(784, 10);
    for (Index t = 0; t < samples.cols(); ++t) play(learner, samples, state.range(0) != 0);
    benchmark::DoNotOptimize(learner.best().sum());
  }
}

/// A settled round beside CCIPCA's, on normal samples whose entry i has the deviation 1/(i + 1).
template <bp::AnyScalar Scalar>
void settled_round(benchmark::State& state) {
  const Index d = state.range(0);
  const Index k = state.range(1);
  const bool predicts = state.range(2) != 0;
  constexpr Index rounds = 240;  // A whole number of blocks at each k below.
  bp::Matrix<Scalar> samples = bp::Random(1).normal_matrix<Scalar>(d, rounds);
  for (Index i = 0; i < d; ++i) samples.row(i) /= static_cast<bp::RealOf<Scalar>>(i + 1);
  bp::OnlinePca<Scalar> learner(d, k);
  bp::Ccipca<Scalar> ccipca(d, k, {.center = true});
  for (Index t = 0; t < (std::max<Index>)(400, 32 * k); ++t) play(learner, samples, false);
  bench::compare(
      state, [&] { play(learner, samples, predicts); }, rounds,
      [&] { play(ccipca, samples, predicts); }, rounds);
}

void quality_on_images(benchmark::State& state) { quality(state, images(), state.range(0), true); }
void quality_on_weak_spike(benchmark::State& state) { quality(state, weak_spike(), 1, true); }
void quality_on_late_direction(benchmark::State& state) {
  quality(state, late_direction(), 1, false);
}
void quality_on_isotropic_noise(benchmark::State& state) {
  quality(state, isotropic_noise(), 10, true);
}

void both_calls(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgName("predict")->Arg(0)->Arg(1)->Unit(benchmark::kMicrosecond);
}

void sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"d", "k", "predict"})->Iterations(5);
  for (const auto& [d, k] :
       {std::pair(16, 2), {1'000, 1}, {1'000, 10}, {1'000, 40}, {100'000, 10}}) {
    benchmark->Args({d, k, 0})->Args({d, k, 1});
  }
}

}  // namespace

BENCHMARK(quality_on_images)->ArgName("k")->Arg(1)->Arg(10)->Iterations(1);
BENCHMARK(quality_on_weak_spike)->Iterations(1);
BENCHMARK(quality_on_late_direction)->Iterations(1);
BENCHMARK(quality_on_isotropic_noise)->Iterations(1);
BENCHMARK_TEMPLATE(pass_over_images, double)->Apply(both_calls);
BENCHMARK_TEMPLATE(pass_over_images, float)->Apply(both_calls);
BENCHMARK_TEMPLATE(settled_round, double)->Apply(sizes);
BENCHMARK_TEMPLATE(settled_round, std::complex<double>)->Apply(sizes);
