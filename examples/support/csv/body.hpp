#pragma once

#include "decimal_mark.hpp"
#include "suspects.hpp"

namespace examples::csv::detail {

/// Takes a `Splitter`'s cells, and gathers the samples in a `Table`. Plain numbers go straight to
/// their place; the other cells wait for the end of their row.
class Body {
 public:
  Body(Layout& layout, char separator, const Options& options, Table& table)
      : layout_(layout), options_(options), table_(table), separator_(separator) {
    for (const Column& column : layout.columns) {
      slots_.push_back(column.slot);
      wanted_ += column.role == Role::number;
      if (column.role == Role::number || column.required) needed_cells_ = column.position;
    }
    table.samples.setZero(std::ssize(table.names) * (paired_ ? 2 : 1), 1);
    if (options.keep_texts) table.texts.resize(cells_.size());
  }

  std::int64_t cell(std::string_view text, std::size_t j, std::int64_t line) {
    if (j < slots_.size() && slots_[j] >= 0 && mark_.parse_quickly(text, value(j))) {
      ++numbers_;
      return 0;
    }
    if (j < slots_.size()) cells_[waiting_.emplace_back(j)] = trim(text);
    if (j >= slots_.size() && !trim(text).empty()) too_long_ = true;
    // A first row that a quote has run together would pass for a title.
    const bool may_run_on = contains(text, '\n') || (line < first_line_ && contains(text, '"'));
    return may_run_on ? breaks_in(text, line) : 0;
  }

  void end_row(std::size_t cells, std::int64_t line) {
    const bool is_plain = numbers_ == wanted_ && cells == slots_.size() && waiting_.empty();
    if (line >= first_line_ && ((is_plain && empty_since_ == 0) || is_sample(cells, line))) {
      last_line_ = line;
      // Growth is by realloc, and pages that are never written take no memory.
      if (++count_ == samples().cols()) samples().conservativeResize(Eigen::NoChange, 2 * count_);
    }
    if (table_.is_complex) samples().col(count_).setZero();
    waiting_.clear();
    numbers_ = 0;
    too_long_ = false;
  }

  /// Makes the checks that need every row, and notes what was set aside.
  void finish() {
    mark_.finish(separator_);
    if (count_ == 0) fail({"has no complete row of numbers"});
    samples().conservativeResize(Eigen::NoChange, count_);
    const bool sums = samples().rows() > 1 && ends_in_sums(samples(), 1);
    if (sums || (samples().rows() > 2 && ends_in_sums(samples(), count_ - 1)))
      doubt_summary(last_line_, sums ? "the columns' sums" : "the columns' means", nullptr);
    require_no_counters(layout_, samples());

    Listing texts, blanks, ignored;
    for (const Column& column : layout_.columns) {
      const std::string& example = examples_[column.position - 1];
      if (column.role == Role::ignored) ignored.add(column.title());
      if (column.role == Role::text && example.empty()) blanks.add(column.title());
      if (!example.empty()) texts.add(column.title() + " with " + shown(example));
    }
    note("set aside as text: ", texts, "column");
    note("set aside as empty: ", blanks, "column");
    note("set aside as asked: ", ignored, "column");
    note("set aside as empty: ", empty_, "line");
    note("set aside as incomplete: ", incomplete_, "line");
    note("like a summary of other rows, but read as data: ", summaries_, "line");
  }

 private:
  Eigen::MatrixXd& samples() { return table_.samples; }
  double& value(std::size_t j, int part = 0) { return samples()(slots_[j] + part, count_); }

  void note(const char* what, const Listing& listing, const char* noun) {
    if (!listing.empty()) table_.notes.push_back(what + listing.of(noun));
  }

  /// A stray quote runs on to some later one. Then the cell holds a row's worth of cells.
  std::int64_t breaks_in(std::string_view text, std::int64_t line) const {
    std::size_t cells = 0, numbers = 0;
    for (const Row& row : Head::split(replaced(text, "\"", ""), separator_, line, true).rows) {
      cells += row.cells.size() - 1;
      numbers += row.numbers;
    }
    if (numbers > 0 && cells + 1 >= needed_cells_ && (cells > 0 || slots_.size() == 1)) {
      fail({"line ", line, ": a quote runs over rows of numbers, ", shown(text),
            "; close it, and double any quotes inside it"});
    }
    return std::count(text.begin(), text.end(), '\n');
  }

  /// Excel writes 3 for 3+0i, so the first complex cell may come anywhere.
  void become_complex() {
    Eigen::MatrixXd wider = Eigen::MatrixXd::Zero(2 * samples().rows(), count_ + 1);
    for (Eigen::Index k = 0; 2 * k < wider.size(); ++k) wider(2 * k) = samples()(k);
    samples().swap(wider);
    for (Column& column : layout_.columns) slots_[column.position - 1] = column.slot *= 2;
    table_.is_complex = true;
  }

