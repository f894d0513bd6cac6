#include <bandit_pca/bandit/bandit_eigensolver.hpp>
#include <support/allocations.hpp>
#include <support/ask_and_tell.hpp>

template class bp::BanditEigensolver<ComplexFloat>;

namespace {

template <bp::AnyScalar Scalar>
struct EigensolverSubject : support::BanditSubject<bp::BanditEigensolver<Scalar>> {
  using L = bp::BanditEigensolver<Scalar>;

  static L make(Index d, bp::Random& random) {
    const bp::BanditEigensolverOptions options{.seed = random.bits()};
    if (d < 1 || d > 100) return L(d, 1, options);
    const Index k = 1 + random.index(d);
    const Index start = random.index(4);
    const auto guess =
        bp::guess(support::random_orthonormal<Scalar>(d, 1 + random.index(d), random));
    const auto basis = bp::in_basis(support::random_orthonormal<Scalar>(d, d, random));
    if (start == 1) return L(guess, k, options);
    if (start == 2) return L(basis, k, options);
    return start == 3 ? L(guess, basis, k, options) : L(d, k, options);
  }

  static void check_state(const L& solver) {
    const bp::Matrix<Scalar> vectors = solver.eigenvectors();
    REQUIRE(vectors.cols() == solver.rank());
    REQUIRE(support::orthonormality_error(support::dense(vectors)) <= support::tolerance<Scalar>);
    REQUIRE((solver.best() == vectors.col(0)));
    REQUIRE((solver.error() >= 0 && solver.error() <= static_cast<double>(solver.rank())));
    const std::vector<bp::LossEstimate> losses = solver.eigenvalues();
    REQUIRE(std::ssize(losses) == solver.rank());
    for (std::size_t i = 0; i < losses.size(); ++i) {
      REQUIRE(losses[i].mean >= losses[i > 0 ? i - 1 : 0].mean);
      REQUIRE(losses[i].standard_error >= 0);
    }
  }
};

}  // namespace

TEMPLATE_TEST_CASE("BanditEigensolver conforms", "", ALL_SCALARS) {
  support::check_conformance<EigensolverSubject<TestType>>();
  support::check_ask_and_tell<EigensolverSubject<TestType>>();
}

TEMPLATE_TEST_CASE("a round of BanditEigensolver allocates nothing", "", ALL_SCALARS) {
  bp::Random random;
  bp::BanditEigensolver<TestType> solver(20, 2);
  CHECK(support::allocations_in([&] {
          for (int t = 0; t < 20'000; ++t) {
            const auto& w = solver.predict();
            solver.update((t < 15'000 ? 0 : 1e4) + 0.1 * random.normal() - std::norm(w[3]) -
                          0.7 * std::norm(w[4]) - 0.5 * std::norm(w[5]));
            (void)solver.error();
          }
        }) == 0);
  CHECK(std::norm(solver.best()[3]) > 0.9);
}

TEST_CASE("BanditEigensolver survives any readings") {
  using Subject = EigensolverSubject<double>;
  for (int seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    bp::Random random(seed, 2);
    auto solver = Subject::make(1 + random.index(9), random);
    double level = 0;
    double scale = 1;
    Index kind = 0;
    for (int t = 0; t < 1500; ++t) {
      if (random.index(150) == 0) {
        scale = std::pow(10, random.index(2) == 0 ? 98 - 400 * random.uniform() : random.normal());
        level = random.index(3) == 0 ? 10 * scale : 0;
        kind = random.index(5);
      }
      const double power = std::norm(solver.predict()[0]);
      const double rare = random.index(50) == 0 ? 1 : 0;
      solver.update(random.index(400) == 0
                        ? bp::max_loss
                        : level + scale * std::array{-power, random.normal(), 0.0, rare,
                                                     std::round(3 * power)}[kind]);
    }
    Subject::check_state(solver);
    CHECK(support::loaded<Subject::L>(support::saved(solver)).rounds() == 1500);
  }
}

TEMPLATE_TEST_CASE("BanditEigensolver starts from a guess or in a basis", "", float,
                   ComplexDouble) {
  using L = bp::BanditEigensolver<TestType>;
  bp::Random random(1);
  const auto basis = support::random_orthonormal<TestType>(6, 6, random);
  const double allowed = support::tolerance<TestType>;
  CHECK((L(bp::in_basis(basis), 2).eigenvectors() - basis.leftCols(2)).norm() < allowed);
  CHECK((L(bp::guess(3 * basis.rightCols(2)), 2).eigenvectors() - basis.rightCols(2)).norm() <
        allowed);
  const L both(bp::guess(basis.col(0)), bp::in_basis(basis), 3);
  CHECK((both.eigenvectors().adjoint() * basis.leftCols(3)).diagonal().cwiseAbs().minCoeff() >
        1 - allowed);
  CHECK(both.error() == 3);
  CHECK(both.eigenvalues()[0].standard_error == support::infinity);
}

TEST_CASE("BanditEigensolver refuses bad sizes and starts") {
  using L = bp::BanditEigensolver<>;
  using support::refuses;
  CHECK(refuses("rank", [] { L(3, 0); }));
  CHECK(refuses("rank", [] { L(3, 4); }));
  CHECK(refuses("dimension", [] { L(bp::max_dense_dimension + 1); }));
  CHECK(refuses("guess", [] { L(bp::guess(Eigen::Matrix2d::Ones())); }));
  CHECK(refuses("basis", [] { L(bp::in_basis(Eigen::Matrix2d::Ones())); }));
  CHECK(refuses("guess", [] {
    L(bp::guess(Eigen::Vector3d::Ones()), bp::in_basis(Eigen::Matrix2d::Identity()));
  }));
}
