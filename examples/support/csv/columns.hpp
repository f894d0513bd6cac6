#pragma once

#include <cctype>
#include <charconv>
#include <map>
#include <set>
#include <span>
#include "../csv.hpp"
#include "head.hpp"

/// What becomes of each column of a file.
namespace examples::csv::detail {

/// A column is `absent` if the header names it, but no row of the head reaches it.
enum class Role { number, text, absent, ignored };

struct Column {
  std::size_t position = 0;
  Role role = Role::text;
  bool in_most_rows = false;
  bool required = false;  ///< Nearly every row has a number here, so one that ends earlier shifted.
  bool kept = false;      ///< The user has said that it is data.
  std::string name{};     ///< Empty if it has none.
  std::string long_name{};  ///< From all rows of a header that has several.
  Eigen::Index slot = -1;   ///< A number's place in a sample.

  std::string title() const {
    return name.empty() ? sentence({position}) : sentence({position, " (", shown(name), ")"});
  }
};
using Columns = std::vector<Column*>;

/// Where the table lies in a file.
struct Layout {
  std::vector<Column> columns;
  std::int64_t header_line = 0;     ///< 0 if there is none.
  std::size_t named = max_columns;  ///< How many columns the header has cells for.
  std::span<const Row> data{};      ///< The head's rows below it.

  Columns where(auto test) {
    Columns found;
    for (Column& column : columns) {
      if (test(column)) found.push_back(&column);
    }
    return found;
  }
  Columns with(Role role) {
    return where([=](const Column& column) { return column.role == role; });
  }

  /// The columns that the user means by a name, a position or a range.
  Columns find(const std::string& wanted) {
    Columns found = where([&](const Column& c) {
      return c.name == wanted || (c.long_name == wanted && !wanted.empty());
    });
    if (!found.empty()) return found;
    const char* end = wanted.data() + wanted.size();
    std::size_t first = 0;
    const char* rest = std::from_chars(wanted.data(), end, first).ptr;
    std::size_t last = first;
    if (rest + 1 < end && *rest == '-') rest = std::from_chars(rest + 1, end, last).ptr;
    if (rest != end || first < 1 || first > last || last > columns.size())
      fail(
          {"has no column ", shown(wanted), "; give a name, or a position up to ", columns.size()});
    return where([=](const Column& c) { return c.position >= first && c.position <= last; });
  }

  /// What to give --ignore or --keep to mean just these: a name that is safe to type, or positions.
  std::string handle(const Columns& some) {
    const std::string& name = some[0]->name;
    const auto is_safe = [](char c) { return std::isalnum(c & 0xff) || c == '_'; };
    if (!name.empty() && std::all_of(name.begin(), name.end(), is_safe) && find(name) == some)
      return name;
    // Where names are numbers, only a range is sure to be a position.
    const bool ranges = !where([](const Column& c) { return is_number(c.name); }).empty();
    std::string text;
    for (std::size_t k = 0, start = 0; k < some.size(); ++k) {
      if (k + 1 < some.size() && some[k + 1] == some[k] + 1) continue;
      text += sentence({start > 0 ? "," : "", some[start]->position});
      if (ranges || k > start) text += sentence({"-", some[k]->position});
      start = k + 1;
    }
    return text;
  }

