#include <bandit_pca/bandit/bandit_eigensolver.hpp>
#include "parts.hpp"
#include "rig_binder.hpp"

namespace bandit_pca::python {
namespace {

template <AnyScalar S>
void bind(nb::module_& module, const char* name) {
  using L = BanditEigensolver<S>;
  const auto make = +[](const Start<S>& start, Index rank, std::uint64_t seed) {
    return started<L>(start, rank, BanditEigensolverOptions{.seed = seed});
  };
  const auto eigenvalues = +[](L& l) {
    std::vector<std::pair<double, double>> losses;
    for (const LossEstimate& loss : l.eigenvalues()) losses.push_back(as_pair(loss));
    return losses;
  };
  rig_binder<L>(module, name)
      .init(make)
      .def("eigenvectors", &L::eigenvectors, Cost::linear)
      .def("eigenvalues", eigenvalues, Cost::linear)
      .def("error", &L::error, Cost::constant)
      .def("rank", &L::rank, Cost::constant);
}

}  // namespace

void bind_bandit_eigensolver(nb::module_& module) {
  bind<double>(module, "BanditEigensolver_double");
  bind<Complex>(module, "BanditEigensolver_complex_double");
}

}  // namespace bandit_pca::python
