#include <bandit_pca/kernels/inner_products.hpp>
#include <bandit_pca/kernels/panel_product.hpp>
#include <bandit_pca/kernels/strip_product.hpp>
#include <bandit_pca/kernels/wide_passes.hpp>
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

TEMPLATE_TEST_CASE("The panel products match plain ones", "", double, ComplexDouble) {
  bp::Random random(1);
  bp::detail::PanelProduct<TestType> product;
  for (Index d = 1; d < 70; ++d) {
    // Some sums are longer than a panel is deep.
    const Index n = d % 9 == 0 ? 300 + d : 1 + random.index(20);
    const double narrow = d % 4 == 0 ? 10 : 0;
    const double allowed = narrow > 0 ? 1e-3 : 1e-11;
    CAPTURE(d, n);
    const auto x = random.normal_matrix<TestType>(d, n);
    const bp::Matrix<TestType> adjoint = x.adjoint();
    const auto before = random.normal_matrix<TestType>(d, d);
    const support::Dense expected = support::dense(before) + support::outer(support::dense(x));
    const auto lower_error = [&](const bp::Matrix<TestType>& sum, Index first) {
      const support::Dense error =
          (support::dense(sum) - expected).template triangularView<Eigen::Lower>();
      return error.bottomRows(d - first).cwiseAbs().maxCoeff();
    };
    bp::Matrix<TestType> sum = before;
    product.add_outer(x, sum, narrow);
    REQUIRE(lower_error(sum, 0) < allowed);
    sum = before;
    const Index first = random.index(d);
    product.add_gram(adjoint, sum, first, narrow);
    REQUIRE(lower_error(sum, first) < allowed);

    bp::Matrix<TestType> mixed = adjoint;
    product.multiply(mixed, before.leftCols(first), mixed.leftCols(first), narrow);
    support::Dense due = support::dense(adjoint);
    due.leftCols(first) = support::product(due, support::dense(before.leftCols(first)));
    REQUIRE(support::distance(support::dense(mixed), due) < allowed);
  }
}

TEMPLATE_TEST_CASE("The wide passes reach every entry", "", ALL_SCALARS) {
  bp::Random random(1);
  for (Index size = 1; size < 150; ++size) {
    const bp::Vector<TestType> entries = random.normal_matrix<TestType>(size, 1);
    bp::Vector<bp::DoubleOf<TestType>> copy(size);
    bp::detail::widen(entries.data(), size, copy.data());
    const double sum = bp::detail::wide_squared_length(entries.data(), size);
    REQUIRE(support::distance(support::dense(copy), support::dense(entries)) == 0);
    REQUIRE(std::abs(sum / copy.squaredNorm() - 1) < support::tolerance<TestType>);
  }
}
