#pragma once

#include <csv.h>
#include <exception>
#include <utility>
#include "options.hpp"
#include "text.hpp"

namespace examples::csv::detail {

/// libcsv, with line numbers. It calls `sink.cell(text, column, line)` for each cell, which returns
/// how many line breaks the text holds, and `sink.end_row(cells, line)` after each row.
template <class Sink>
class Splitter {
 public:
  Splitter(Sink& sink, char separator, std::int64_t first_line)
      : sink_(sink), merges_(separator == ' '), line_(first_line) {
    csv_init(&parser_, CSV_REPALL_NL);
    csv_set_delim(&parser_, separator);
  }
  Splitter(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser_); }

  void feed(std::string_view bytes) {
    const std::size_t taken = csv_parse(&parser_, bytes.data(), bytes.size(), cell, end_row, this);
    if (error_) std::rethrow_exception(error_);
    if (taken != bytes.size()) fail({"line ", line_, ": ", csv_strerror(csv_error(&parser_))});
    if (csv_get_buffer_size(&parser_) > max_cell_bytes)
      fail({"line ", line_, ": a cell is over the limit of 1 MiB; is a quote not closed?"});
  }

  /// Ends a last row that has no line end.
  void finish() {
    csv_set_opts(&parser_, CSV_STRICT | CSV_STRICT_FINI);
    const bool closed = csv_fini(&parser_, cell, end_row, this) == 0;
    if (error_) std::rethrow_exception(error_);
    if (!closed) fail({"line ", line_, ": a quote opens and is never closed; close or remove it"});
  }

 private:
  // An exception must not pass through C, so it waits until libcsv returns.
  static void cell(void* text, std::size_t size, void* self) {
    auto& s = *static_cast<Splitter*>(self);
    if (s.error_ || (size == 0 && s.merges_)) return;
    try {
      if (s.column_ == max_columns)
        fail({"line ", s.line_, " is over the limit of ", max_columns, " columns"});
      s.breaks_ += s.sink_.cell({static_cast<const char*>(text), size}, s.column_++, s.line_);
    } catch (...) {
      s.error_ = std::current_exception();
    }
  }

  static void end_row(int /*terminator*/, void* self) {
    auto& s = *static_cast<Splitter*>(self);
    try {
      if (!s.error_) s.sink_.end_row(std::exchange(s.column_, 0), s.line_);
    } catch (...) {
      s.error_ = std::current_exception();
    }
    s.line_ += 1 + std::exchange(s.breaks_, 0);
  }

  csv_parser parser_{};
  Sink& sink_;
  bool merges_;              ///< A run of spaces is one separator.
  std::int64_t line_;        ///< Where this row starts.
  std::int64_t breaks_ = 0;  ///< Line breaks inside this row's quotes.
  std::size_t column_ = 0;
  std::exception_ptr error_;
};

}  // namespace examples::csv::detail
