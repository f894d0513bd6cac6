#pragma once

#include <support/survey.hpp>

/// Floors written as counts of plain operations, which Eigen or a bare loop then carries out:
///
///     const Count floor = 2 * pass(d) + exps(d) + matvec<float>(d, k);
///
/// They are in double precision unless given a type.
namespace survey {

struct Count {
  void operator()() {
    for (auto& step : steps) step();
  }

  std::vector<std::function<void()>> steps;
};

Count operator+(Count first, const Count& second);
/// Repeats the operations on the same memory.
Count operator*(Index times, const Count& count);

/// The fixed cost of a normalisation: a square root, a division and a logarithm, each of the last.
Count fixed_cost();
/// y ← y/2 + x.
Count pass(Index size);
Count exps(Index size);
Count logs(Index size);
/// y ← x/(x + y).
Count divisions(Index size);
/// Scalar steps of a root finder, each a square root and a division.
Count root_steps(Index size);
/// A branch-free loop that keeps a running sum and lists the entries that pass a test.
Count scan(Index size);
Count uniforms(Index size);
Count normals(Index size);
/// `std::sort` of random keys.
Count sorting(Index size);
/// Compares a matrix with its transpose.
Count transposed_pass(Index rows);
/// Allocates so many bytes, fills them and frees them.
Count allocation(Index bytes);

/// A*·x.
template <bp::AnyScalar Scalar>
Count matvec(Index rows, Index columns);

template <bp::RealScalar Real>
Count real_product(Index rows, Index terms, Index columns);

/// A complex product counts as a real one with twice the rows and twice the terms.
template <bp::AnyScalar Scalar>
Count product(Index rows, Index terms, Index columns) {
  constexpr int parts = bp::real_parts<Scalar>;
  return real_product<bp::RealOf<Scalar>>(parts * rows, parts * terms, columns);
}

/// `SelfAdjointEigenSolver`, without vectors.
template <bp::AnyScalar Wide>
Count eigenvalues(Index size);

/// A pass over so many bytes of scalars.
template <bp::AnyScalar Scalar>
Count pass_over(Index size) {
  return pass((size * Index{sizeof(Scalar)} + 7) / 8);
}

/// A new vector or matrix of this many entries.
template <class Entry>
Count result(Index size) {
  return allocation(size * Index{sizeof(Entry)});
}

/// Each vector goes through the tridiagonal solver's rotations and then through the reflections.
template <bp::AnyScalar Wide>
Count eigenpairs(Index size, Index vectors) {
  return eigenvalues<Wide>(size) + product<double>(size, 3 * size, vectors) +
         product<Wide>(size, size, vectors);
}

/// Quickselect looks at an entry three times on average.
inline Count selection(Index size) { return 3 * scan(size); }

/// The largest entry, the exponentials, their sum, and the scaling of weights and of logarithms.
inline Count softmax(Index size) { return fixed_cost() + exps(size) + 4 * pass(size); }

/// Newton's method takes about three steps to cap or to clip.
inline Count newton(Index size) { return fixed_cost() + 6 * pass(size); }

/// Three evaluations and steps for each root, one division an entry for the couplings and one for
/// the vectors, and the product with those.
template <bp::AnyScalar Scalar>
Count rank_one_update(Index rows, Index size) {
  return fixed_cost() + sorting(size) + 5 * size * divisions(size) + root_steps(3 * size) +
         real_product<bp::RealOf<Scalar>>(bp::real_parts<Scalar> * rows, size, size);
}

/// Keeps the compiler from dropping a call whose result is not used.
template <class Result>
void use(const Result& value) {
  benchmark::DoNotOptimize(&value);
}

}  // namespace survey
