#include <bandit_pca/full_information/capped_hedge.hpp>
#include <bandit_pca/full_information/capped_meg.hpp>
#include <bandit_pca/full_information/matrix_hedge.hpp>
#include <bandit_pca/full_information/simplex_eg.hpp>
#include "binder.hpp"
#include "parts.hpp"

namespace bandit_pca::python {
namespace {

using Rate = std::optional<double>;

template <Learner L>
double expected_loss(L& learner, const typename L::Feedback& feedback) {
  return learner.expected_loss(feedback);
}

template <Learner L>
void update_rank_one(L& learner, const Vector<typename L::Scalar>& x, double weight) {
  learner.update(rank_one(x, weight));
}

template <AnyScalar S>
void bind_capped_meg(nb::module_& module, const char* name) {
  using L = CappedMeg<S>;
  const auto make =
      +[](Index dimension, Index rank, Rate eta, double share, bool center, std::uint64_t seed) {
        return L(dimension, rank, {.eta = eta, .share = share, .center = center, .seed = seed});
      };
  Binder<L>(module, name, Cost::high)
      .init(make)
      .def("expected_loss", &expected_loss<L>)
      .def("mean_projector", &L::mean_projector)
      .def("regret_bound", &L::regret_bound, Cost::constant)
      .def("stored_rank", &L::stored_rank, Cost::constant)
      .def("mean", &L::mean, Cost::linear)
      .def("centers", &L::centers, Cost::constant);
}

template <AnyScalar S>
void bind_matrix_hedge(nb::module_& module, const char* name) {
  using L = MatrixHedge<S>;
  const auto make = +[](Index dimension, Rate eta, double share, std::uint64_t seed) {
    return L(dimension, {.eta = eta, .share = share, .seed = seed});
  };
  const auto expected_loss_rank_one =
      +[](L& l, const Vector<S>& x, double weight) { return l.expected_loss(rank_one(x, weight)); };
  Binder<L>(module, name, Cost::high)
      .init(make)
      .def("update_rank_one", &update_rank_one<L>)
      .def("expected_loss", &expected_loss<L>)
      .def("expected_loss_rank_one", expected_loss_rank_one)
      .def("density", &L::density)
      .def("regret_bound", &L::regret_bound, Cost::constant);
}

void bind_capped_hedge(nb::module_& module) {
  using L = CappedHedge<double>;
  const auto make =
      +[](Index dimension, Index set_size, Rate eta, double share, std::uint64_t seed) {
        return L(dimension, set_size, {.eta = eta, .share = share, .seed = seed});
      };
  Binder<L>(module, "CappedHedge_double", Cost::linear)
      .init(make)
      .def("expected_loss", &expected_loss<L>, Cost::linear)
      .def("weights", &L::weights, Cost::linear)
      .def("regret_bound", &L::regret_bound, Cost::constant);
}

void bind_simplex_eg(nb::module_& module) {
  using L = SimplexEg<double>;
  const auto make = +[](Index dimension, Rate eta, double risk_aversion) {
    return L(dimension, {.eta = eta, .risk_aversion = risk_aversion});
  };
  const auto update_with_gains =
      +[](L& l, const Matrix<double>& covariance, const Vector<double>& gains) {
        l.update(with_gains(covariance, gains));
      };
  const auto update_rank_one_with_gains =
      +[](L& l, const Vector<double>& x, double weight, const Vector<double>& gains) {
        l.update(with_gains(rank_one(x, weight), gains));
      };
  Binder<L>(module, "SimplexEg_double", Cost::linear)
      .init(make)
      .def("update_rank_one", &update_rank_one<L>, Cost::linear)
      .def("update_with_gains", update_with_gains, Cost::linear)
      .def("update_rank_one_with_gains", update_rank_one_with_gains, Cost::linear)
      .def("weights", &L::weights, Cost::linear)
      .def("regret_bound", &L::regret_bound, Cost::constant);
}

}  // namespace

void bind_full_information(nb::module_& module) {
  bind_capped_meg<double>(module, "CappedMeg_double");
  bind_capped_meg<Complex>(module, "CappedMeg_complex_double");
  bind_matrix_hedge<double>(module, "MatrixHedge_double");
  bind_matrix_hedge<Complex>(module, "MatrixHedge_complex_double");
  bind_capped_hedge(module);
  bind_simplex_eg(module);
}

}  // namespace bandit_pca::python