  /// Refuses columns of numbers that may not be data, if there are any.
  void doubt(const Columns& some, std::int64_t line, const char* reason) {
    if (some.empty()) return;
    Listing titles;
    for (const Column* column : some) titles.add(column->title());
    fail({"line ", line, ", ", titles.of("column"), ": ", reason, "; pass --ignore ", handle(some),
          " to leave that out, or --keep ", handle(some), " if it is data"});
  }
};

/// `x_re` or `x real` is part 0 of `x`, and `x_im` or `x.imag` part 1. Other names are part −1.
inline std::pair<std::string, int> stem_and_part(const std::string& name) {
  const std::size_t mark = name.find_last_of("_ .-");
  const std::string suffix = mark < name.size() ? lower(name.substr(mark + 1)) : "";
  if (!is_among(suffix, {"re", "real", "im", "imag"})) return {name, -1};
  return {name.substr(0, mark), suffix[0] == 'i' ? 1 : 0};
}

/// Names such as re0 and im0, or Re(x) and Im(x), must not pass for two real columns.
inline void require_no_parts(Layout& layout, const Columns& numbers) {
  std::map<std::string, const Column*> named;
  for (const Column* column : numbers) {
    if (!column->kept) named[lower(column->name)] = column;
  }
  for (const auto& [name, column] : named) {
    for (const std::string& other : {replaced(name, "re", "im"), replaced(name, "real", "imag")}) {
      if (other == name || !named.contains(other)) continue;
      fail({"line ", layout.header_line, ": columns ", column->title(), " and ",
            named[other]->title(), " may be parts of one complex number; name such pairs x_re and ",
            "x_im, pass --complex-pairs if they stand two by two, or --keep ",
            layout.handle(numbers), " if they are real"});
    }
  }
}

/// Gives each column of numbers its slot, and `table` its names. A real column among complex ones
/// gets an imaginary part of zero.
inline void assign_slots(Layout& layout, bool by_position, Table& table) {
  const Columns numbers = layout.with(Role::number);
  if (numbers.empty()) fail({"has no column of numbers left"});
  if (by_position && numbers.size() % 2 != 0)
    fail({"has ", numbers.size(), " columns of numbers, but --complex-pairs needs an even count"});
  std::map<std::string, int> uses;
  for (const Column* column : numbers) ++uses[column->name];
  const auto name_of = [&](const Column& c) {
    if (c.name.empty()) return sentence({"column", c.position});
    return uses[c.name] > 1 && !c.long_name.empty() ? c.long_name : c.name;
  };
  // A lone gdp_real is no sign of complex numbers.
  table.is_complex =
      by_position || std::any_of(numbers.begin(), numbers.end(), [&](Column* c) {
        return !c->kept && (stem_and_part(name_of(*c)).second == 1 || c->name.ends_with("_re"));
      });
  if (!table.is_complex) require_no_parts(layout, numbers);

  std::map<std::string, Column*> halves;
  std::set<std::string> taken;
  for (std::size_t k = 0; Column * column : numbers) {
    auto [name, part] = stem_and_part(name_of(*column));
    if (!by_position && (!table.is_complex || column->kept)) name = name_of(*column), part = -1;
    if (by_position) part = static_cast<int>(k++ % 2);
    const std::string key = by_position ? "" : name;
    if (const auto half = halves.find(key); part >= 0 && half != halves.end()) {
      if (half->second->slot % 2 == part) break;
      column->slot = half->second->slot ^ 1;
      halves.erase(half);
      continue;
    }
    if (part >= 0) halves[key] = column;
    column->slot = std::ssize(table.names) * (table.is_complex ? 2 : 1) + (part == 1 ? 1 : 0);
    while (!taken.insert(name).second) name += sentence({" (", column->position, ")"});
    table.names.push_back(name);
  }
  if (halves.empty()) return;
  layout.doubt({halves.begin()->second}, layout.header_line,
               "half of a complex number, with no other half");
}

/// Applies --keep and --ignore, and settles how many columns the table has.
inline void choose_columns(Layout& layout, const Options& options) {
  for (const std::string& wanted : options.keep) {
    for (Column* column : layout.find(wanted)) column->kept = true, column->role = Role::number;
  }
  for (const std::string& wanted : options.ignore) {
    for (Column* column : layout.find(wanted)) column->role = Role::ignored;
  }
  // Cells that only some rows have are a fault of those rows, unless a header names them or, with
  // no header, they are comments.
  for (auto& all = layout.columns; !all.back().in_most_rows; all.pop_back()) {
    const bool is_named =
        layout.header_line > 0 ? all.size() <= layout.named : all.back().role == Role::text;
    if (is_named || all.back().role == Role::ignored) break;
  }
}

inline void require_fitting_header(Layout& layout) {
  const Columns absent = layout.with(Role::absent), numbers = layout.with(Role::number);
  if (absent.empty() && (numbers.empty() || numbers.back()->position <= layout.named)) return;
  fail({"line ", layout.header_line, " names ", layout.named, " columns, but the rows below have ",
        layout.data[0].cells.size(), "; correct it",
        absent.empty() ? "" : ", or pass --ignore " + layout.handle(absent) + " if no row has that",
        ", or pass --first-line ", layout.data[0].line, " if it is a title"});
}

}  // namespace examples::csv::detail
