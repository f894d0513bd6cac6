#pragma once

#include <algorithm>
#include <bandit_pca/core/arguments.hpp>
#include <bandit_pca/weights/largest.hpp>

/// Lists of values whose first entry stands for `repeats` equal ones, or for none. The spectrum of
/// a multiple of I plus a matrix of low rank is such a list, and so, with one repeat, is any other.
namespace bandit_pca::detail {

using Values = Eigen::Ref<Vector<double>>;
using ConstValues = Eigen::Ref<const Vector<double>>;

template <Expression Source>
double repeated_sum(const Source& values, Index repeats) {
  return static_cast<double>(repeats) * values(0) + values.tail(values.size() - 1).sum();
}

/// 1 where a value is positive and 0 elsewhere, for values that are 0 or between 10⁻²⁰⁰ and 10¹⁰⁰
/// in size. Eigen 3.4 does not vectorise comparisons.
template <Expression Source>
auto where_positive(const Source& values) {
  return (1e200 * values).cwiseMax(0.0).cwiseMin(1.0);
}

/// The k-th largest value, from k = 1. Overwrites `scratch`, which has the size of `values`.
inline double kth_largest(const ConstValues& values, Index repeats, Index k, Values scratch) {
  scratch = values;
  double* const others = scratch.data() + 1;
  double* const end = scratch.data() + scratch.size();
  const Index above = std::count_if(others, end, [&](double value) { return value > values[0]; });
  if (k > above && k <= above + repeats) return values[0];
  return select_in_place(others, others + (k <= above ? k : k - repeats) - 1, end);
}

/// A user's finite row or column, in double precision.
template <ExpressionOf<double> Source>
Vector<double> checked_values(const char* name, const Source& source) {
  if (source.size() < 1 || source.size() > max_dimension) {
    fail(name, " must have 1 to ", max_dimension, " entries, but has ", source.size());
  }
  Vector<double> values(source.size());
  copy_vector(name, source, values);
  return values;
}

}  // namespace bandit_pca::detail
