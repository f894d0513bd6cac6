#include <bandit_pca/sampling/sparse_sampler.hpp>
#include <bandit_pca/simulation/fixed_matrix.hpp>
#include <bandit_pca/simulation/regret.hpp>
#include <support/catch.hpp>

namespace {

/// `LogDetOmd` with the mean loss subtracted, from the public parts alone.
class CentredOmd {
 public:
  using Scalar = double;
  using Action = Eigen::VectorXd;
  using Feedback = double;

  CentredOmd(bp::Index d, double eta) : eta_(eta), system_(d), lambda_(system_.values(), eta * d) {}

  const Action& predict() {
    if (!std::exchange(pending_, true)) {
      probe_.draw(lambda_, random_);
      probe_.direction(system_, w_);
    }
    return w_;
  }

  void update(double loss) {
    probe_.learn(eta_ * (loss - mean_), system_, lambda_);
    mean_ += (loss - mean_) / ++rounds_;
    pending_ = false;
  }

  [[nodiscard]] Action best() const {
    bp::Index heaviest = 0;
    lambda_.weights().maxCoeff(&heaviest);
    return system_.vector(heaviest);
  }

  [[nodiscard]] bp::Index dimension() const { return system_.dimension(); }
  [[nodiscard]] std::int64_t rounds() const { return rounds_; }

 private:
  double eta_;
  double mean_ = 0;
  bp::Eigensystem<double> system_;
  bp::LogDetDistribution lambda_;
  bp::SparseProbe<double> probe_;
  bp::Random random_;
  Action w_;
  bool pending_ = false;
  std::int64_t rounds_ = 0;
};

}  // namespace

TEST_CASE("a learner joined from the public parts learns under an offset") {
  CentredOmd learner(3, 0.01);
  bp::FixedMatrix<> environment(Eigen::Vector3d(101, 100, 101).asDiagonal().toDenseMatrix());
  CHECK(bp::regret(learner, environment, 10'000) < 2'500);
  CHECK(std::abs(learner.best()[1]) > 0.95);
}
