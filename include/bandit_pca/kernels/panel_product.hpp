#pragma once

#include <algorithm>
#include <bandit_pca/kernels/registers.hpp>
#include <optional>

namespace bandit_pca::detail {

/// A factor of a product, laid out as it will be read: in strips of one cache line of each column.
/// A complex column x counts as the two real ones x and i·x, of twice the length.
template <RealScalar Real, AnyScalar Scalar>
class Panel {
 public:
  static constexpr Index parts = real_parts<Scalar>;
  static constexpr Index line = 64 / sizeof(Real);

  /// What a panel of this shape needs, in either precision.
  static Index bytes(Index rows, Index columns) {
    return (parts * rows + 16) * (parts * columns + 1) * Index{sizeof(double)} + 64;
  }

  Panel(Vector<unsigned char>& storage, Index rows, Index columns)
      : rows_(rows), terms_(parts * columns), stride_((terms_ + 1) * line) {
    if (storage.size() < bytes(rows, columns)) storage.resize(bytes(rows, columns));
    first_ = cache_aligned<Real>(storage);
    // Tiles overhang the last row by less than 16 reals.
    for (Index row = parts * rows / line * line; row < (parts * rows + 15) / 16 * 16; row += line) {
      std::fill_n(at(row), terms_ * line, Real{0});
    }
  }

  /// Becomes scale·x.
  void pack(const Eigen::Ref<const Matrix<Scalar>>& x, double scale) {
    const auto* const first = reinterpret_cast<const double*>(x.data());
    vectorised([=, *this, size = parts * rows_, step = x.outerStride()] {
      for (Index t = 0; t < terms_; t += parts) {
        const double* __restrict from = first + t * step;
        Real* __restrict to = first_ + t * line;
        // A last line may run on into what follows the column, as those rows count for nothing.
        const Index readable = (terms_ - parts - t) * step + size;
        const Index ahead = (std::min)(8 * parts, terms_ - parts - t) * step;
        Index row = 0;
        for (; row < size && row + line <= readable; row += line, to += stride_) {
          for (Index i = 0; i < line; i += 8) prefetch(from + ahead + (std::min)(row + i, size));
            // g++ would unroll this first, and then fail to vectorise it.
#pragma GCC unroll 1
          for (Index i = 0; i < line; ++i) to[i] = static_cast<Real>(scale * from[row + i]);
          if constexpr (parts == 2) times_i(to, line, to + line);
        }
        for (Index i = 0; row + i < size; ++i) to[i] = static_cast<Real>(scale * from[row + i]);
        if constexpr (parts == 2) times_i(to, size - row, to + line);
      }
    });
  }

  /// Becomes scale·x*.
  void pack_adjoint(const Eigen::Ref<const Matrix<Scalar>>& x, double scale) {
    vectorised([=, *this, first = x.data(), step = x.outerStride()] {
      for (Index j = 0; j < rows_; j += line / parts) {
        const Scalar* from[line / parts];
        for (Index n = 0; n < line / parts; ++n)
          from[n] = first + (std::min)(j + n, rows_ - 1) * step;
        Real* to = at(parts * j);
        for (Index t = 0; t < terms_ / parts; ++t, to += parts * line) {
          Real entries[line];
#pragma GCC unroll 16
          for (Index n = 0; n < line / parts; ++n) {
            entries[parts * n] = static_cast<Real>(scale * std::real(from[n][t]));
            if constexpr (parts == 2)
              entries[2 * n + 1] = static_cast<Real>(-scale * from[n][t].imag());
          }
          std::memcpy(to, entries, sizeof entries);
          if constexpr (parts == 2) times_i(entries, line, to + line);
        }
      }
    });
  }

  /// Where a product goes.
  struct Target {
    Scalar* first;
    Index stride;
    double scale;
    bool adds;
    /// If set, only the lower triangle from this row on is due. Some entries beside it change too.
    std::optional<Index> lower_from = std::nullopt;
  };

  /// Writes this·right*.
  void times_adjoint(const Panel& right, const Target& target) const {
    with_widest_registers([&](auto bytes) { by_tiles(bytes, right, target); });
  }

