#pragma once

#include <arena/eigensolver/jobs.hpp>
#include <bandit_pca/core/random.hpp>

namespace arena::eigensolver {

namespace bp = bandit_pca;

/// One instance of a job: it reads probes, and knows the truth.
template <bp::AnyScalar Scalar>
class Rig {
 public:
  /// A share `glitches` of the readings are off by up to a thousand times the top gain.
  Rig(const Job& job, double glitches, int seed)
      : job_(&job), glitches_(glitches), random_(seed, 1), faults_(seed, 4) {
    const double rest = job.gains[job.dimension() - 1];
    const Index spikes = std::max<Index>(job.rank, (job.gains.array() > rest).count());
    excess_ = job.gains.head(spikes).array() - rest;
    if (job.noise == Noise::digits) {
      axes_ = digits().axes.cast<Scalar>();
      return;
    }
    axes_ = random_.normal_matrix<Scalar>(job.dimension(), spikes);
    for (Index j = 0; j < spikes; ++j) {
      axes_.col(j) -= axes_.leftCols(j) * (axes_.leftCols(j).adjoint() * axes_.col(j)).eval();
      axes_.col(j).normalize();
    }
  }

  double loss(const bp::Vector<Scalar>& w) {
    if (faults_.uniform() >= glitches_) return -gain(w);
    const double size = job_->gains[0] * std::pow(1000, 2 * faults_.uniform() - 1);
    return faults_.phase<double>().sign() * size - gain(w);
  }

  /// k − ‖V*U‖², in a form that keeps its digits when it is small.
  [[nodiscard]] double error(const bp::Matrix<Scalar>& answer) const {
    const auto truth = axes_.leftCols(job_->rank);
    return (answer - truth * (truth.adjoint() * answer)).squaredNorm();
  }

 private:
  double gain(const bp::Vector<Scalar>& w) {
    if (job_->noise == Noise::digits) {
      return std::norm(w.dot(digits().samples.col(random_.index(digits().samples.cols()))));
    }
    double mean = job_->gains[job_->dimension() - 1];
    for (Index j = 0; j < excess_.size(); ++j) mean += excess_[j] * std::norm(axes_.col(j).dot(w));
    if (job_->noise == Noise::additive) return mean + job_->amount * random_.normal();
    if (job_->noise == Noise::gaussian) return mean * std::norm(random_.normal<Scalar>());
    return events(mean) / job_->amount;
  }

  double events(double mean) {
    int count = 0;
    if (job_->noise == Noise::shots) {
      for (int shot = 0; shot < job_->amount; ++shot) count += random_.uniform() < mean ? 1 : 0;
      return count;
    }
    for (double left = mean * job_->amount; (left += std::log1p(-random_.uniform())) > 0;) ++count;
    return count;
  }

  const Job* job_;
  double glitches_;
  bp::Random random_;
  bp::Random faults_;
  bp::Matrix<Scalar> axes_;
  /// Of each axis's gain over the lowest.
  VectorXd excess_;
};

}  // namespace arena::eigensolver
