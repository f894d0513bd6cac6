#pragma once

#include <cstdio>
#include <stdexcept>
#include <string>
#include <utility>
#include "command_line.hpp"
#include "csv.hpp"

namespace examples {

/// An optional CSV file on the command line, with the flags that say how to read it.
class CsvArgument {
 public:
  CsvArgument(CommandLine& line, const std::string& name, const std::string& help,
              csv::Options options = {})
      : options_(std::move(options)) {
    line.input(name, path_, help);
    csv::add_flags(line.app(), options_);
  }
  CsvArgument(const CsvArgument&) = delete;
  CsvArgument& operator=(const CsvArgument&) = delete;

  [[nodiscard]] bool given() const { return !path_.empty(); }

  /// A row of the file in each column, here and below.
  [[nodiscard]] Eigen::MatrixXd real_samples() const {
    csv::Table table = read();
    if (table.is_complex) throw std::invalid_argument(path_ + " must hold real numbers");
    return std::move(table.samples);
  }

  [[nodiscard]] Eigen::MatrixXcd complex_samples() const {
    const csv::Table table = read();
    if (table.is_complex) return table.complex_samples();
    std::fprintf(stderr, "note: the numbers are taken as real; --complex-pairs would pair them\n");
    return table.samples;
  }

  /// Says on stderr what it set aside.
  [[nodiscard]] csv::Table read() const {
    csv::Table table = csv::read(path_, options_);
    for (const std::string& note : table.notes) std::fprintf(stderr, "note: %s\n", note.c_str());
    return table;
  }

 private:
  std::string path_;
  csv::Options options_;
};

}  // namespace examples
