#pragma once

#include "columns.hpp"

/// Rows and columns that read as numbers, but may not be samples.
namespace examples::csv::detail {

/// The words of spreadsheets in English, German and French, and of pandas.
inline bool names_a_sum(std::string_view word) {
  return is_among(word, {"total", "totals", "subtotal", "grand total", "sum", "summe", "gesamt",
                         "gesamtergebnis", "somme", "total général"});
}

inline bool names_a_summary(std::string_view cell) {
  constexpr std::size_t longest_word = 16;
  if (cell.size() > longest_word || is_digit(cell.front())) return false;
  const std::string word = lower(trim(cell, " :"));
  return names_a_sum(word) || is_among(word, {"mean", "average", "avg", "median", "std", "stdev",
                                              "mittelwert", "durchschnitt", "moyenne"});
}

inline void require_no_labels(Layout& layout) {
  const auto is_label = [&](const Column& column) {
    if (column.role != Role::number || column.kept || layout.header_line == 0) return false;
    const std::string word = lower(trim(column.name, " :"));
    return (column.position == 1 && word.empty()) || names_a_sum(word) || word.ends_with("_id") ||
           word.ends_with(" id") || word.starts_with("unnamed: 0") ||
           is_among(word, {"label", "labels", "class", "target", "category", "group", "id", "index",
                           "idx", "row", "#", "date", "datetime", "time", "timestamp", "year"});
  };
  layout.doubt(layout.where(is_label), layout.header_line,
               "named like labels, an index or a sum, or not named");
}

/// Refuses a row in which the separator cuts a complex number in two: 1 +2j, or (1,2).
inline void require_uncut(const Row& row, const Layout& layout, char separator) {
  bool after_real = false;
  for (std::size_t j = 0; j < row.cells.size(); ++j) {
    const std::string& cell = row.cells[j];
    const bool is_ignored = j < layout.columns.size() && layout.columns[j].role == Role::ignored;
    if (!is_ignored && row.kinds[j] == Kind::malformed && cell[0] == '(' && !contains(cell, ')')) {
      fail({"line ", row.line, ": ", shown(cell),
            " opens a pair in brackets; write it as 1+2j, or ",
            "as two cells with no brackets and pass --complex-pairs"});
    }
    if (separator != ' ') continue;
    const auto number = parse_number(trim(cell, "()"), contains(cell, ',') ? ',' : '.');
    if (!is_ignored && after_real && number && !number->has_real && has_digit(cell)) {
      fail({"line ", row.line, ": ", shown(row.cells[j - 1] + ' ' + cell), " may be one complex ",
            "number or two; write each with both parts and no space inside, as 1+2j"});
    }
    after_real = !is_ignored && !(number && number->has_imaginary);
  }
}

/// Whether `values` only rise or only fall, and are too many to do so by chance: `even` or more in
/// equal steps, or `uneven` or more in any.
inline bool trends(const auto& values, Eigen::Index even, Eigen::Index uneven) {
  const auto count = static_cast<Eigen::Index>(values.size());
  for (Eigen::Index k = 1; k < count; ++k) {
    const double ratio = (values[k] - values[k - 1]) / (values[1] - values[0]);
    if (!(ratio > 0) || (count < uneven && std::abs(ratio - 1) > 1e-9)) return false;
  }
  return count >= even;
}

/// Whether `values` do so through 12 values or more, repeats aside, as a coarse clock does.
inline bool trends_in_steps(const auto& values) {
  std::array<Eigen::Index, 2> steps{};
  for (Eigen::Index k = 1; k < values.size() && steps[0] * steps[1] == 0; ++k) {
    if (values[k] != values[k - 1]) ++steps[values[k] > values[k - 1] ? 1 : 0];
  }
  return steps[0] * steps[1] == 0 && steps[0] + steps[1] >= 11;
}

inline void require_no_counters(Layout& layout, const Eigen::MatrixXd& samples) {
  const auto is_counter = [&](const Column& column) {
    if (column.role != Role::number || column.kept) return false;
    return trends(samples.row(column.slot), 5, 12) || trends_in_steps(samples.row(column.slot));
  };
  const Columns counters = layout.where(is_counter);
  if (counters.empty()) return;
  const auto first = samples.row(counters[0]->slot);
  const double step = (first[first.size() - 1] - first[0]) / static_cast<double>(first.size() - 1);
  layout.doubt(counters, layout.data[0].line,
               step == 1  ? "counts up, like an index"
               : step > 0 ? "only rises, like times"
                          : "only falls, like times");
}

/// Whether the last sample is the sum of the others over `divisor`, as rounded for display.
inline bool ends_in_sums(const Eigen::MatrixXd& samples, double divisor) {
  constexpr double rounding = 1e-3;
  const Eigen::Index above = samples.cols() - 1;
  bool varies = false;
  for (Eigen::Index i = 0; i < samples.rows() && above >= 3; ++i) {
    const auto others = samples.row(i).head(above).array();
    const double last = samples(i, above), spread = (others - last).abs().maxCoeff();
    if (std::abs(others.sum() / divisor - last) > rounding * spread) return false;
    varies = varies || (spread > 0 && last != 0);
  }
  return varies;
}

}  // namespace examples::csv::detail
