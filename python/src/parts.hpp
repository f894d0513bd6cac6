#pragma once

#include <nanobind/nanobind.h>

/// Each adds its learners to the module, from a translation unit of its own. A class is named by
/// the words of the type in its saved states, by which Python finds it.
namespace bandit_pca::python {

void bind_bandit_pca(nanobind::module_& module);
void bind_bandit_eigensolver(nanobind::module_& module);
void bind_blind_beamformer(nanobind::module_& module);
void bind_log_det_omd(nanobind::module_& module);
void bind_pca(nanobind::module_& module);
void bind_full_information(nanobind::module_& module);

}  // namespace bandit_pca::python