 private:
  /// Three registers by four columns, or by eight where there are 32 registers: the running sums
  /// then hide the latency of a multiply-add, and leave room for the operands.
  static constexpr Index tall = 3;
  template <int Bytes>
  static constexpr Index wide = Bytes == 64 ? 8 : 4;

  /// The first term of the real `row`. Each later one lies a line further on.
  [[nodiscard]] Real* at(Index row) const { return first_ + row / line * stride_ + row % line; }

  template <int Bytes>
  [[gnu::always_inline]] void by_tiles(RegisterSize<Bytes> /*bytes*/, const Panel& right,
                                       const Target& target) const {
    constexpr Index width = Bytes / sizeof(Real);
    const Index top = parts * target.lower_from.value_or(0) / width;
    // From the bottom, so that the short group of registers falls where a triangle is narrowest.
    for (Index end = (parts * rows_ + width - 1) / width; end > top; end -= tall) {
      for (Index j = 0; j < right.rows_; j += wide<Bytes>) {
        const Index diagonal = target.lower_from ? parts * j / width : 0;
        const Index count = end - (std::max)({top, diagonal, end - tall});
        if (count <= 0) break;
        const Index row = (end - count) * width;
        if (count == 3) tile<3, Bytes>(row, right, j, target);
        if (count == 2) tile<2, Bytes>(row, right, j, target);
        if (count == 1) tile<1, Bytes>(row, right, j, target);
      }
    }
  }

  template <int Registers, int Bytes>
  [[gnu::always_inline]] void tile(Index row, const Panel& right, Index j,
                                   const Target& target) const {
    using Value = typename Register<Real, Bytes>::Value;
    constexpr Index width = Bytes / sizeof(Real);
    constexpr Index columns = wide<Bytes>;
    const Index height = (std::min)(Registers * width, parts * rows_ - row);
    const Index count = (std::min)(columns, right.rows_ - j);
    const auto output = [&](Index n) {
      return reinterpret_cast<double*>(target.first + (j + n) * target.stride) + row;
    };
    for (Index n = 0; n < count; ++n) {
      for (Index i = 0; i < height; i += 8) prefetch(output(n) + i);
    }
    const Real* left[Registers];
#pragma GCC unroll 3
    for (int r = 0; r < Registers; ++r) left[r] = at(row + r * width);
    const Real* weights = right.at(parts * j);
    const Index next_strip = right.stride_;
    Value sums[Registers * columns] = {};
    for (Index t = 0; t < terms_ * line; t += line) {
#pragma GCC unroll 24
      for (int n = 0; n < Registers * columns; ++n) {
        const Index i = parts * (n / Registers);
        Value entries;
        std::memcpy(&entries, left[n % Registers] + t, Bytes);
        sums[n] += entries * weights[t + i / line * next_strip + i % line];
      }
    }
    Real result[Registers * columns * width];
#pragma GCC unroll 24
    for (int n = 0; n < Registers * columns; ++n) {
      const Value sum = sums[n];
      std::memcpy(result + n * width, &sum, Bytes);
    }
    const double scale = target.scale;
    for (Index n = 0; n < count; ++n) {
      double* to = output(n);
      if (!target.adds) std::fill_n(to, height, 0.0);
      for (Index i = 0; i < height; ++i) to[i] += scale * result[n * Registers * width + i];
    }
  }

  Index rows_;
  Index terms_;
  /// One line longer than a strip, or the strips would share a few sets of the cache.
  Index stride_;
  Real* first_;
};

/// The large matrix products, near the processor's limit whatever the compiler's flags.
///
/// Operands are in double precision. A `narrow` is a bound on the entries of X. It asks for the
/// products to be taken in `float`, which is twice as fast, though long sums stay in `double`.
template <AnyScalar Scalar>
requires std::same_as<Scalar, DoubleOf<Scalar>>
class PanelProduct {
 public:
  using Operand = Eigen::Ref<const Matrix<Scalar>>;
  /// 0 asks for double precision.
  using Narrow = double;

  /// Longer sums pass over the result less often, and shorter ones stay in the nearer caches.
  static constexpr Index depth = 256 / real_parts<Scalar>;

