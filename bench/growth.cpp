// How the time and the memory of a whole run grow with d and T. See docs/speed.md.

#include <benchmark/benchmark.h>
#include <malloc.h>
#include <bandit_pca/bandit/bandit_pca.hpp>
#include <bandit_pca/bandit/log_det_omd.hpp>
#include <bandit_pca/simulation/regret.hpp>
#include <bandit_pca/simulation/sample_stream.hpp>

namespace {

namespace bp = bandit_pca;

double heap_bytes() {
  const auto heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

/// A run on one noisy target, construction and the environment's O(d) included.
template <bp::Learner L>
void whole_run(benchmark::State& state) {
  const bp::Index d = state.range(0);
  const std::int64_t horizon = state.range(1);
  typename L::Options options;
  if constexpr (!std::same_as<L, bp::BanditPca<>>) options = bp::sparse_tuning(d, horizon, 1);
  while (state.KeepRunning()) {
    bp::SampleStream<> target(bp::Random(1).unit_vector(d), {.noise = 0.1});
    const double before = heap_bytes();
    L learner(d, options);
    bp::Simulation(learner, target).run(horizon);
    state.counters["bytes"] = heap_bytes() - before;
    state.counters["matrices"] = state.counters["bytes"] / static_cast<double>(8 * d * d);
  }
}

void sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"d", "T"})->ArgsProduct({{32, 320, 3200}, {200'000, 2'000'000}});
  benchmark->Iterations(1)->Unit(benchmark::kMillisecond);
}

BENCHMARK(whole_run<bp::BanditPca<>>)->Apply(sizes);
BENCHMARK(whole_run<bp::LogDetOmd<>>)->Apply(sizes);

}  // namespace
