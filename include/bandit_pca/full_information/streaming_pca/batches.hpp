#pragma once

#include <bandit_pca/core/centring.hpp>
#include <bandit_pca/full_information/streaming_pca/stream_summary.hpp>
#include <deque>

/// Checks what users pass as samples, and reads it a few columns at a time.
///
/// A batch is read through one of Eigen's evaluators. Each block or iterator of the public
/// interface builds its own, and so would compute a product or a mean in the expression once more.
namespace bandit_pca::detail {

/// A sparse Eigen matrix or expression, whose entries convert to `Scalar`.
template <class T, class Scalar>
concept SparseOf = std::same_as<typename T::StorageKind, Eigen::Sparse> && requires {
  T::IsRowMajor;
} &&(ComplexScalar<Scalar> || !ComplexScalar<typename T::Scalar>);

template <class T, class Scalar>
concept BatchOf = ExpressionOf<T, Scalar> || SparseOf<T, Scalar>;

template <BatchOf<std::complex<double>> Source>
using DerivedOf = std::remove_cvref_t<decltype(std::declval<const Source&>().derived())>;

template <BatchOf<std::complex<double>> Source>
using EntriesOf = Eigen::internal::evaluator<DerivedOf<Source>>;

/// Dense, with an address for its entries, which are over the field of `Scalar`.
template <class T, class Scalar>
concept InMemory = (int{T::Flags} & int{EntriesOf<T>::Flags} & Eigen::DirectAccessBit) != 0 &&
                   std::same_as<DoubleOf<typename T::Scalar>, DoubleOf<Scalar>>;

/// An entry of any type, such as a pixel's, in double precision.
template <AnyScalar Wide, std::regular Given>
Wide widened(const Given& value) {
  if constexpr (ComplexScalar<Given>) {
    return {value.real(), value.imag()};
  } else {
    return static_cast<double>(value);
  }
}

template <BatchOf<std::complex<double>> Source>
void require_batch_shape(const Source& samples, Index dimension) {
  if (samples.rows() == dimension || (samples.rows() == 0 && samples.cols() == 0)) return;
  fail("samples must have ", dimension, " rows and one sample in each column, but is ",
       samples.rows(), "x", samples.cols(), samples.cols() == dimension ? "; transpose it" : "");
}

/// Below this the squares of the weights would vanish.
inline constexpr double least_total_weight = 1e-140;

/// `total` is the weight so far.
template <ExpressionOf<double> Source>
Vector<double> checked_weights(const Source& source, Index count, double total) {
  Vector<double> weights(count);
  if (count > 0 || source.size() > 0) copy_vector("weights", source, weights);
  double added = 0;
  for (Index t = 0; t < count; ++t) {
    added += weights(t);
    if (weights(t) >= 0 && weights(t) <= max_sample_weight) continue;
    fail("weights must be in [0, ", max_sample_weight, "], but entry ", t, " is ", weights(t));
  }
  if (added > 0 && total + added < least_total_weight) {
    fail("the weights so far must sum to at least ", least_total_weight, ", but sum to ",
         total + added, "; scale them up");
  }
  return weights;
}

/// Whether a sum of squares shows that its entries are finite and within the limit.
template <AnyScalar Scalar>
bool is_small_square(double square) {
  return is_finite(square) && square < max_sample_entry<Scalar> * max_sample_entry<Scalar>;
}

/// Copies one sample to `target` and checks it. Nearly all are cleared by their sum of squares,
/// and only the rest go through `workspace`.
template <AnyScalar Scalar, ExpressionOf<Scalar> Source, AnyScalar Wide>
void place_sample(const Source& sample, Wide* target, Vector<Wide>& workspace) {
  auto column = Vector<Wide>::Map(target, workspace.size());
  if constexpr (Source::IsVectorAtCompileTime && InMemory<Source, Scalar>) {
    if (sample.size() == column.size() && is_small_square<Scalar>(sample.matrix().squaredNorm())) {
      column = sample.matrix().template cast<Wide>();
      return;
    }
  }
  read_sample<Scalar>(sample, workspace);
  column = workspace;
}

template <AnyScalar Scalar>
void require_batch_entry(DoubleOf<Scalar> value, Index row, Index column) {
  const double size = (std::max)(std::abs(std::real(value)), std::abs(std::imag(value)));
  if (is_finite(value) && size <= max_sample_entry<Scalar>) return;
  fail("samples must be finite and at most ", max_sample_entry<Scalar>, " in size, but entry ", row,
       " of sample ", column, " is ", value);
}

/// Building one checks every entry.
template <AnyScalar Scalar, BatchOf<Scalar> Source>
class Batch;

template <AnyScalar Scalar, BatchOf<Scalar> Source>
requires Expression<Source>
class Batch<Scalar, Source> {
 public:
  using Wide = DoubleOf<Scalar>;

  explicit Batch(const Source& samples)
      : samples_(samples.derived()), entries_(samples_), count_(samples.cols()) {
    if constexpr (InMemory<Source, Scalar>) {
      if (is_small_square<Scalar>(sum_of_squares())) return;
    }
    for (Index t = 0; t < count_; ++t) {
      for (Index i = 0; i < samples.rows(); ++i) require_batch_entry<Scalar>(entry(i, t), i, t);
    }
  }

