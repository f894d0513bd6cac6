#pragma once

#include <algorithm>
#include <bandit_pca/bandit/eigensolver/row_method.hpp>

namespace bandit_pca::detail {

/// Decides when to take out a loss that lies far above the rest, where the whole matrix is out of
/// reach. The rows then seek it, by minus the loss, and afterwards leave its column alone.
class Deflation {
 public:
  /// Whether the rows, of a matrix of this `dimension`, should turn to such a loss.
  template <int Parts>
  [[nodiscard]] bool due(const RowMethod<Parts>& rows, Index dimension) const {
    const Index least = (std::max)(dimension - most_columns, rows.filter().rank() + 1);
    return !failed_ && dimension >= least_dimension && rows.dimension() > least &&
           rows.bars().bulk() == Bulk::wide && rows.filter().gains().skewness() < -least_skew;
  }

  /// Whether rows that seek it have gone far enough.
  template <int Parts>
  static bool finished(const RowMethod<Parts>& rows) {
    return rows.bars().angles() < wanted_error || rows.filter().sweeps(0) > most_sweeps;
  }

  /// Takes in the error with which they finished, and tells whether the column can be left out. If
  /// not, the high losses are too many, and it never tries again.
  bool accept(double error) {
    failed_ = !(error < largest_error);
    if (!failed_) error_ += error;
    return !failed_;
  }

  /// At most this much of the true leaders lies in the columns that are left out.
  [[nodiscard]] double error() const { return error_; }

 private:
  /// In fewer dimensions the whole matrix is read about as soon.
  static constexpr Index least_dimension = 128;
  static constexpr Index most_columns = 8;
  /// Of the bulk's gains. One real outlier gives 2.8, and m equal ones that over √m.
  static constexpr double least_skew = 0.7;
  /// The error, times the loss, stays in the bulk.
  static constexpr double wanted_error = 1e-8;
  static constexpr double largest_error = 1e-4;
  static constexpr double most_sweeps = 12;

  friend class Archive;
  void fields(Archive& archive) {
    archive(failed_, error_);
    archive.require(error_ >= 0);
  }

  bool failed_ = false;
  double error_ = 0;
};

}  // namespace bandit_pca::detail
