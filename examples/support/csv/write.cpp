#include <csv.h>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>
#include "../csv.hpp"
#include "cells.hpp"

namespace examples::csv {
namespace {

std::string text_cell(const std::string& original) {
  std::string text = detail::needs_apostrophe(original) ? '\'' + original : original;
  if (text.find_first_of(",;|\"\t\r\n") == std::string::npos) return text;
  std::string quoted(2 * text.size() + 2, '\0');
  quoted.resize(csv_write(quoted.data(), quoted.size(), text.data(), text.size()));
  return quoted;
}

}  // namespace

void write(const std::filesystem::path& path, const std::vector<std::string>& names,
           const Eigen::MatrixXd& rows, const std::vector<std::string>& labels) {
  const auto refuse = [&](const char* cause) {
    detail::fail({"cannot write ", path.string(), ": ", cause});
  };
  if (names.empty() || std::ssize(names) != rows.cols() + (labels.empty() ? 0 : 1)) {
    refuse("there must be one name for each column");
  }
  if (!labels.empty() && std::ssize(labels) != rows.rows()) {
    refuse("there must be one label for each row");
  }
  if (!rows.allFinite()) refuse("a value is not finite");

  std::ofstream file(path, std::ios::binary);
  std::string line;
  const auto end_line = [&] {
    line.back() = '\n';
    file << line;
    line.clear();
  };
  for (const std::string& name : names) line += text_cell(name) + ',';
  end_line();
  for (Eigen::Index t = 0; t < rows.rows() && file; ++t) {
    if (!labels.empty()) line += text_cell(labels[t]) + ',';
    for (Eigen::Index j = 0; j < rows.cols(); ++j) {
      char digits[32];
      line.append(digits, std::to_chars(digits, std::end(digits), rows(t, j)).ptr) += ',';
    }
    end_line();
  }
  if (file) file.close();
  if (!file) refuse(std::strerror(errno));
}

void write_complex(const std::filesystem::path& path, const std::vector<std::string>& names,
                   const Eigen::MatrixXcd& rows, const std::vector<std::string>& labels) {
  std::vector<std::string> part_names;
  for (const std::string& name : names) {
    const bool is_label = !labels.empty() && part_names.empty();
    part_names.push_back(is_label ? name : name + "_re");
    if (!is_label) part_names.push_back(name + "_im");
  }
  Eigen::MatrixXd parts(rows.rows(), 2 * rows.cols());
  parts.reshaped(2 * rows.rows(), rows.cols()) << rows.real(), rows.imag();
  write(path, part_names, parts, labels);
}

void require_distinct(const std::filesystem::path& input, const std::filesystem::path& output) {
  std::error_code absent;
  if (std::filesystem::equivalent(input, output, absent)) {
    detail::fail({"writing ", output.string(), " would destroy the input; choose another output"});
  }
}

}  // namespace examples::csv
