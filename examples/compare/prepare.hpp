#pragma once

#include <Eigen/Core>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <support/csv.hpp>
#include <support/printable.hpp>
#include "settings.hpp"

/// Centring and scaling, which are the same for real and complex samples.
namespace compare {

/// Brings the largest entry near 1 without rounding, so that no sum or square leaves the range.
/// Returns the power of two that it divided by.
inline int rescale(Eigen::Ref<Eigen::MatrixXd> values) {
  int exponent = 0;
  std::frexp(values.cwiseAbs().maxCoeff(), &exponent);
  // In two steps, as 2^−exponent may itself be out of range.
  values *= std::ldexp(1.0, -exponent / 2);
  values *= std::ldexp(1.0, exponent / 2 - exponent);
  return exponent;
}

/// Zeroes the columns that vary by no more than rounding, which scaling would pass off as data.
inline void flatten_constants(examples::csv::Table& table) {
  // The last of the 15 digits that a spreadsheet writes is up to 45 of these steps.
  constexpr double rounding = 64 * std::numeric_limits<double>::epsilon();
  const Eigen::Index parts = table.is_complex ? 2 : 1;
  const Eigen::VectorXd high = table.samples.rowwise().maxCoeff();
  const Eigen::VectorXd low = table.samples.rowwise().minCoeff();
  const Eigen::VectorXd size = high.cwiseMax(-low), range = high - low;
  for (Eigen::Index i = 0; i < size.size(); i += parts) {
    const double spread = range.segment(i, parts).maxCoeff();
    if (spread > rounding * size.segment(i, parts).maxCoeff()) continue;
    table.samples.middleRows(i, parts).setZero();
    if (spread == 0) continue;
    table.notes.push_back("taken as constant, as it varies only by rounding: \"" +
                          examples::printable(table.names[i / parts]).substr(0, 40) + '"');
  }
}

/// Leaves samples whose largest norm is 1, as the theorems ask, and returns what it was.
inline double prepare(examples::csv::Table& table, const Settings& settings) {
  Eigen::MatrixXd& samples = table.samples;
  if (!settings.no_center) flatten_constants(table);
  int exponent = rescale(samples);
  if (!settings.no_center) {
    // Taking the first sample off first keeps a large offset out of the sum.
    Eigen::VectorXd offset = samples.col(0);
    samples.colwise() -= offset;
    offset.setZero();
    for (Eigen::Index t = 0; t < samples.cols(); ++t) offset += samples.col(t);
    offset /= static_cast<double>(samples.cols());
    samples.colwise() -= offset;
    exponent += rescale(samples);
  }
  const Eigen::Index parts = table.is_complex ? 2 : 1;
  for (Eigen::Index i = 0; settings.standardize && i < samples.rows(); i += parts) {
    auto column = samples.middleRows(i, parts);
    rescale(column);
    if (const double norm = column.norm(); norm > 0) column /= norm;
  }
  const double largest = samples.colwise().norm().maxCoeff();
  if (largest == 0) {
    throw std::invalid_argument(settings.no_center
                                    ? "every value is zero, so there is no direction to learn"
                                    : "the rows do not vary about their mean; pass --no-center to "
                                      "learn the mean's direction");
  }
  samples /= largest;
  return std::ldexp(largest, exponent);
}

}  // namespace compare
