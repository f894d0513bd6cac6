// A round of BlindBeamformer, with its share of the blocks' work, over a copy of d settings.

#include <bandit_pca/bandit/blind_beamformer.hpp>
#include <support/beam_rounds.hpp>

namespace {

namespace bp = bandit_pca;
using bp::Index;

/// A quiet rig has short blocks, a dim one toggles nearly every element, and a table adds indices.
bp::BeamRigOptions rig(std::int64_t number) {
  if (number == 0) return {.flicker = 0.002};
  if (number == 1) return {.counts = 1};
  return {.settings = bp::phase_levels(4), .flicker = 0.03, .read_noise = 0.3};
}

/// Over the readings to a focus or, for a large d, as many as take some seconds to record.
template <bp::ComplexScalar Scalar>
void over_copy(benchmark::State& state) {
  const auto d = static_cast<Index>(state.range(0));
  const bp::BeamRigOptions options = rig(state.range(1));
  const auto rounds =
      static_cast<std::int64_t>(std::min((options.counts > 0 ? 10.0 : 2.5) * d, 4e9 / d));
  const bp::BlindBeamformer<Scalar> fresh(d, {.settings = options.settings});
  bench::compare(state, bench::BeamRounds(fresh, options, rounds), rounds,
                 bench::copying<Scalar>(d), std::max(1, static_cast<int>(1e8 / d)));
}

void sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"d", "rig"})->ArgsProduct({{1'000, 10'000, 100'000, 1'000'000}, {0, 1, 2}});
  benchmark->Iterations(3);
}

BENCHMARK(over_copy<std::complex<double>>)->Apply(sizes);
BENCHMARK(over_copy<std::complex<float>>)->Apply(sizes);

}  // namespace
