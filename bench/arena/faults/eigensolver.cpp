#include <arena/faults/eigensolver_trial.hpp>

arena::faults::Entrant arena::faults::eigensolver_entrant() {
  return {"BanditEigensolver", [](int seed, const std::vector<std::string>& names, bool trace) {
            return judge(eigensolver_trial(seed), names, seed, trace);
          }};
}
