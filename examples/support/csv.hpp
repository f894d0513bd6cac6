#pragma once

#include <Eigen/Core>
#include <complex>
#include <filesystem>
#include <string>
#include <vector>
#include "csv/options.hpp"

/// The examples' CSV reader and writer; docs/compare.md has the rules. In CMake, include
/// csv/csv.cmake and link `example_csv`. `add_flags` puts the `Options` on a command line.
/// Every failure is a `std::runtime_error` of one line.
namespace examples::csv {

struct Table {
  /// One for each dimension: `x` for the pair `x_re`, `x_im`, and `column3` if there is no header.
  /// No two are the same.
  std::vector<std::string> names;
  /// A row of the file in each column. If `is_complex`, real and imaginary parts alternate.
  Eigen::MatrixXd samples;
  bool is_complex = false;
  /// Every line and column that was set aside, in sentences. Show them to the user.
  std::vector<std::string> notes;
  /// With `keep_texts`, for each column of the file, the cells that were set aside, such as dates.
  std::vector<std::vector<std::string>> texts;

  /// The same numbers, if `is_complex`.
  Eigen::Map<const Eigen::MatrixXcd> complex_samples() const {
    return {reinterpret_cast<const std::complex<double>*>(samples.data()), samples.rows() / 2,
            samples.cols()};
  }
};

/// Reads the numbers of a file or a pipe. What is ambiguous is refused, with the line, the value
/// and the option that settles it.
Table read(const std::filesystem::path& path, const Options& options = {});

/// Writes `names`, then a line for each row of `rows`, in digits that read back exactly. `labels`,
/// if any, are a first column of text, and the first of `names` is theirs.
void write(const std::filesystem::path& path, const std::vector<std::string>& names,
           const Eigen::MatrixXd& rows, const std::vector<std::string>& labels = {});

/// The same, with each column `x` as `x_re` and `x_im`.
void write_complex(const std::filesystem::path& path, const std::vector<std::string>& names,
                   const Eigen::MatrixXcd& rows, const std::vector<std::string>& labels = {});

/// Refuses an `output` that is the file `input`, under whatever name.
void require_distinct(const std::filesystem::path& input, const std::filesystem::path& output);

}  // namespace examples::csv
