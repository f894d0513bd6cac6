#include <arena/faults/pca_trial.hpp>

arena::faults::Entrant arena::faults::pca_entrant() {
  return {"BanditPca", [](int seed, const std::vector<std::string>& names, bool trace) {
            return judge(pca_trial(seed), names, seed, trace);
          }};
}
