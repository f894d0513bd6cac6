#include <bandit_pca/kernels/inner_products.hpp>
#include <bandit_pca/kernels/strip_product.hpp>
#include <support/catch.hpp>
#include <support/dense.hpp>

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
    bp::detail::inner_products<TestType>(extra, target, inner);
    REQUIRE(support::distance(
                support::dense(inner),
                support::product(support::dense(extra).adjoint(), support::dense(target))) < 1e-11);

    const auto weights = random.normal_matrix<TestType>(both.cols(), 1 + random.index(9));
    support::Dense expected = support::dense(target);
    expected.leftCols(weights.cols()) = support::product(both, support::dense(weights));
    bp::detail::StripProduct<TestType> product;
    product.reserve(both.cols());
    const auto input = [&](Index i) {
      return i < used ? target.col(i).data() : extra.col(i - used).data();
    };
    const auto weight = [&](Index j) { return weights.col(j).data(); };
    const auto output = [&](Index j) { return target.col(j).data(); };
    if (seed % 4 < 2) {
      product.template multiply<TestType>(d, both.cols(), weights.cols(), input, weight, output);
    } else {
      product.multiply_tall(d, both.cols(), weights.cols(), input, weight, output);
    }
    REQUIRE(support::distance(support::dense(target), expected) < 1e-12);
  }
}

TEMPLATE_TEST_CASE("add_outer adds to the whole lower triangle", "", double, ComplexDouble) {
  bp::Random random(1);
  for (Index d = 1; d < 60; ++d) {
    const auto x = random.normal_matrix<TestType>(d, 1 + random.index(9));
    auto sum = random.normal_matrix<TestType>(d, d);
    const support::Dense expected = support::dense(sum) + support::outer(support::dense(x));
    bp::detail::StripProduct<TestType> product;
    product.reserve(x.cols());
    product.add_outer(x, x.adjoint(), sum);
    const support::Dense error =
        (support::dense(sum) - expected).template triangularView<Eigen::Lower>();
    CAPTURE(d);
    REQUIRE(error.norm() < 1e-12);
  }
}
