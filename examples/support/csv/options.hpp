#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace examples::csv {

inline constexpr std::uintmax_t max_file_bytes = 1 << 30;
inline constexpr std::size_t max_columns = 1 << 18;
inline constexpr std::size_t max_cell_bytes = 1 << 20;

/// What a file may leave open. Messages name these by their flags.
struct Options {
  std::optional<char> separator{};
  /// '.' or ','. Once it is stated, the other mark and spaces may group thousands.
  std::optional<char> decimal{};
  /// Whether the table's first row names the columns.
  std::optional<bool> header{};
  /// The lines to read, counted from 1.
  std::optional<std::int64_t> first_line{};
  std::optional<std::int64_t> last_line{};
  /// Columns to leave out, by name, by position from 1, or as a range of positions such as "3-7".
  std::vector<std::string> ignore{};
  /// Columns that are data, though they look like an index or labels.
  std::vector<std::string> keep{};
  /// Leaves out the rows that lack a value.
  bool skip_incomplete = false;
  /// Takes the columns two by two as real and imaginary parts, whatever their names.
  bool complex_pairs = false;
  /// Fills `Table::texts`. It has no flag.
  bool keep_texts = false;
};

/// Adds the flags: `csv::add_flags(line.app(), options)`. `options` must outlive the parse. Link
/// `example_support`.
void add_flags(CLI::App& app, Options& options);

}  // namespace examples::csv
