#pragma once

#include <arena/eigensolver/jobs.hpp>
#include <bandit_pca/core/random.hpp>

namespace arena::eigensolver {

namespace bp = bandit_pca;

/// One instance of a job: it reads probes, and knows the truth. `Scalar` is in double precision.
template <bp::AnyScalar Scalar>
class Rig {
 public:
  /// A share `glitches` of the readings are off by up to a thousand times the largest gain.
  Rig(const Job& job, double glitches, int seed)
      : job_(&job),
        glitches_(glitches),
        random_(seed, 1),
        faults_(seed, 4),
        level_(job.gains[std::max(job.rank, job.dimension() - 2)]) {
    std::vector<double> excess;
    for (Index j = 0; j < job.dimension(); ++j) {
      if (j < job.rank || job.gains[j] != level_) excess.push_back(job.gains[j] - level_);
    }
    excess_ = VectorXd::Map(excess.data(), std::ssize(excess));
    overlaps_.resize(excess_.size());
    if (job.noise == Noise::digits) {
      axes_ = digits().axes.cast<Scalar>();
      return;
    }
    axes_ = random_.normal_matrix<Scalar>(job.dimension(), excess_.size());
    for (Index j = 0; j < axes_.cols(); ++j) {
      for (int pass = 0; pass < 2; ++pass)
        axes_.col(j) -= axes_.leftCols(j) * (axes_.leftCols(j).adjoint() * axes_.col(j)).eval();
      axes_.col(j).normalize();
    }
  }

  template <bp::AnyScalar Played>
  double loss(const bp::Vector<Played>& probe) {
    w_ = probe.template cast<Scalar>();
    if (glitches_ == 0 || faults_.uniform() >= glitches_) return -gain();
    const double size =
        job_->gains.cwiseAbs().maxCoeff() * std::pow(1000, 2 * faults_.uniform() - 1);
    return faults_.phase<double>().sign() * size - gain();
  }

  /// k − ‖V*U‖², in a form that keeps its digits when it is small.
  [[nodiscard]] double error(const bp::Matrix<Scalar>& answer) const {
    const auto truth = axes_.leftCols(job_->rank);
    return (answer - truth * (truth.adjoint() * answer)).squaredNorm();
  }

 private:
  double gain() {
    if (job_->noise == Noise::digits) {
      return std::norm(w_.dot(digits().samples.col(random_.index(digits().samples.cols()))));
    }
    overlaps_.noalias() = axes_.adjoint() * w_;
    const double mean = level_ * w_.squaredNorm() + excess_.dot(overlaps_.cwiseAbs2());
    if (job_->noise == Noise::additive) return mean + job_->amount * random_.normal();
    return std::copysign(1.0, job_->gains.sum()) * read(std::abs(mean));
  }

  double read(double power) {
    const double amount = job_->amount;
    switch (job_->noise) {
      case Noise::flicker:
        return power * (1 + amount * random_.normal());
      case Noise::decibels:
        return std::pow(10, std::round(10 * std::log10(power) / amount) * amount / 10);
      case Noise::exponential:
        return -power * std::log1p(-random_.uniform());
      case Noise::gaussian:
        return power * std::norm(random_.normal<Scalar>());
      default:
        return events(power) / amount;
    }
  }

  /// Past a hundred, a count is drawn as normal.
  double events(double power) {
    const double mean = power * job_->amount;
    int count = 0;
    if (job_->noise == Noise::shots) {
      for (int shot = 0; shot < job_->amount; ++shot) count += random_.uniform() < power ? 1 : 0;
      return count;
    }
    if (mean > 100) return std::round(mean + std::sqrt(mean) * random_.normal());
    for (double left = mean; (left += std::log1p(-random_.uniform())) > 0;) ++count;
    return count;
  }

  const Job* job_;
  double glitches_;
  bp::Random random_;
  bp::Random faults_;
  /// The gain that most directions share, if they do. Only the others have an axis.
  double level_;
  bp::Matrix<Scalar> axes_;
  /// Of each axis's gain over the level.
  VectorXd excess_;
  bp::Vector<Scalar> w_;
  bp::Vector<Scalar> overlaps_;
};

}  // namespace arena::eigensolver
