// Every round, save and load beside its floor: a line for each row, then a summary with the worst
// gap first. See docs/speed.md.

#include <cstdio>
#include <map>
#include <support/survey.hpp>

namespace {

/// Long enough to hide the clock, and short enough to meet the same machine as the floor's batch.
constexpr double batch_ns = 1e6;
/// A row takes fewer batches where they are slow.
constexpr double row_ns = 1e8;

/// The calls that fill a batch. Finding them warms the caches.
std::int64_t calls_a_batch(const survey::Work& work, std::int64_t calls) {
  while (work.time(calls) * static_cast<double>(calls) < batch_ns) calls *= 2;
  return calls;
}

void measure(benchmark::State& state, const survey::Pair& pair) {
  const std::int64_t subject_calls = calls_a_batch(pair.subject, pair.least_calls);
  const std::int64_t floor_calls = calls_a_batch(pair.floor, pair.least_calls);
  std::vector<double> subject;
  std::vector<double> floor;
  while (state.KeepRunning()) {
    const double end = bench::nanoseconds() + row_ns;
    while (subject.size() < 3 || (subject.size() < 9 && bench::nanoseconds() < end)) {
      subject.push_back(pair.subject.time(subject_calls));
      floor.push_back(pair.floor.time(floor_calls));
    }
  }
  bench::report(state, subject, floor);
}

class Summary : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override {
    std::printf("%-56s %13s %13s %7s\n", "operation/scalar/d", "ns", "floor ns", "ratio");
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      const std::string& name = run.run_name.function_name;
      const double ratio = run.counters.at("ratio");
      std::printf("%-56s %13.1f %13.1f %7.2f\n", name.c_str(), run.counters.at("ns").value,
                  run.counters.at("baseline_ns").value, ratio);
      std::fflush(stdout);
      const std::size_t scalar = name.rfind('/', name.rfind('/') - 1);
      operations_[name.substr(0, scalar)].emplace(ratio, name.substr(scalar + 1));
    }
  }

  void Finalize() override {
    std::multimap<double, std::string, std::greater<>> order;
    for (const auto& [name, rows] : operations_) order.emplace(rows.rbegin()->first, name);
    std::printf("\n%-40s %7s %7s  %s\n", "operation", "median", "worst", "at");
    for (const auto& [worst, name] : order) {
      const Rows& rows = operations_[name];
      std::printf("%-40s %7.2f %7.2f  %s\n", name.c_str(),
                  std::next(rows.begin(), std::ssize(rows) / 2)->first, worst,
                  rows.rbegin()->second.c_str());
    }
  }

 private:
  /// `scalar/d` by ratio.
  using Rows = std::multimap<double, std::string>;
  std::map<std::string, Rows> operations_;
};

}  // namespace

void survey::add(const std::string& operation, const std::string& scalar,
                 const std::vector<Index>& sizes, const Setup& setup) {
  const std::string prefix = operation + '/' + scalar + '/';
  for (const Index d : sizes) {
    const auto row = [setup, d](benchmark::State& state) { measure(state, setup(d)); };
    benchmark::RegisterBenchmark((prefix + std::to_string(d)).c_str(), row)->Iterations(1);
  }
}

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  Summary summary;
  return benchmark::RunSpecifiedBenchmarks(&summary) > 0 ? 0 : 1;
}
