#pragma once

#include "suspects.hpp"

/// Tells titles, the header and the data apart.
namespace examples::csv::detail {

/// The adjacent rows with numbers that hold the most of them.
inline std::span<const Row> largest_block(std::span<const Row> rows) {
  std::span<const Row> block;
  for (std::size_t k = 0, start = 0, numbers = 0, most = 0; k < rows.size(); ++k) {
    if (rows[k].numbers == 0) start = k + 1;
    numbers = rows[k].numbers == 0 ? 0 : numbers + rows[k].numbers;
    if (numbers > most) block = rows.subspan(start, k + 1 - start);
    most = (std::max)(most, numbers);
  }
  if (block.empty()) fail({rows.empty() ? "is empty" : "has no rows of numbers at its start"});
  return block;
}

/// A column for each cell of the widest row. It is one of numbers if most of what it holds are.
inline std::vector<Column> survey(std::span<const Row> block) {
  struct Counts {
    std::size_t cells = 0, numbers = 0, texts = 0;
  };
  std::vector<Counts> counts;
  for (const Row& row : block) {
    counts.resize((std::max)(counts.size(), row.cells.size()));
    for (std::size_t j = 0; j < row.cells.size(); ++j) {
      ++counts[j].cells;
      counts[j].numbers += is_numeric(row.kinds[j]);
      counts[j].texts += row.kinds[j] == Kind::text;
    }
  }
  std::vector<Column> columns;
  for (const auto [cells, numbers, texts] : counts) {
    const bool numeric = numbers > 0 && numbers >= texts;
    columns.push_back({.position = columns.size() + 1,
                       .role = numeric ? Role::number : Role::text,
                       .in_most_rows = 2 * cells > block.size(),
                       .required = numeric && block.size() - cells <= 1 + block.size() / 20});
  }
  return columns;
}

/// What a row has in the columns of numbers.
struct Tally {
  std::size_t columns = 0, numbers = 0, words = 0, filled = 0;

  Tally(const Row& row, const std::vector<Column>& all) {
    for (std::size_t j = 0; j < all.size(); ++j) {
      if (all[j].role != Role::number) continue;
      ++columns;
      if (j >= row.cells.size() || row.cells[j].empty()) continue;
      ++filled;
      numbers += is_numeric(row.kinds[j]);
      words += row.kinds[j] == Kind::text && !is_typo(row.cells[j]);
    }
  }
  /// A row with a typo or with values missing must not pass for a header or a title.
  bool may_be_data() const { return numbers > 0 || (words == 0 && filled > 0); }