  PanelProduct() = default;
  /// A copy has the room, but not the scraps in it.
  PanelProduct(const PanelProduct& other)
      : left_(other.left_.size()), right_(other.right_.size()) {}
  PanelProduct(PanelProduct&&) noexcept = default;
  PanelProduct& operator=(const PanelProduct& other) { return *this = PanelProduct(other); }
  PanelProduct& operator=(PanelProduct&&) noexcept = default;
  ~PanelProduct() = default;

  /// After this, `add_outer` of so many rows allocates nothing.
  void reserve_outer(Index rows) { left_.resize(Panel<double, Scalar>::bytes(rows, depth)); }

  /// After this, `add_gram` and `multiply` of so many columns allocate nothing.
  void reserve_columns(Index columns) {
    left_.resize((std::max)(Panel<double, Scalar>::bytes(columns, depth),
                            Panel<double, Scalar>::bytes(band, columns)));
    right_.resize(Panel<double, Scalar>::bytes(columns, columns));
  }

  /// Adds XX* to the lower triangle of `sum`, and to some entries next to it.
  void add_outer(const Operand& x, Eigen::Ref<Matrix<Scalar>> sum, Narrow narrow = {}) {
    in_precision(narrow, [&]<RealScalar Real>(Real, double unit) {
      for (Index j = 0; j < x.cols(); j += depth) {
        const Index count = (std::min)(depth, x.cols() - j);
        Panel<Real, Scalar> panel(left_, x.rows(), count);
        panel.pack(x.middleCols(j, count), 1 / unit);
        panel.times_adjoint(panel, {sum.data(), sum.outerStride(), unit * unit, true, 0});
      }
    });
  }

  /// Adds X*X to the lower triangle of `sum` from the row `first` on, and to some entries next to
  /// that.
  void add_gram(const Operand& x, Eigen::Ref<Matrix<Scalar>> sum, Index first = 0,
                Narrow narrow = {}) {
    in_precision(narrow, [&]<RealScalar Real>(Real, double unit) {
      for (Index row = 0; row < x.rows(); row += depth) {
        const Index count = (std::min)(depth, x.rows() - row);
        Panel<Real, Scalar> panel(left_, x.cols(), count);
        panel.pack_adjoint(x.middleRows(row, count), 1 / unit);
        panel.times_adjoint(panel, {sum.data(), sum.outerStride(), unit * unit, true, first});
      }
    });
  }

  /// result ← X·mix. The result may lie over either.
  void multiply(const Operand& x, const Operand& mix, Eigen::Ref<Matrix<Scalar>> result,
                Narrow narrow = {}) {
    if (result.size() == 0) return;  // In Eigen 5 an empty block has no address.
    in_precision(narrow, [&]<RealScalar Real>(Real, double unit) {
      Panel<Real, Scalar> right(right_, mix.cols(), mix.rows());
      right.pack_adjoint(mix, 1);
      for (Index row = 0; row < x.rows(); row += band) {
        const Index count = (std::min)(band, x.rows() - row);
        Panel<Real, Scalar> left(left_, count, x.cols());
        left.pack(x.middleRows(row, count), 1 / unit);
        left.times_adjoint(right, {result.data() + row, result.outerStride(), unit, false});
      }
    });
  }

 private:
  /// The rows that `multiply` packs at a time: whole tiles, in runs that the processor reads ahead.
  static constexpr Index band = 192 / real_parts<Scalar>;

  template <std::invocable<float, double> Work>
  static void in_precision(Narrow narrow, const Work& work) {
    narrow > 1e-140 ? work(0.0F, narrow) : work(0.0, 1.0);
  }

  Vector<unsigned char> left_;
  Vector<unsigned char> right_;
};

/// x·mix, for callers that may allocate.
template <AnyScalar Scalar>
Matrix<Scalar> product(const Eigen::Ref<const Matrix<Scalar>>& x,
                       const Eigen::Ref<const Matrix<Scalar>>& mix) {
  Matrix<Scalar> result(x.rows(), mix.cols());
  PanelProduct<Scalar>().multiply(x, mix, result);
  return result;
}

}  // namespace bandit_pca::detail
