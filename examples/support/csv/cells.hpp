#pragma once

#include <fast_float/fast_float.h>
#include <charconv>
#include <cmath>
#include <complex>
#include <optional>
#include <string>
#include <string_view>

/// What one cell holds.
namespace examples::csv::detail {

enum class Kind {
  number,     ///< Real or complex, with either decimal mark.
  malformed,  ///< Meant as a number, but not readable as one: $3, (2.5), 1e999, inf.
  missing,    ///< Empty, NA, NaN and the like.
  text,       ///< Names, dates and times.
};

Kind kind_of(std::string_view cell);
bool is_number(std::string_view cell);

inline bool is_numeric(Kind kind) { return kind == Kind::number || kind == Kind::malformed; }

/// Whether the whole cell is a finite number as C writes it. Nearly every cell is.
inline bool parse_plain(std::string_view cell, double& value) {
  const char* end = cell.data() + cell.size();
  return !cell.empty() && fast_float::from_chars(cell.data(), end, value).ptr == end &&
         std::isfinite(value);
}

/// The same with a decimal comma, for all but very long cells.
inline bool parse_plain_with_comma(std::string_view cell, double& value) {
  char swapped[32];
  if (cell.empty() || cell.size() > sizeof swapped) return false;
  for (std::size_t k = 0; k < cell.size(); ++k) {
    swapped[k] = cell[k] == ',' ? '.' : cell[k] == '.' ? ',' : cell[k];
  }
  return parse_plain({swapped, cell.size()}, value);
}

struct Number {
  std::complex<double> value;
  bool is_complex = false;
};

/// A number such as -1.5, +2e3, 5%, 1+2j, (1+2j) or 1 - i, with the given decimal mark.
std::optional<Number> parse_number(std::string_view cell, char decimal);

/// The cell without its thousands marks, if it has some and they part groups of three digits.
std::optional<std::string> ungrouped(std::string_view cell, char decimal);

/// Whether a spreadsheet would take this text for a formula, or the reader for no text at all.
/// The writer puts an apostrophe before it, and the reader takes that off.
bool needs_apostrophe(std::string_view text);

}  // namespace examples::csv::detail