  /// A number with one letter astray, such as 2.O.
  static bool is_typo(std::string_view text) {
    const auto is_astray = [](char c) { return !contains("0123456789+-.,", c); };
    return (is_digit(text[0]) || text[0] == '-') &&
           std::count_if(text.begin(), text.end(), is_astray) == 1;
  }
};

/// Whether a row's numbers run like years, wavelengths or 0, 1, 2.
inline bool runs_like_an_axis(const Row& row, const std::vector<Column>& columns) {
  std::vector<double> values;
  for (std::size_t j = 0; j < columns.size() && j < row.cells.size(); ++j) {
    const auto number = parse_number(row.cells[j], contains(row.cells[j], ',') ? ',' : '.');
    if (columns[j].role == Role::number && number) values.push_back(number->value.real());
  }
  // Ten random numbers are in order once in 10!/2.
  return values == std::vector{0.0, 1.0} || trends(values, 3, 10);
}

/// With no header above it, the first row of data might itself be one.
inline void require_data(const Row& first, const Row& second, const std::vector<Column>& columns) {
  const auto refuse = [&](const std::string& cell) {
    fail({"line ", first.line, ": the row with ", shown(cell), " may be a header, a title or ",
          "data; correct it, or pass --header, --first-line ", second.line, " or --no-header"});
  };
  for (std::size_t j = 0; j < first.cells.size() && j < second.cells.size(); ++j) {
    const std::string &above = first.cells[j], &below = second.cells[j];
    const bool numeric = j < columns.size() && columns[j].role == Role::number;
    if (numeric && first.kinds[j] == Kind::text) refuse(above);
    if (numeric && above.ends_with('%') && !below.ends_with('%')) refuse(above);  // Percentiles.
    // A word or a blank above a column of dates or of an index.
    if (has_digit(below) && !has_digit(above) && (above.empty() ? j == 0 : !numeric))
      refuse(first.cells[first.filled > 1 ? 1 : 0]);
  }
  if (runs_like_an_axis(first, columns) && !runs_like_an_axis(second, columns))
    refuse(first.first_word());
}

/// Of the rows of text right above the data, such as groups, names and units, the one with the most
/// different cells. Titles fill too few cells to count.
inline const Row* header_above(const Row* top, const Row* first, const std::vector<Column>& all) {
  const Row* header = nullptr;
  std::pair most((std::min)(all.size(), std::size_t{2}), std::size_t{0});
  for (const Row* row = first; row != top;) {
    const Tally tally(*--row, all);
    if (header && (row->line + 1 < row[1].line || tally.may_be_data())) break;
    if (header && row->cells.size() != header->cells.size()) continue;
    if (2 * tally.filled < tally.columns || tally.may_be_data()) continue;
    std::set<std::string_view> different(row->cells.begin(), row->cells.end());
    if (all.size() > 2 || !row->cells[0].empty()) different.erase("");
    const std::pair cells(different.size(), tally.filled);
    if (cells < most && (header || tally.filled < all.size())) continue;
    header = row;
    most = cells;
  }
  return header;
}

/// The header's cells, each with those right above and below it, as in "Close AAA". A group's name
/// above the header holds until the next one.
inline std::vector<std::string> stacked(const Row& header, std::span<const Row> above_data) {
  std::vector<std::string> names(header.cells.size());
  for (const Row& row : above_data) {
    if (std::abs(row.line - header.line) > 1 || row.cells.size() != names.size()) continue;
    for (std::size_t j = 0, last = 0; j < names.size() && row.filled > 1; ++j) {
      if (!row.cells[j].empty() || &row >= &header) last = j;
      names[j] = trim(names[j] + ' ' + row.cells[last]);
    }
  }
  return names;
}

/// Names the columns, and makes them as many as the header says.
inline void read_header(const Row& header, std::span<const Row> above_data, Layout& layout) {
  std::vector<Column>& columns = layout.columns;
  const Row& data = layout.data[0];
  // numpy puts "# " before a header, and R gives its column of row names no cell there.
  const std::size_t hashes = header.cells[0] == "#" && header.filled > data.cells.size() ? 1 : 0;
  const bool has_row_names = header.cells.size() + 1 == data.filled &&
                             data.filled <= columns.size() &&
                             columns[data.filled - 1].in_most_rows &&
                             (columns[0].role == Role::text || data.cells[0] == "1");
  layout.header_line = header.line;
  layout.named = header.cells.size() - hashes + (has_row_names ? 1 : 0);
  const std::vector<std::string> long_names = stacked(header, above_data);
  for (std::size_t k = hashes, j = has_row_names ? 1 : 0; k < header.filled; ++k, ++j) {
    if (j == columns.size()) columns.push_back({.position = j + 1, .role = Role::absent});
    const std::string& name = header.cells[k];
    const bool is_escaped = name.starts_with('\'') && needs_apostrophe(name);
    columns[j].name = name.substr(is_escaped ? 1 : k == 0 && name.starts_with("# ") ? 2 : 0);
    if (long_names[k] != name) columns[j].long_name = long_names[k];
  }
}

/// One name above "1,5" may head one column with a decimal comma.
inline void require_no_lone_name(const Row& above, const Row& data) {
  if (above.cells.size() != 1 || data.cells.size() != 2 || above.line + 1 != data.line) return;
  const std::string joined = data.cells[0] + ',' + data.cells[1];
  if (!parse_number(joined, ',')) return;
  fail({"line ", above.line, " has one cell, so ", shown(joined), " below it may be one number or ",
        "two; pass --separator semicolon for one, or --separator comma for two"});
}

/// Finds the table around the largest block of numbers, and notes what it sets aside above.
inline Layout find_layout(const Head& head, const Options& options,
                          std::vector<std::string>& notes) {
  const std::span<const Row> block = largest_block(head.rows);
  Layout layout{survey(block)};
  std::vector<Column>& columns = layout.columns;
  const Row *top = head.rows.data(), *end = top + head.rows.size(), *first = block.data();
  for (const Row* row = first; row != top;) {
    const Tally tally(*--row, columns);
    if (tally.may_be_data()) first = row;
    if (tally.filled > 0 && row != first) break;  // A date with no values does not end the table.
  }

  const Row* header = header_above(top, first, columns);
  if (options.header == true && (!header || options.first_line)) {
    header = options.first_line ? top : first;
    if (header == first && ++first == end) fail({"has a header but no rows"});
  } else if (options.header == false && header) {
    first = std::exchange(header, nullptr);
  }
  layout.data = {first, end};

  Listing titles;
  for (const Row* row = top; row != first; ++row) {
    if (row == header) continue;
    if (const Tally tally(*row, columns); 2 * tally.numbers > tally.columns) {
      const Row& between = header && header > row ? *header : first[-1];
      fail({"line ", between.line, ": ", shown(between.first_word()), " stands between rows of ",
            "numbers; correct it, or pass --first-line ", header ? header->line : first->line,
            " if the table starts there"});
    }
    titles.add(sentence({row->line, " (", shown(row->first_word()), ")"}));
  }
  if (!titles.empty()) notes.push_back("set aside the text above the data: " + titles.of("line"));

  if (header) {
    read_header(*header, {top, first}, layout);
  } else {
    if (!options.header && first + 1 != end) require_data(first[0], first[1], columns);
    if (!options.separator && first != top && head.separator == ',')
      require_no_lone_name(first[-1], *first);
  }
  return layout;
}

}  // namespace examples::csv::detail
