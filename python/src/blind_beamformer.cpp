#include <bandit_pca/bandit/blind_beamformer.hpp>
#include "parts.hpp"
#include "rig_binder.hpp"

namespace bandit_pca::python {

void bind_blind_beamformer(nb::module_& module) {
  using L = BlindBeamformer<Complex>;
  const auto make =
      +[](Index dimension, const std::optional<Vector<Complex>>& pattern, const Settings& settings,
          bool in_use, Index rows, Index columns, std::uint64_t seed) {
        const L::Options options{
            .settings = settings, .in_use = in_use, .grid = {rows, columns}, .seed = seed};
        return pattern ? L(guess(*pattern), options) : L(dimension, options);
      };
  const auto predict_indices = +[](L& l) -> L::Indices { return l.predict_indices(); };
  rig_binder<L>(module, "BlindBeamformer_complex_double")
      .init(make)
      .def("predict_indices", predict_indices, Cost::linear)
      .def("best_indices", &L::best_indices)
      .def("error", &L::error)
      .def("gains", &L::gains)
      .def("settings", &L::settings, Cost::constant);
  module.def("phase_levels", &phase_levels);
  module.def("on_off", &on_off);
}

}  // namespace bandit_pca::python
