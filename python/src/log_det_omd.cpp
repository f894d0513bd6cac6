#include <bandit_pca/bandit/log_det_omd.hpp>
#include <bandit_pca/sampling/dense_sampler.hpp>
#include "binder.hpp"
#include "parts.hpp"

namespace bandit_pca::python {
namespace {

template <AnyScalar S, Sampler<S> SamplerType>
void bind(nb::module_& module, const char* name, Cost round) {
  using L = LogDetOmd<S, SamplerType>;
  const auto make =
      +[](Index dimension, double eta, std::optional<double> gamma, std::uint64_t seed) {
        return L(dimension, {.eta = eta, .gamma = gamma, .seed = seed});
      };
  const auto discard = +[](L& l) { l.discard(); };
  Binder<L>(module, name, round)
      .init(make)
      .def("discard", discard, Cost::constant)
      .def("basis", &L::basis)
      .def("weights", &L::weights, Cost::linear)
      .def("probabilities", &L::probabilities, Cost::linear)
      .def("density", &L::density);
}

auto eta_and_gamma(const LogDetOmdOptions& options) {
  return std::pair(options.eta, options.gamma);
}

}  // namespace

void bind_log_det_omd(nb::module_& module) {
  bind<double, SparseSampler>(module, "LogDetOmd_sparse_double", Cost::linear);
  bind<Complex, SparseSampler>(module, "LogDetOmd_sparse_complex_double", Cost::linear);
  bind<double, DenseSampler>(module, "LogDetOmd_dense_double", Cost::high);
  bind<Complex, DenseSampler>(module, "LogDetOmd_dense_complex_double", Cost::high);
  module.def("sparse_tuning", [](Index dimension, std::int64_t horizon, double frobenius) {
    return eta_and_gamma(sparse_tuning(dimension, horizon, frobenius));
  });
  module.def("dense_tuning", [](Index dimension, std::int64_t horizon) {
    return eta_and_gamma(dense_tuning(dimension, horizon));
  });
  module.def("small_loss_tuning", [](Index dimension, std::int64_t horizon, double best_loss) {
    return eta_and_gamma(small_loss_tuning(dimension, horizon, best_loss));
  });
}

}  // namespace bandit_pca::python
