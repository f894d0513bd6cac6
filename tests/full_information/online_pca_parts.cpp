#include <bandit_pca/full_information/online_pca/two_experts.hpp>
#include <bandit_pca/spectral/gram_schmidt.hpp>
#include <bandit_pca/spectral/leading_solver.hpp>
#include <bandit_pca/spectral/tall_mixer.hpp>
#include <support/catch.hpp>
#include <support/dense.hpp>

// The kernels of spectral/ that OnlinePca is built on are tested here, where it compiles them
// anyway.

TEMPLATE_TEST_CASE("LeadingSolver matches a dense solver", "", double, ComplexDouble) {
  bp::detail::LeadingSolver<TestType> solver;
  solver.reserve(45);
  for (int seed = 0; seed < 60; ++seed) {
    bp::Random random(seed);
    const Index size = 1 + random.index(45);
    // Spectra that are plain, zero, of low rank, graded, repeated and clustered.
    Eigen::VectorXd values(size);
    for (Index i = 0; i < size; ++i) {
      const double u = random.uniform();
      values(i) = std::array{
          u, 0.0, i < 2 ? u : 0, std::pow(1e-30, u), std::floor(3 * u), 1 + 1e-14 * u}[seed % 6];
    }
    const support::Dense matrix = support::compose(
        support::dense(support::random_orthonormal<TestType>(size, size, random)), values);
    const double scale = std::pow(1e100, seed % 5 - 2);
    solver.start(size) = support::narrow<TestType>(scale * matrix);
    solver.solve();
    bp::Matrix<TestType> vectors(size, 1 + random.index(size));
    solver.leading_vectors(vectors);

    CAPTURE(seed);
    std::sort(values.begin(), values.end(), std::greater<>());
    REQUIRE((solver.values() / scale - values).norm() < 1e-13);
    support::Dense found = support::dense(vectors);
    REQUIRE(support::orthonormality_error(found) < 1e-13);
    const support::Dense image = support::product(matrix, found);
    for (Index j = 0; j < found.cols(); ++j) found.col(j) *= values(j);
    REQUIRE(support::distance(image, found) < 1e-13);
  }
}

TEMPLATE_TEST_CASE("The tall products match plain ones", "", double, ComplexDouble) {
  for (int seed = 0; seed < 30; ++seed) {
    bp::Random random(seed);
    const Index d = 1 + random.index(seed % 2 == 0 ? 40 : 1'200);
    const Index used = 1 + random.index(9);
    const bp::Matrix<TestType> extra = random.normal_matrix<TestType>(d, 1 + random.index(9));
    bp::Matrix<TestType> target = random.normal_matrix<TestType>(d, 9);
    support::Dense both(d, used + extra.cols());
    both << support::dense(target).leftCols(used), support::dense(extra);
    CAPTURE(seed);

    bp::Matrix<TestType> inner(extra.cols(), 9);
    bp::detail::tall::inner_products<TestType>(extra, target, inner);
    REQUIRE(support::distance(
                support::dense(inner),
                support::product(support::dense(extra).adjoint(), support::dense(target))) < 1e-11);

    const auto weights = random.normal_matrix<TestType>(both.cols(), 1 + random.index(9));
    support::Dense expected = support::dense(target);
    expected.leftCols(weights.cols()) = support::product(both, support::dense(weights));
    bp::detail::tall::Mixer<TestType> mixer;
    mixer.reserve(both.cols());
    mixer.mix(target, used, extra, weights);
    REQUIRE(support::distance(support::dense(target), expected) < 1e-12);
  }
}

TEST_CASE("gram_schmidt keeps the span and replaces what adds nothing") {
  bp::Random random(1);
  bp::Matrix<ComplexDouble> basis = random.normal_matrix<ComplexDouble>(5, 5);
  basis.col(1) = basis.col(0) + 1e-6 * basis.col(1);
  basis.col(2) = basis.col(0);
  basis.col(3).setZero();
  const support::Dense span = support::orthonormalised(basis.leftCols(2));
  bp::detail::gram_schmidt(basis, 0, 5);
  REQUIRE(support::orthonormality_error(basis) < 1e-14);
  REQUIRE(support::distance(support::outer(basis.leftCols(2)), support::outer(span)) < 1e-8);
}

TEST_CASE("TwoExperts keeps its bound when the expert it favours always loses") {
  bp::detail::TwoExperts experts;
  bp::Random random(1);
  double gain = 0;
  for (int t = 1; t <= 2'000; ++t) {
    const double advantage = (experts.first_weight() > 0.5 ? -1 : 1) * random.uniform();
    gain += experts.first_weight() * advantage;
    experts.update(advantage);
    REQUIRE(std::max(experts.lead(), 0.0) - gain <= experts.regret_bound());
    REQUIRE(experts.regret_bound() <= std::sqrt(t * std::log(2)) + 3);
  }
}
