// The examples' CSV reader beside its floor. See docs/compare.md.

#include <benchmark/benchmark.h>
#include <csv.h>
#include <fast_float/fast_float.h>
#include <unistd.h>
#include <bandit_pca/core/random.hpp>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <string>
#include <support/csv.hpp>
#include <support/ratio.hpp>
#include <vector>

namespace {

/// How a file writes its numbers.
enum class Style { integers, six_digits, full_precision, decimal_commas, dated };

std::string rows_of(Style style, std::int64_t rows, std::int64_t columns) {
  bandit_pca::Random random(1);
  std::string text;
  for (std::int64_t k = 0; k < rows * columns; ++k) {
    char cell[32];
    const double value = 40 * random.normal();
    const int digits = style == Style::full_precision ? 17 : 6;
    text.append(
        cell, style == Style::integers
                  ? std::to_chars(cell, cell + 32, static_cast<int>(value)).ptr
                  : std::to_chars(cell, cell + 32, value, std::chars_format::general, digits).ptr);
    text += (k + 1) % columns == 0 ? '\n' : ',';
  }
  return text;
}

std::string dressed(Style style, const std::string& rows) {
  std::string text;
  for (const char c : rows) {
    if (style == Style::dated && (text.empty() || text.back() == '\n')) text += "2024-01-31,";
    text += style != Style::decimal_commas ? c : c == ',' ? ';' : c == '.' ? ',' : c;
  }
  return text;
}

/// The floor has the plain numbers in memory, knows their count, and checks nothing.
void reading(benchmark::State& state, Style style) {
  const std::int64_t rows = state.range(0);
  const std::int64_t columns = state.range(1);
  const std::string plain = rows_of(style, rows, columns);
  const auto path =
      std::filesystem::temp_directory_path() / ("bench_csv_" + std::to_string(getpid()) + ".csv");
  std::ofstream(path) << dressed(style, plain);

  const auto read = [&] {
    benchmark::DoNotOptimize(examples::csv::read(path, {.header = false}).samples.data());
  };
  const auto bare_from_chars = [&] {
    Eigen::MatrixXd samples(columns, rows);
    double* value = samples.data();
    const char* end = plain.data() + plain.size();
    for (const char* at = plain.data(); at < end; ++at)
      at = fast_float::from_chars(at, end, *value++).ptr;
    benchmark::DoNotOptimize(samples.data());
  };
  // The least that any reader on libcsv can do.
  const auto bare_libcsv = [&] {
    Eigen::MatrixXd samples(columns, rows);
    double* value = samples.data();
    const auto on_cell = [](void* cell, std::size_t size, void* next) {
      const char* text = static_cast<const char*>(cell);
      fast_float::from_chars(text, text + size, *(*static_cast<double**>(next))++);
    };
    csv_parser parser{};
    csv_init(&parser, 0);
    csv_parse(&parser, plain.data(), plain.size(), on_cell, nullptr, &value);
    csv_free(&parser);
  };
  std::vector<double> ratios(7);
  for (double& ratio : ratios)
    ratio = bench::time_calls(bare_libcsv, 1) / bench::time_calls(bare_from_chars, 1);
  state.counters["libcsv_ratio"] = bench::median(ratios);

  bench::compare(state, read, 1, bare_from_chars, 1);
  state.counters["MB/s"] = 1e3 * std::filesystem::file_size(path) / state.counters["ns"];
  std::filesystem::remove(path);
}

void shapes(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"rows", "columns"})->Args({200'000, 5})->Args({10'000, 100});
  benchmark->Args({200, 5'000})->Iterations(11)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(reading, integers, Style::integers)->Apply(shapes);
BENCHMARK_CAPTURE(reading, six_digits, Style::six_digits)->Apply(shapes);
BENCHMARK_CAPTURE(reading, full_precision, Style::full_precision)->Apply(shapes);
BENCHMARK_CAPTURE(reading, decimal_commas, Style::decimal_commas)->Apply(shapes);
BENCHMARK_CAPTURE(reading, dated, Style::dated)->Apply(shapes);

}  // namespace
