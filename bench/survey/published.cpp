// The bandit baselines from the literature, and KernelCappedGd.

#include <bandit_pca/baselines/bandit_matrix_hedge.hpp>
#include <bandit_pca/baselines/eigenvector_sampling.hpp>
#include <bandit_pca/baselines/geometric_hedge.hpp>
#include <bandit_pca/full_information/kernel_capped_gd.hpp>
#include <support/floor.hpp>
#include <support/rounds.hpp>
#include "count.hpp"
#include "saved_state.hpp"

namespace survey {
namespace {

template <bp::AnyScalar Scalar>
void add_published_bandits() {
  using bench::Losses;
  using bench::Rounds;
  add<Scalar>("BanditMatrixHedge/round", {2, 7, 32, 100, 513, 2000}, [](Index d) {
    // Two draws and two updates each walk the depth of a tree.
    Count weights = exps(2) + scan(4 * Index(std::bit_width(static_cast<std::size_t>(d))));
    return Pair{Rounds(bp::BanditMatrixHedge<Scalar>(d), Losses::noise),
                [weights, round = bench::RoundFloor<Scalar, true>(d)]() mutable {
                  round();
                  weights();
                },
                bench::batch(d)};
  });
  add<Scalar>("EigenvectorSampling/round", {2, 32, 513, 8192}, [](Index d) {
    return Pair{Rounds(bp::EigenvectorSampling<Scalar>(d), Losses::noise),
                bench::RoundFloor<double, true>(2), bench::batch(d)};
  });
  add<Scalar>("GeometricHedge/round", {2, 3, 4, 5}, [](Index d) {
    const bp::GeometricHedge<Scalar> learner(d);
    const Index n = learner.net().cols();
    const Index p = d + bp::real_parts<Scalar> * d * (d - 1) / 2;
    return Pair{Rounds(learner, Losses::target),
                pass(n * p) + p * matvec<double>(n, (p + 1) / 2) + root_steps(3 * p) +
                    product<double>(p, p, (p + 5) / 6) + matvec<double>(n, p) + softmax(n)};
  });
}

/// The size is the budget n. Every round keeps one sample and drops one.
template <bp::AnyScalar Scalar>
void add_kernel() {
  using Wide = bp::DoubleOf<Scalar>;
  static constexpr Index d = 20;
  static constexpr Index k = 4;
  add<Scalar>("KernelCappedGd/round", {10, 33, 100, 300}, [](Index n) {
    auto round = [learner = bp::KernelCappedGd<Scalar>(d, k, bp::GaussianKernel(4), {.budget = n}),
                  samples = bp::Random().normal_matrix<Scalar>(d, 5000)]() mutable {
      use(learner.predict());
      learner.update(samples.col(learner.rounds() % samples.cols()));
      return learner.stored_rank();
    };
    Index r = 0;
    for (int t = 0; t < 1000; ++t) r = round() + 1;
    const Count values = matvec<Wide>(d, n) + exps(n);
    // k + 2 whole triangular solves and six partial ones, whose divisions wait for each other.
    const Count solves = 4 * matvec<Wide>(n, n) + root_steps(4 * n);
    const Count rotations = 2 * pass_over<Wide>(n * n) + root_steps(n / 2);
    const Count eigenvectors =
        16 * matvec<Wide>(n, r) + 3 * (rank_one_update<Wide>(n, r) + newton(r));
    return Pair{round, values + solves + rotations + eigenvectors, 20};
  });
  add_saved_state("KernelCappedGd", {10, 33, 100, 300}, [](Index n) {
    bp::KernelCappedGd<Scalar> learner(d, k, bp::GaussianKernel(4), {.budget = n});
    const auto samples = bp::Random().normal_matrix<Scalar>(d, 2 * n);
    for (Index t = 0; t < samples.cols(); ++t) learner.update(samples.col(t));
    return learner;
  });
}

const bool published_rows = each_scalar([]<bp::AnyScalar Scalar>() {
  add_published_bandits<Scalar>();
  add_kernel<Scalar>();
});

}  // namespace
}  // namespace survey
