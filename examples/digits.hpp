#pragma once

#include <libfccp/csv.h>
#include <Eigen/Core>
#include <array>
#include <cmath>
#include <string>
#include <tuple>
#include <vector>

/// Reading and drawing 8×8 images.
namespace digits {

inline constexpr int side = 8;
inline constexpr int pixels = side * side;

/// The images of data/digits8x8.csv, one in each column.
inline Eigen::MatrixXd read(const std::string& path) {
  io::CSVReader<pixels + 1> file(path);
  file.next_line();
  std::array<double, pixels + 1> row{};
  std::vector<double> values;
  while (std::apply([&](auto&... cells) { return file.read_row(cells...); }, row)) {
    values.insert(values.end(), row.begin(), row.begin() + pixels);
  }
  return Eigen::MatrixXd::Map(values.data(), pixels, std::ssize(values) / pixels);
}

/// Row `y` of a direction as shades, from blank at −`largest` to solid at `largest`.
inline std::string draw_row(const Eigen::VectorXd& direction, Eigen::Index y, double largest) {
  constexpr std::array shades{"   ", "░░░", "▒▒▒", "▓▓▓", "███"};
  std::string text;
  for (const double pixel : direction.segment(y * side, side)) {
    text += shades.at(std::lround(2 + 2 * pixel / largest));
  }
  return text;
}

}  // namespace digits
