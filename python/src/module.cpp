#include <bandit_pca/readings/ask_and_tell.hpp>
#include "parts.hpp"

NB_MODULE(_core, module) {
  using namespace bandit_pca::python;
  module.doc() = "The compiled learners. Private: use the classes of bandit_pca.";
  // Learners that are alive at exit, as in a daemon thread or a notebook, are no fault.
  nanobind::set_leak_warnings(false);
  module.attr("max_in_flight") = bandit_pca::max_in_flight;
  bind_bandit_pca(module);
  bind_bandit_eigensolver(module);
  bind_blind_beamformer(module);
  bind_log_det_omd(module);
  bind_pca(module);
  bind_full_information(module);
}
