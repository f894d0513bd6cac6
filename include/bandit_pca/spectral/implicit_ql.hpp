#pragma once

#include <bandit_pca/kernels/registers.hpp>
#include <bandit_pca/spectral/tridiagonal_solver.hpp>
#include <cmath>
#include <limits>
#include <vector>

namespace bandit_pca::detail {

/// The eigensystem of a real symmetric tridiagonal matrix of norm near 1, by the implicit QL
/// method. The rotations are recorded, and replayed afterwards on only the vectors that are wanted.
class ImplicitQl {
 public:
  void reserve(Index size) {
    // An eigenvalue takes about two sweeps, of on average half the length.
    sweeps_.resize(static_cast<std::size_t>(8 * size + 64));
    rotations_.resize(4 * size * size + 64 * size);
  }

  void solve(Index size, Vector<double>& diagonal, Vector<double>& coupling) {
    constexpr double negligible = std::numeric_limits<double>::epsilon() / 2;
    sweep_count_ = 0;
    rotation_count_ = 0;
    for (Index first = 0; first < size && has_room(size);) {
      Index last = first;
      while (last + 1 < size && std::abs(coupling(last)) > negligible) ++last;
      if (last == first) {
        ++first;
      } else {
        sweep(first, last, diagonal.data(), coupling.data());
      }
    }
  }

  template <int Count>
  [[gnu::flatten]] void write_rows(std::span<const Index> wanted, BatchOfRows<Count> rows) const {
    write_rows(RegisterSize<Count / 4 * sizeof(double)>(), wanted, rows.data());
  }

  /// The same for a batch of four registers.
  template <int Bytes>
  [[gnu::always_inline]] void write_rows(RegisterSize<Bytes> /*bytes*/,
                                         std::span<const Index> wanted, double* rows) const {
    using Value = typename Register<double, Bytes>::Value;
    constexpr Index width = Bytes / sizeof(double);
    for (Index j = 0; const Index i : wanted) rows[4 * width * i + j++] = 1;
    const Rotation* rotation = rotations_.data() + rotation_count_;
    for (std::size_t k = sweep_count_; k-- > 0;) {
      double* entries = rows + 4 * width * sweeps_[k].first;
      Value carried[4];
#pragma GCC unroll 4
      for (int n = 0; n < 4; ++n) std::memcpy(&carried[n], entries + n * width, Bytes);
      for (Index i = sweeps_[k].last - sweeps_[k].first; i > 0; --i, entries += 4 * width) {
        const double cosine = (--rotation)->real();
        const double sine = rotation->imag();
#pragma GCC unroll 4
        for (int n = 0; n < 4; ++n) {
          Value next;
          std::memcpy(&next, entries + (4 + n) * width, Bytes);
          const Value done = cosine * carried[n] + sine * next;
          std::memcpy(entries + n * width, &done, Bytes);
          carried[n] = cosine * next - sine * carried[n];
        }
      }
#pragma GCC unroll 4
      for (int n = 0; n < 4; ++n) {
        const Value last = carried[n];
        std::memcpy(entries + n * width, &last, Bytes);
      }
    }
  }

 private:
  /// cos θ + i·sin θ.
  using Rotation = std::complex<double>;

  struct Sweep {
    Index first = 0;
    Index last = 0;
  };

  [[nodiscard]] bool has_room(Index size) const {
    return sweep_count_ < sweeps_.size() && rotation_count_ + size <= rotations_.size();
  }

  /// Chases a bulge from `last` up to `first`, with Wilkinson's shift.
  void sweep(Index first, Index last, double* diagonal, double* coupling) {
    Rotation* rotation = rotations_.data() + rotation_count_;
    sweeps_[sweep_count_++] = {first, last};
    rotation_count_ += last - first;

    const double gap = (diagonal[first + 1] - diagonal[first]) / 2;
    const double pull = coupling[first] * coupling[first];
    const double shift =
        diagonal[first] - pull / (gap + std::copysign(std::sqrt(gap * gap + pull), gap));
    double pivot = diagonal[last] - shift;
    double cosine = 1;
    double sine = 1;
    double moved = 0;
    for (Index i = last - 1; i >= first; --i) {
      const double bulge = sine * coupling[i];
      const double link = cosine * coupling[i];
      const double lower = diagonal[i + 1] - moved;
      const double square = bulge * bulge + pivot * pivot;
      const double inverse_square = 1 / square;
      const double length = std::sqrt(square);
      // Written so that the division and the square root, which are slow, run side by side.
      const double turn = ((diagonal[i] - lower) * bulge + 2 * pivot * link) * inverse_square;
      cosine = length * (pivot * inverse_square);
      sine = length * (bulge * inverse_square);
      *rotation++ = {cosine, sine};
      moved = bulge * turn;
      pivot = pivot * turn - link;
      coupling[i + 1] = length;
      diagonal[i + 1] = lower + moved;
    }
    diagonal[first] -= moved;
    coupling[first] = pivot;
    coupling[last] = 0;
  }

  std::vector<Sweep> sweeps_;
  Vector<Rotation> rotations_;
  std::size_t sweep_count_ = 0;
  Index rotation_count_ = 0;
};

}  // namespace bandit_pca::detail