  bool take_number(std::size_t j, std::int64_t line) {
    // Only among complex numbers is a bare i one.
    if (!table_.is_complex && !has_digit(cells_[j])) return false;
    const auto number = mark_.parse(cells_[j], line);
    if (!number || (number->has_imaginary && paired_)) return false;
    if (number->has_imaginary && !table_.is_complex) become_complex();
    value(j) = number->value.real();
    if (number->has_imaginary) value(j, 1) = number->value.imag();
    ++numbers_;
    return true;
  }

  /// Reads the cells that waited, and refuses the row unless it is a sample or may be set aside.
  bool is_sample(std::size_t cells, std::int64_t line) {
    const auto is_blank = [&](std::size_t j) { return cells_[j].empty(); };
    if (numbers_ == 0 && !too_long_ && std::all_of(waiting_.begin(), waiting_.end(), is_blank)) {
      if (empty_since_ == 0) empty_since_ = line;
      return false;
    }
    for (; empty_since_ > 0 && empty_since_ < line; ++empty_since_) empty_.add(empty_since_);
    empty_since_ = 0;

    Columns wrong, missing;
    for (const std::size_t j : waiting_) {
      Column& column = layout_.columns[j];
      const std::string& text = cells_[j];
      if (column.role == Role::number) {
        if (!take_number(j, line))
          (kind_of(text) == Kind::missing ? missing : wrong).push_back(&column);
        continue;
      }
      if (text.empty()) continue;
      if (options_.keep_texts) table_.texts[j].push_back(text);
      if (names_a_summary(text)) doubt_summary(line, shown(text), &column);
      if (column.role == Role::ignored) continue;
      if (is_number(text)) wrong.push_back(&column);
      if (examples_[j].empty() && wrong.empty()) examples_[j] = text;
    }
    const bool is_sound = !too_long_ && wrong.empty();
    if (is_sound && cells >= needed_cells_ && missing.empty()) return true;
    if (!is_sound || !options_.skip_incomplete)
      refuse(cells, line, wrong.empty() ? missing : wrong);
    incomplete_.add(line);
    return false;
  }

  /// Offers only the options that would get past this row and leave a table.
  [[noreturn]] void refuse(std::size_t cells, std::int64_t line, Columns faulty) {
    std::string cause = sentence({" has ", cells, cells == 1 ? " cell" : " cells",
                                  ", but the table has ", slots_.size(), " columns"});
    const std::size_t j = faulty.empty() ? 0 : faulty[0]->position - 1;
    const bool is_gap = faulty.empty() || kind_of(cells_[j]) == Kind::missing;
    if (too_long_ || cells < needed_cells_) {
      faulty = layout_.where([&](const Column& c) { return c.position > cells && c.slot >= 0; });
      if (!faulty.empty() && faulty.back()->required) faulty.clear();
    } else {
      const char* what =
          is_gap ? " is a missing value" : " is no finite number such as -2.5 or 1+2j";
      const std::string among =
          examples_[j].empty() ? "gaps (--keep reads it)" : "text such as " + shown(examples_[j]);
      cause = sentence({", column ", faulty[0]->title(), ": ", shown(cells_[j]),
                        slots_[j] >= 0 ? what : " is a number below " + among});
    }
    fail({"line ", line, cause, "; correct it",
          is_gap && !too_long_ ? ", or pass --skip-incomplete" : "",
          faulty.empty() || numbers_ == 0 ? "" : ", or pass --ignore " + layout_.handle(faulty),
          count_ > 0 && 2 * numbers_ <= wanted_
              ? sentence({"; if the table ends above it, pass --last-line ", line - 1})
              : ""});
  }

  /// A row that looks like a summary is only noted once the user has said where the table ends, or
  /// that its `label` does not count.
  void doubt_summary(std::int64_t line, const std::string& sign, Column* label) {
    if (options_.last_line || (label && label->role == Role::ignored))
      return summaries_.add(sentence({line, " (", sign, ")"}));
    fail({"line ", line, " holds ", sign, ", like a summary of other rows; ",
          count_ > 0 ? sentence({"pass --last-line ", line - 1, " to end the table above it"})
                     : "delete it",
          ", or pass ",
          label ? "--ignore " + layout_.handle({label}) : sentence({"--last-line ", line}),
          " if it is data"});
  }

  Layout& layout_;
  const Options& options_;
  Table& table_;
  char separator_;
  DecimalMark mark_{options_.decimal};
  bool paired_ =
      table_.is_complex;  ///< Whether real and imaginary parts have columns of their own.
  std::vector<Eigen::Index> slots_;  ///< The columns' slots, side by side for speed.
  std::size_t wanted_ = 0, needed_cells_ = 0;
  Eigen::Index count_ = 0;
  std::int64_t first_line_ = layout_.data[0].line, last_line_ = 0;
  std::int64_t empty_since_ = 0;  ///< Empty lines count only once data follows them.
  Listing summaries_, incomplete_, empty_;
  std::vector<std::string> examples_{layout_.columns.size()};  ///< Of each column of text.

  // This row.
  std::vector<std::size_t> waiting_;
  std::vector<std::string> cells_{layout_.columns.size()};  ///< Valid for the columns that wait.
  std::size_t numbers_ = 0;
  bool too_long_ = false;
};

}  // namespace examples::csv::detail
