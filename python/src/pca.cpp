// OnlinePca holds a StreamingPca, so apart they would compile the same code twice.
#include <Eigen/SparseCore>
#include <bandit_pca/full_information/online_pca.hpp>
#include <bandit_pca/full_information/streaming_pca.hpp>
#include "binder.hpp"
#include "parts.hpp"

namespace bandit_pca::python {
namespace {

using Weights = std::optional<Vector<double>>;

/// n×d, a sample in each row. Its rows or its columns are contiguous.
template <AnyScalar Entry>
using Rows = nb::ndarray<const Entry, nb::ndim<2>, nb::device::cpu>;

template <AnyScalar S, std::copy_constructible Columns>
void add_columns(StreamingPca<S>& pca, const Columns& samples, const Weights& weights) {
  weights ? pca.update_batch(samples, *weights) : pca.update_batch(samples);
}

template <AnyScalar S, AnyScalar Entry>
void add_dense(StreamingPca<S>& pca, const Rows<Entry>& rows, const Weights& weights) {
  const auto add = [&]<int Order>(Index stride) {
    using Plain = Eigen::Matrix<Entry, Eigen::Dynamic, Eigen::Dynamic, Order>;
    using Columns = Eigen::Map<const Plain, Eigen::Unaligned, Eigen::OuterStride<>>;
    add_columns(pca, Columns(rows.data(), rows.shape(1), rows.shape(0), stride), weights);
  };
  if (rows.stride(1) == 1 || rows.shape(1) == 1) {
    add.template operator()<Eigen::ColMajor>(rows.stride(0));
  } else {
    add.template operator()<Eigen::RowMajor>(rows.stride(1));
  }
}

/// The three arrays of a CSR matrix whose format SciPy has checked.
template <AnyScalar S>
void add_sparse(StreamingPca<S>& pca, const Vector<std::int64_t>& starts,
                const Vector<std::int64_t>& indices, const Vector<S>& values,
                const Weights& weights) {
  using Columns = Eigen::Map<const Eigen::SparseMatrix<S, Eigen::ColMajor, std::int64_t>>;
  add_columns(pca,
              Columns(pca.dimension(), starts.size() - 1, values.size(), starts.data(),
                      indices.data(), values.data()),
              weights);
}

template <Learner L>
L copy_of(Shared<L>& shared) {
  const Access access(shared.mutex, Gil::release);
  return shared.learner;
}

/// One lock at a time, so that `a.merge(b)` and `b.merge(a)` cannot wait for each other.
template <AnyScalar S>
void merge(Shared<StreamingPca<S>>& self, Shared<StreamingPca<S>>& other) {
  const StreamingPca<S> shard = copy_of(other);
  const Access access(self.mutex, Gil::release);
  self.learner.merge(shard);
}

/// Calls `change` on a copy, which replaces the learner unless it raises. Other threads wait.
template <Learner L>
void all_or_nothing(Shared<L>& self, const nb::object& change) {
  const Access access(self.mutex, Gil::keep);
  auto* copy = new Shared<L>(copy_of(self));
  const nb::object owner = nb::cast(copy, nb::rv_policy::take_ownership);
  change(owner);
  std::swap(self.learner, copy->learner);
}

template <AnyScalar S>
void bind_streaming(nb::module_& module, const char* name) {
  using L = StreamingPca<S>;
  using Single = std::conditional_t<ComplexScalar<S>, std::complex<float>, float>;
  const auto make = +[](Index dimension, Index rank, bool center, std::optional<Index> max_rank,
                        std::optional<double> memory) {
    return L(dimension, rank, {.center = center, .max_rank = max_rank, .memory = memory});
  };
  const auto components = +[](L& l, Index m) { return l.components(m); };
  const auto explained_variance = +[](L& l, Index m) { return l.explained_variance(m); };
  const auto options = +[](L& l) {
    return std::tuple(l.options().center, l.options().max_rank, l.options().memory);
  };
  Binder<L>(module, name, Cost::high)
      .init(make)
      .def("add_dense", &add_dense<S, S>)
      .def("add_dense_single", &add_dense<S, Single>)
      .def("add_sparse", &add_sparse<S>)
      .def("components", components)
      .def("explained_variance", explained_variance)
      .def("total_variance", &L::total_variance)
      .def("error_bound", &L::error_bound)
      .def("mean", &L::mean)
      .def("max_components", &L::max_components, Cost::constant)
      .def("sketch_rank", &L::sketch_rank, Cost::constant)
      .def("options", options, Cost::constant)
      .def("rank", &L::rank, Cost::constant)
      .unlocked()
      .def("merge", &merge<S>)
      .def("all_or_nothing", &all_or_nothing<L>);
}

template <AnyScalar S>
void bind_online(nb::module_& module, const char* name) {
  using L = OnlinePca<S>;
  const auto make = +[](Index dimension, Index rank, bool center, std::optional<Index> max_rank,
                        std::uint64_t seed) {
    return L(dimension, rank, {.center = center, .max_rank = max_rank, .seed = seed});
  };
  const auto expected_loss = +[](L& l, const Vector<S>& x) { return l.expected_loss(x); };
  Binder<L>(module, name, Cost::high)
      .init(make)
      .def("explained_variance", &L::explained_variance)
      .def("mean", &L::mean, Cost::linear)
      .def("expected_loss", expected_loss)
      .def("mean_projector", &L::mean_projector)
      .def("regret_bound", &L::regret_bound, Cost::linear)
      .def("sketch_rank", &L::sketch_rank, Cost::constant)
      .def("centers", &L::centers, Cost::constant)
      .def("rank", &L::rank, Cost::constant);
}

}  // namespace

void bind_pca(nb::module_& module) {
  bind_streaming<double>(module, "StreamingPca_double");
  bind_streaming<Complex>(module, "StreamingPca_complex_double");
  bind_online<double>(module, "OnlinePca_double");
  bind_online<Complex>(module, "OnlinePca_complex_double");
}

}  // namespace bandit_pca::python