  void add_to(StreamSummary<Wide>& summary, const double* weights) const {
    for (Index first = 0; first < count_;) {
      auto vacancies = summary.vacancies();
      const Index count = (std::min)(vacancies.cols(), count_ - first);
      read(first, count, vacancies.rows(), vacancies.data());
      summary.add_dense(count, weights != nullptr ? weights + first : nullptr);
      first += count;
    }
  }

 private:
  /// Of a longer column the processor finds the rest itself.
  static constexpr Index ahead_rows = 512 / sizeof(typename Source::Scalar);

  [[nodiscard]] Wide entry(Index row, Index column) const {
    return widened<Wide, typename Source::Scalar>(entries_.coeff(row, column));
  }

  [[nodiscard]] double sum_of_squares() const {
    if (samples_.innerStride() != 1) return samples_.matrix().squaredNorm();
    const bool is_whole = samples_.outerStride() == samples_.innerSize();
    const Index length = is_whole ? samples_.size() : samples_.innerSize();
    double sum = 0;
    for (Index run = 0; run < samples_.size() / length; ++run) {
      sum += wide_squared_length(samples_.data() + run * samples_.outerStride(), length);
    }
    return sum;
  }

  void read(Index first, Index count, Index rows, Wide* columns) const {
    if constexpr (InMemory<Source, Scalar>) {
      if (const Index stride = samples_.colStride(); samples_.rowStride() == 1) {
        const Index runs = stride == rows ? 1 : count;
        for (Index t = 0; t < runs; ++t) {
          widen(samples_.data() + (first + t) * stride, rows * count / runs, columns + t * rows);
        }
        return read_ahead(first + count, count, 0, (std::min)(rows, ahead_rows));
      }
    }
    // A few rows at a time, so that whole lines of the cache are used in either order.
    constexpr Index band = 8;
    for (Index top = 0; top < rows; top += band) {
      const Index end = (std::min)(top + band, rows);
      for (Index t = 0; t < count; ++t) {
        for (Index i = top; i < end; ++i) columns[t * rows + i] = entry(i, first + t);
      }
      read_ahead(first + count, count, top, end);
    }
  }

  /// The processor's own reading ahead stops while a group is worked on, and follows few rows.
  void read_ahead(Index first, Index count, Index top, Index end) const {
    if constexpr (InMemory<Source, Scalar>) {
      constexpr Index line = 64 / sizeof(typename Source::Scalar);
      const Index down = samples_.rowStride();
      const Index across = samples_.colStride();
      for (Index t = first; t < (std::min)(first + count, count_); t += across == 1 ? line : 1) {
        for (Index i = top; i < end; i += down == 1 ? line : 1) {
          prefetch(samples_.data() + i * down + t * across);
        }
      }
    }
  }

  const DerivedOf<Source>& samples_;
  EntriesOf<Source> entries_;
  Index count_;
};

template <AnyScalar Scalar, BatchOf<Scalar> Source>
requires SparseOf<Source, Scalar>
class Batch<Scalar, Source> {
 public:
  using Wide = DoubleOf<Scalar>;

  explicit Batch(const Source& samples)
      : entries_(samples.derived()), rows_(samples.rows()), count_(samples.cols()) {
    for (Index outer = 0; outer < (by_rows ? rows_ : count_); ++outer) {
      Index least = 0;
      for (Cursor cursor(entries_, outer); cursor; ++cursor) {
        const Index inner = cursor.index();
        if (inner < least || inner >= (by_rows ? count_ : rows_)) {
          fail("samples must have its indices sorted, distinct and in range, but ",
               by_rows ? "row " : "column ", outer, " has ", inner, " out of place");
        }
        least = inner + 1;
        require_batch_entry<Scalar>(value(cursor), by_rows ? outer : inner,
                                    by_rows ? inner : outer);
      }
    }
  }

  void add_to(StreamSummary<Wide>& summary, const double* weights) const {
    std::deque<Cursor> rows;
    for (Index i = 0; by_rows && i < rows_; ++i) rows.emplace_back(entries_, i);
    // Visiting every row is then shared among as many samples as make it cheap.
    const Index span = by_rows ? (std::min)(count_, std::clamp<Index>(rows_ / 8, 64, 4'096)) : 1;
    std::vector<SparseSample<Wide>> samples(span);
    for (Index first = 0; first < count_; first += span) {
      if constexpr (by_rows) {
        for (Index i = 0; Cursor & cursor : rows) {
          for (; cursor && cursor.index() < first + span; ++cursor) {
            push(samples[cursor.index() - first], i, cursor);
          }
          ++i;
        }
      } else {
        for (Cursor cursor(entries_, first); cursor; ++cursor) {
          push(samples[0], cursor.index(), cursor);
        }
      }
      for (Index t = 0; t < span && first + t < count_; ++t) {
        summary.add_sparse(samples[t], weights != nullptr ? weights[first + t] : 1);
        samples[t].rows.clear();
        samples[t].values.clear();
      }
    }
  }

 private:
  using Entries = EntriesOf<Source>;
  using Cursor = typename Entries::InnerIterator;
  static constexpr bool by_rows = (int{Entries::Flags} & Eigen::RowMajorBit) != 0;

  static Wide value(const Cursor& cursor) { return widened<Wide>(cursor.value()); }

  static void push(SparseSample<Wide>& sample, Index row, const Cursor& cursor) {
    sample.rows.push_back(static_cast<std::int32_t>(row));
    sample.values.push_back(value(cursor));
  }

  Entries entries_;
  Index rows_;
  Index count_;
};

}  // namespace bandit_pca::detail
