#pragma once

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include "options.hpp"
#include "text.hpp"

namespace examples::csv::detail {

/// The lines that were asked for, a block at a time, ending in LF. It never seeks, so pipes work.
class Source {
 public:
  Source(const std::filesystem::path& path, const Options& options)
      : first_line_(options.first_line.value_or(1)),
        last_line_(options.last_line.value_or(no_end)) {
    if (last_line_ < first_line_) fail({"has no such lines: --last-line is before --first-line"});
    std::error_code no_size;
    if (std::filesystem::is_directory(path, no_size)) fail({"is a folder, not a CSV file"});
    if (const auto size = std::filesystem::file_size(path, no_size); !no_size) require_size(size);
    file_.open(path, std::ios::binary);
    if (!file_) fail({"cannot be opened: ", std::strerror(errno)});
  }

  /// The next bytes, valid until the next call. They are empty only at the end.
  std::string_view next() {
    while (!file_.eof() && line_ <= last_line_) {
      std::string_view bytes = read_block();
      bytes.remove_prefix(advance(bytes, first_line_));
      if (last_line_ < no_end) bytes = bytes.substr(0, advance(bytes, last_line_ + 1));
      if (!bytes.empty()) return bytes;
    }
    return {};
  }

 private:
  static constexpr std::int64_t no_end = INT64_MAX;

  static void require_size(std::uintmax_t bytes) {
    if (bytes > max_file_bytes) fail({"is over the limit of 1 GiB; take a part of its rows"});
  }

  std::string_view read_block() {
    block_.resize(1 << 15);
    block_.resize(file_.read(block_.data(), std::ssize(block_)).gcount());
    if (file_.bad()) fail({"cannot be read: ", std::strerror(errno)});
    const bool is_first = total_ == 0;
    require_size(total_ += block_.size());
    if (is_first && contains(block_, '\0'))
      fail({"has NUL bytes, so it is UTF-16 or binary, as a workbook is; save it as CSV in UTF-8"});
    if (is_first && block_.starts_with("\xef\xbb\xbf")) block_.erase(0, 3);
    if (block_.ends_with('\r') && file_.peek() == '\n') file_.ignore();
    if (contains(block_, '\r')) block_ = replaced(replaced(block_, "\r\n", "\n"), "\r", "\n");
    return block_;
  }

  /// Counts lines up to the start of line `target`, and returns how many bytes that took.
  std::size_t advance(std::string_view bytes, std::int64_t target) {
    std::size_t k = 0;
    while (k < bytes.size() && line_ < target) line_ += bytes[k++] == '\n';
    return k;
  }

  std::ifstream file_;
  std::string block_;
  std::uintmax_t total_ = 0;
  std::int64_t line_ = 1, first_line_, last_line_;
};

}  // namespace examples::csv::detail
