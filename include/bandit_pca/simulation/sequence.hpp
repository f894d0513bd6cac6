#pragma once

#include <bandit_pca/core/arguments.hpp>
#include <cstdint>
#include <functional>
#include <utility>

namespace bandit_pca {

/// What a full-information environment shows in each round, counted from 0. It is called once a
/// round and in order, so it may keep state, such as a `Random`.
template <class Value>
using Sequence = std::function<Value(std::int64_t round)>;

/// The columns of `data` in turn, starting again after the last.
template <Expression Source, AnyScalar Scalar = typename Source::Scalar>
Sequence<Vector<Scalar>> columns_of(const Source& data) {
  if (data.cols() == 0) detail::fail("data must have at least 1 column, but has 0");
  return [columns = Matrix<Scalar>(data)](std::int64_t round) -> Vector<Scalar> {
    return columns.col(round % columns.cols());
  };
}

namespace detail {

template <class Value>
Sequence<Value> require_sequence(Sequence<Value> sequence) {
  if (!sequence) fail("sequence must be callable, but is empty");
  return sequence;
}

}  // namespace detail
}  // namespace bandit_pca
