#include <bandit_pca/bandit/bandit_pca.hpp>
#include "parts.hpp"
#include "rig_binder.hpp"

namespace bandit_pca::python {
namespace {

template <AnyScalar S>
void bind(nb::module_& module, const char* name) {
  using L = BanditPca<S>;
  const auto make = +[](const Start<S>& start, std::optional<double> memory, std::uint64_t seed) {
    return started<L>(start, BanditPcaOptions{.memory = memory, .seed = seed});
  };
  rig_binder<L>(module, name)
      .init(make)
      .def("basis", &L::basis)
      .def("weights", &L::weights, Cost::linear)
      .def("probabilities", &L::probabilities, Cost::linear)
      .def("density", &L::density);
}

}  // namespace

void bind_bandit_pca(nb::module_& module) {
  bind<double>(module, "BanditPca_double");
  bind<Complex>(module, "BanditPca_complex_double");
}

}  // namespace bandit_pca::python
