#pragma once

#include <vector>
#include "cells.hpp"
#include "splitter.hpp"

/// The start of a file, from which its layout is read.
namespace examples::csv::detail {

struct Row {
  std::int64_t line = 0;
  std::vector<std::string> cells;
  std::vector<Kind> kinds;
  std::size_t filled = 0;   ///< The count of cells, without the empty ones at the end.
  std::size_t numbers = 0;  ///< The count of cells that are meant as numbers.

  const std::string& first_word() const {
    return *std::find_if(cells.begin(), cells.end(), [](auto& cell) { return !cell.empty(); });
  }
};

struct Head {
  char separator = ',';
  std::vector<Row> rows{};  ///< Those that are not empty.
  Row open{};

  /// Unless `text` is `whole`, a last row without a line end is left out.
  static Head split(std::string_view text, char separator, std::int64_t first_line, bool whole) {
    Head head{separator};
    Splitter splitter(head, separator, first_line);
    splitter.feed(text);
    if (whole) splitter.finish();
    return head;
  }

  std::int64_t cell(std::string_view text, std::size_t column, std::int64_t /*line*/) {
    if (!open.cells.emplace_back(trim(text)).empty()) open.filled = column + 1;
    open.numbers += is_numeric(open.kinds.emplace_back(kind_of(text)));
    return std::count(text.begin(), text.end(), '\n');
  }

  void end_row(std::size_t /*cells*/, std::int64_t line) {
    open.line = line;
    if (open.filled > 0) rows.push_back(std::move(open));
    open = {};
  }

  /// Bytes and not cells, so that "1,5;2,5" is two numbers rather than 1, "5;2" and 5.
  std::size_t bytes_in_numbers() const {
    std::size_t bytes = 0;
    for (const Row& row : rows) {
      for (std::size_t j = 0; j < row.cells.size() && row.cells.size() > 1; ++j) {
        // In "1, 2" the comma is no decimal mark.
        if (row.kinds[j] == Kind::number && row.cells[j].back() != ',')
          bytes += row.cells[j].size();
      }
    }
    return bytes;
  }
};

/// Splits `text` at the stated separator, or else at the one that makes most of it numbers.
inline Head read_head(std::string_view text, bool whole, const Options& options) {
  const std::int64_t line = options.first_line.value_or(1);
  Head best{options.separator.value_or(',')};
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    if (options.separator || !contains(text, separator)) continue;
    // With the wrong separator a quote may seem open, so only the winner's last row is ended.
    Head head = Head::split(text, separator, line, false);
    if (head.bytes_in_numbers() > best.bytes_in_numbers()) best = std::move(head);
  }
  if (whole || best.rows.empty()) return Head::split(text, best.separator, line, whole);
  return best;
}

}  // namespace examples::csv::detail
