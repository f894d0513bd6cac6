#pragma once

#include <charconv>
#include "cells.hpp"

namespace examples::csv::detail {

/// Reads one file's numbers, and learns its decimal mark from the first cell that shows it: 12,5
/// or 0.125 does, 1,234 does not. Thousands marks are never guessed.
class DecimalMark {
 public:
  explicit DecimalMark(std::optional<char> stated)
      : mark_(stated.value_or(0)), stated_(stated), sure_(stated) {}

  /// The short way for a plain real number. Where it declines, `parse` decides.
  bool parse_quickly(std::string_view cell, double& value) const {
    if (sure_) return parse_plain(cell, mark_, value);
    std::int64_t whole = 0;
    const auto result = std::from_chars(cell.data(), cell.data() + cell.size(), whole);
    value = static_cast<double>(whole);
    return result.ec == std::errc{} && result.ptr == cell.data() + cell.size();
  }

  /// The cell's number, or nothing if it is no number with any marks.
  std::optional<Number> parse(std::string_view cell, std::int64_t line) {
    const char mark = sure_ ? mark_ : contains(cell, ',') ? ',' : '.';
    const auto where = [&] { return sentence({"line ", line, ": ", shown(cell)}); };
    if (const auto number = parse_number(cell, mark)) {
      if (sure_ || !contains(cell, mark)) return number;
      if (mark_ == other(mark)) fail_in_doubt();
      sure_ = !parse_grouped(cell, other(mark));
      if (mark_ == 0 || sure_)
        witness_ = sure_ ? sentence({shown(cell), " on line ", line}) : where();
      mark_ = mark;
      return number;
    }
    if (!is_number(cell)) return {};
    for (const char decimal : {mark, other(mark)}) {
      const auto number = parse_grouped(cell, decimal);
      if (!number || (sure_ && decimal != mark_)) continue;
      if (stated_) return number;
      fail({where(), " seems to have thousands marks; if so, pass ", flag(decimal)});
    }
    fail({where(), " does not have the decimal mark of ", stated_ ? flag(mark_) : witness_,
          "; write all numbers with one mark"});
  }

  /// Refuses a file in which no cell has settled what the marks mean.
  void finish(char separator) const {
    const bool is_usual = mark_ == '.' && (separator == ',' || separator == ' ');
    if (mark_ != 0 && !sure_ && !is_usual) fail_in_doubt();
  }

 private:
  static char other(char mark) { return mark == '.' ? ',' : '.'; }
  static std::string flag(char mark) { return mark == '.' ? "--decimal point" : "--decimal comma"; }

  [[noreturn]] void fail_in_doubt() const {
    fail({witness_, " may be a fraction or thousands; pass ", flag(mark_), " for a fraction, or ",
          flag(other(mark_)), " for thousands"});
  }

  char mark_;  ///< 0 until a cell has one.
  bool stated_, sure_;
  std::string witness_;  ///< The cell that settled the mark, or else the first that has it.
};

}  // namespace examples::csv::detail
