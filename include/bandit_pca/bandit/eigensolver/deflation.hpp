#pragma once

#include <algorithm>
#include <bandit_pca/bandit/eigensolver/row_method.hpp>
#include <cmath>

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
    // Among several high losses they settle slowly, and what one turn leaves the next can take.
    const double sweeps = rows.filter().sweeps(0);
    const double wanted = wanted_error * std::pow(10, (std::max)(0.0, sweeps / tenfold_sweeps - 2));
    return rows.bars().angles() < (std::min)(wanted, largest_error) || sweeps > most_sweeps;
  }

  /// Whether the column of rows that have `finished` can be left out. If not, the high losses are
  /// too many, and it never tries again.
  template <int Parts>
  bool accept(const RowMethod<Parts>& rows) {
    const double error = rows.bars().angles();
    failed_ = !(error < largest_error);
    if (failed_) return false;
    error_ += error * (std::min)(1.0, most_overlap / static_cast<double>(rows.dimension()));
    return true;
  }

  /// At most this much of a true leader lies in the columns that are left out.
  [[nodiscard]] double error() const { return error_; }

 private:
  /// In fewer dimensions the whole matrix is read about as soon.
  static constexpr Index least_dimension = 128;
  static constexpr Index most_columns = 8;
  /// Of the bulk's gains. One real outlier gives 2.8, and m equal ones that over √m.
  static constexpr double least_skew = 0.7;
  /// The error, times the loss, stays in the bulk.
  static constexpr double wanted_error = 1e-8;
  static constexpr double tenfold_sweeps = 3;
  static constexpr double largest_error = 1e-3;
  static constexpr double most_sweeps = 40;
  /// The error points anywhere, so a leader has at most this many times its even share of it.
  static constexpr double most_overlap = 20;

  friend class Archive;
  void fields(Archive& archive) {
    archive(failed_, error_);
    archive.require(error_ >= 0);
  }

  bool failed_ = false;
  double error_ = 0;
};

}  // namespace bandit_pca::detail
