#pragma once

#include <bandit_pca/spectral/pair_rotation.hpp>
#include <support/dense.hpp>
#include <vector>

namespace support {

template <bp::AnyScalar Scalar>
std::vector<bp::Phase> all_phases() {
  if (bp::ComplexScalar<Scalar>) return {{0}, {1}, {2}, {3}};
  return {{0}, {2}};
}

/// The matrix that `term` stands for.
inline Dense dense_term(const bp::PairTerm& term, const Dense& basis) {
  const Dense u = basis.col(term.pair.i);
  const Dense v = term.pair.phase.value<ComplexDouble>() * basis.col(term.pair.j);
  if (term.pair.i == term.pair.j) return term.entry * outer(u);
  return term.entry * (outer(u, v) + outer(v, u));
}

}  // namespace support
