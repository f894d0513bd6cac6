// The time of a bandit round, over the floor and over the O(d³) update. See docs/speed.md.

#include <Eigen/Eigenvalues>
#include <bandit_pca/bandit/bandit_eigensolver.hpp>
#include <bandit_pca/bandit/bandit_pca.hpp>
#include <bandit_pca/bandit/log_det_omd.hpp>
#include <bandit_pca/baselines/spsa.hpp>
#include <bandit_pca/sampling/dense_sampler.hpp>
#include <support/floor.hpp>
#include <support/ratio.hpp>
#include <support/rounds.hpp>

namespace {

namespace bp = bandit_pca;
using bench::batch;
using bench::horizon;
using bench::Losses;
using bench::make;
using bench::Rounds;
using bp::Index;
using ComplexDouble = std::complex<double>;
using ComplexFloat = std::complex<float>;

template <bp::Learner L>
void over_floor(benchmark::State& state) {
  const Index d = state.range(0);
  bench::compare(state, Rounds(make<L>(d), static_cast<Losses>(state.range(1))), batch(d),
                 bench::Floor<typename L::Scalar>(d), batch(d));
}

/// The first 10,000 rounds, construction included, when rotations are large and refreshes frequent.
template <bp::Learner L>
void from_new_over_floor(benchmark::State& state) {
  const Index d = state.range(0);
  const Rounds fresh(make<L>(d), Losses::target);
  bench::Floor<typename L::Scalar> floor(d);
  const auto repeat = [](auto& round) {
    for (int t = 0; t < 10'000; ++t) round();
  };
  bench::compare(
      state,
      [&] {
        auto round = fresh;
        repeat(round);
      },
      1, [&] { repeat(floor); }, 1);
}

void over_spsa(benchmark::State& state) {
  const Index d = state.range(0);
  bench::compare(state, Rounds(bp::BanditPca<>(d), Losses::target), batch(d),
                 Rounds(bp::Spsa<>(d), Losses::target), batch(d));
}

template <bp::AnyScalar Scalar>
void eigensolver_over_bandit_pca(benchmark::State& state) {
  const Index d = state.range(0);
  bench::compare(state, Rounds(bp::BanditEigensolver<Scalar>(d), Losses::target), batch(d),
                 Rounds(bp::BanditPca<Scalar>(d), Losses::target), batch(d));
}

/// The baseline is the least that the update costs with dense matrices: one eigendecomposition.
template <bp::Sampler Sampler>
void over_dense_update(benchmark::State& state) {
  const Index d = state.range(0);
  const bool sparse = std::same_as<Sampler, bp::SparseSampler>;
  const auto options = sparse ? bp::sparse_tuning(d, horizon, 1) : bp::dense_tuning(d, horizon);
  const bp::Matrix<double> matrix = bp::Random().normal_matrix(d, d);
  Eigen::SelfAdjointEigenSolver<bp::Matrix<double>> solver(d);
  bench::compare(
      state, Rounds(bp::LogDetOmd<double, Sampler>(d, options), Losses::noise),
      sparse ? batch(d) : 32,
      [&] { benchmark::DoNotOptimize(solver.compute(matrix).eigenvalues()[0]); }, 1);
}

template <Index... Sizes>
void sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"d", "target"})->ArgsProduct({{Sizes...}, {0, 1}})->Iterations(101);
}

constexpr auto double_sizes = sizes<5, 32, 100, 512, 4096>;
constexpr auto other_sizes = sizes<32, 1024>;

BENCHMARK(over_floor<bp::BanditPca<double>>)->Apply(double_sizes);
BENCHMARK(over_floor<bp::BanditPca<float>>)->Apply(other_sizes);
BENCHMARK(over_floor<bp::BanditPca<ComplexDouble>>)->Apply(other_sizes);
BENCHMARK(over_floor<bp::BanditPca<ComplexFloat>>)->Apply(other_sizes);
BENCHMARK(over_floor<bp::LogDetOmd<double>>)->Apply(double_sizes);
BENCHMARK(over_floor<bp::LogDetOmd<float>>)->Apply(other_sizes);
BENCHMARK(over_floor<bp::LogDetOmd<ComplexDouble>>)->Apply(other_sizes);
BENCHMARK(over_floor<bp::LogDetOmd<ComplexFloat>>)->Apply(other_sizes);
BENCHMARK(from_new_over_floor<bp::BanditPca<double>>)->ArgName("d")->Arg(32)->Iterations(101);
BENCHMARK(eigensolver_over_bandit_pca<float>)->ArgName("d")->Arg(32)->Arg(512)->Iterations(21);
BENCHMARK(eigensolver_over_bandit_pca<ComplexDouble>)
    ->ArgName("d")
    ->Arg(32)
    ->Arg(512)
    ->Iterations(21);
BENCHMARK(over_spsa)->ArgName("d")->Arg(32)->Arg(512)->Arg(4096)->Iterations(21);
BENCHMARK(over_dense_update<bp::SparseSampler>)->ArgName("d")->Arg(32)->Arg(512)->Iterations(11);
BENCHMARK(over_dense_update<bp::DenseSampler>)->ArgName("d")->Arg(32)->Arg(256)->Iterations(11);

}  // namespace
