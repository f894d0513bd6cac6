// usage: resume BANDIT_STATE PCA_STATE
// Loads two states, takes each a round further, and saves them in place.

#include <bandit_pca/bandit/bandit_pca.hpp>
#include <bandit_pca/full_information/streaming_pca.hpp>
#include <fstream>

namespace bp = bandit_pca;

template <bp::Learner L>
void resume(const char* path, const typename L::Feedback& feedback) {
  std::ifstream in(path, std::ios::binary);
  L learner = L::load(in);
  in.close();
  learner.update(feedback);
  std::ofstream out(path, std::ios::binary);
  learner.save(out);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  resume<bp::BanditPca<std::complex<double>>>(argv[1], -0.5);
  resume<bp::StreamingPca<double>>(argv[2], Eigen::VectorXd::Ones(6));
}
