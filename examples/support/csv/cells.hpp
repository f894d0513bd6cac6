#pragma once

#include <fast_float/fast_float.h>
#include <cmath>
#include <complex>
#include <optional>
#include "text.hpp"

/// What one cell holds.
namespace examples::csv::detail {

enum class Kind {
  number,     ///< Real or complex, with either decimal mark.
  malformed,  ///< Meant as a number, but not readable as one: $3, (2.5), 1e999, inf.
  missing,    ///< Empty, NA, NaN and the like.
  text,       ///< Names, dates and times.
};

inline bool is_numeric(Kind kind) { return kind == Kind::number || kind == Kind::malformed; }

struct Number {
  std::complex<double> value;
  bool has_real = true, has_imaginary = false;  ///< Which parts are written.
};

/// Whether the whole cell is a finite real number with no ornament. Nearly every cell is.
inline bool parse_plain(std::string_view cell, char decimal, double& value) {
  if (cell.size() > 1 && cell[0] == '+' && cell[1] != '-') cell.remove_prefix(1);
  const fast_float::parse_options format(fast_float::chars_format::general, decimal);
  const char* end = cell.data() + cell.size();
  return !cell.empty() &&
         fast_float::from_chars_advanced(cell.data(), end, value, format).ptr == end &&
         std::isfinite(value);
}

/// The cell with no-break and thin spaces as spaces, and the typographic minus as a hyphen.
inline std::string in_ascii(std::string_view cell) {
  std::string text(cell);
  if (std::any_of(cell.begin(), cell.end(), [](char c) { return c & 0x80; })) {
    // The last is how Excel on Windows saves the space in a French 1 234,5.
    for (const char* gap : {"\u00a0", "\u2009", "\u202f", "\xa0"}) text = replaced(text, gap, " ");
    text = replaced(text, "−", "-");
  }
  return std::string(trim(text));
}

/// The text before an imaginary unit, such as "1+2", "-3e-2", "1 - " or "".
inline std::optional<Number> parse_parts(std::string_view text, char decimal) {
  std::size_t sign = text.find_last_of("+-");
  if (sign > 0 && sign < text.size() && (text[sign - 1] | ' ') == 'e')
    sign = text.find_last_of("+-", sign - 1);
  const bool is_signed = sign < text.size(), negative = is_signed && text[sign] == '-';
  std::string_view first = trim(text.substr(0, is_signed ? sign : 0));
  const std::string_view second = trim(text.substr(is_signed ? sign + 1 : 0));
  if (negative && first.ends_with('+')) first.remove_suffix(1);  // Older numpy writes 1+-2j.
  double real = 0, imaginary = 1;
  if (!first.empty() && !parse_plain(first, decimal, real)) return {};
  if (!second.empty() && !parse_plain(second, decimal, imaginary)) return {};
  return Number{{real, negative ? -imaginary : imaginary}, !first.empty(), true};
}

/// A number such as -1.5, +2e3, 5%, 1+2j, (1+2j) or 1 - i, with the given decimal mark.
inline std::optional<Number> parse_number(std::string_view cell, char decimal) {
  std::string text = in_ascii(cell);
  // An exponent rounds once, where a division would round twice.
  if (text.ends_with('%')) text = std::string(trim(text, " %")) + "e-2";
  if (double value = 0; parse_plain(text, decimal, value)) return Number{value};
  // To an accountant (2.5) is negative, so only a complex number may stand in brackets.
  cell = text.starts_with('(') && text.ends_with(')') ? trim(text, "( )") : text;
  for (const std::string_view unit : {"i", "j", "im"}) {
    if (cell.ends_with(unit)) return parse_parts(cell.substr(0, cell.rfind(unit)), decimal);
  }
  return {};
}

/// The cell's number, if it has thousands marks that part groups of three digits.
inline std::optional<Number> parse_grouped(std::string_view cell, char decimal) {
  std::string text = in_ascii(cell);
  const std::size_t start = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  const std::size_t end = (std::min)(text.find(decimal), text.size());
  const std::size_t first = text.find_first_not_of("0123456789", start);
  if (first >= end || first == start || first > start + 3 || text[start] == '0') return {};
  const char mark = text[first];
  if (!contains(".,' ", mark) || (end - first) % 4 != 0) return {};
  for (std::size_t k = first; k < end; ++k) {
    if ((k - first) % 4 == 0 ? text[k] != mark : !is_digit(text[k])) return {};
  }
  text.erase(std::remove(text.begin(), text.begin() + end, mark), text.begin() + end);
  return parse_number(text, decimal);
}

/// A quick look, which spares most names and dates the parsers.
inline bool is_plainly_text(std::string_view cell) {
  bool text = false;
  for (std::size_t k = 0; k < cell.size(); ++k) {
    const char c = cell[k];
    if (c == 'i' || c == 'j') return false;
    text = text || c == '/' || c == ':' || c == ';' || (c >= 'A' && c <= 'z' && (c | ' ') != 'e') ||
           (c == '-' && k > 0 && k + 1 < cell.size() && is_digit(cell[k - 1]));
  }
  return text;
}

inline bool is_number(std::string_view cell) {
  // A bare i or j is far more often a name than a number.
  if (!has_digit(cell) || is_plainly_text(cell)) return false;
  if (double value = 0; parse_plain(cell, '.', value) || parse_plain(cell, ',', value)) return true;
  return parse_number(cell, '.') || parse_number(cell, ',') || parse_grouped(cell, '.') ||
         parse_grouped(cell, ',');
}

inline Kind kind_of(std::string_view cell) {
  if (is_number(cell)) return Kind::number;
  std::string text = lower(in_ascii(cell));
  // A spreadsheet's error in any language, such as #DIV/0! or #WERT!
  if ((text.starts_with('#') && text.ends_with('!') && !contains(text, ' ')) ||
      is_among(text, {"", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "-", "?", ".", "<na>",
                      "missing", "(nan+0j)", "(nan+nanj)"})) {
    return Kind::missing;
  }
  if (is_among(trim(text, "+-"), {"inf", "infinity", "∞"})) return Kind::malformed;
  if (!has_digit(cell) || is_plainly_text(cell)) return Kind::text;
  for (const char* currency : {"$", "€", "£", "¥"}) text = replaced(text, currency, "");
  const bool is_name = text.find_first_not_of("0123456789+-.,'%() e") != std::string::npos ||
                       text.front() == 'e' || text.front() == '\'';
  const bool is_date = std::count(text.begin(), text.end(), '.') == 2 && !contains(text, '(');
  return is_name || is_date ? Kind::text : Kind::malformed;
}

/// Whether a spreadsheet would take this text for a formula, or the reader for no text at all.
/// The writer puts an apostrophe before it, and the reader takes that off.
inline bool needs_apostrophe(std::string_view text) {
  text.remove_prefix((std::min)(text.find_first_not_of('\''), text.size()));
  const std::string_view visible = trim(text, " \t\r\n");
  return visible.find_first_of("=+-@") == 0 || visible.starts_with("# ") ||
         is_numeric(kind_of(visible));
}

}  // namespace examples::csv::detail
