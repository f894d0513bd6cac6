#include <bandit_pca/bandit/bandit_pca.hpp>
#include <support/allocations.hpp>
#include <support/ask_and_tell.hpp>

template class bp::BanditPca<ComplexFloat>;

namespace {

template <bp::AnyScalar Scalar>
struct BanditPcaSubject : support::BanditSubject<bp::BanditPca<Scalar>> {
  using L = bp::BanditPca<Scalar>;

  static L make(Index d, bp::Random& random) {
    bp::BanditPcaOptions options{.seed = random.bits()};
    if (random.index(3) == 0) options.memory = std::pow(1000, random.uniform());
    const Index start = d >= 1 && d < 100 ? random.index(3) : 0;
    if (start == 1) return L(bp::guess(random.normal_matrix<Scalar>(d, 1)), options);
    if (start == 2)
      return L(bp::in_basis(support::random_orthonormal<Scalar>(d, d, random)), options);
    return L(d, options);
  }
};

}  // namespace

TEMPLATE_TEST_CASE("BanditPca conforms", "", ALL_SCALARS) {
  support::check_conformance<BanditPcaSubject<TestType>>();
  support::check_ask_and_tell<BanditPcaSubject<TestType>>();
}

TEMPLATE_TEST_CASE("a round of BanditPca allocates nothing", "", ALL_SCALARS) {
  bp::Random random;
  bp::BanditPca<TestType> learner(bp::guess(random.unit_vector(20)));
  CHECK(support::allocations_in([&] {
          for (int t = 0; t < 30'000; ++t) {
            learner.update((t < 25'000 ? 0 : 1e4) + 0.1 * random.normal() -
                           std::norm(learner.predict()[t / 10'000]));
          }
        }) == 0);
  CHECK(std::norm(learner.best()[2]) > 0.9);
}

TEMPLATE_TEST_CASE("BanditPca starts from a guess or in a basis", "", float, ComplexDouble) {
  bp::Random random(1);
  const double allowed = support::tolerance<TestType>;
  for (const bp::Vector<TestType>& unit :
       {random.unit_vector<TestType>(6), bp::Vector<TestType>(bp::Vector<TestType>::Unit(6, 3)),
        bp::Vector<TestType>(-bp::Vector<TestType>::Unit(6, 0))}) {
    const bp::BanditPca<TestType> learner(bp::guess(1e-25 * unit.transpose()));
    CHECK((learner.best() - unit).norm() < allowed);
    CHECK(support::orthonormality_error(support::dense(learner.basis())) < allowed);
  }
  // A basis that was rounded to single precision is polished.
  const auto rounded = support::random_orthonormal<float>(6, 6, random);
  const bp::BanditPca<TestType> learner(bp::in_basis(rounded));
  CHECK(support::distance(support::dense(learner.basis()), support::dense(rounded)) < 1e-6);
  CHECK(support::orthonormality_error(support::dense(learner.basis())) < allowed);
}

TEMPLATE_TEST_CASE("a guess and a basis combine", "", float, ComplexDouble) {
  bp::Random random(1);
  const auto basis = support::random_orthonormal<TestType>(6, 6, random);
  const bp::Vector<TestType> unit = (3 * basis.col(0) + 4 * basis.col(4)) / 5;
  const bp::BanditPca<TestType> learner(bp::guess(3 * unit), bp::in_basis(basis));
  const double allowed = support::tolerance<TestType>;
  CHECK((learner.best() - unit).norm() < allowed);
  CHECK(support::orthonormality_error(support::dense(learner.basis())) < allowed);
  for (const Index j : {1, 2, 3, 5})
    CHECK((learner.basis().col(j) - basis.col(j)).norm() < allowed);
}

TEST_CASE("a basis is refused for one wrong entry anywhere") {
  bp::Random random;
  const auto basis = support::random_orthonormal<double>(40, 40, random);
  for (int k = 0; k < 100; ++k) {
    Eigen::MatrixXd bent = basis;
    bent.col(random.index(40)) += 2e-4 * basis.col(random.index(40));
    CHECK(support::refuses("basis", [&] { bp::BanditPca<>(bp::in_basis(bent)); }));
  }
}

TEST_CASE("BanditPca refuses bad starts and options") {
  using L = bp::BanditPca<>;
  using support::refuses;
  bool at_once = false;
  support::allocations_in([&] { at_once = refuses("dimension", [] { L(65'537); }); });
  CHECK(at_once);
  CHECK(refuses("memory", [] { L(3, {.memory = 0}); }));
  CHECK(refuses("memory", [] { L(3, {.memory = support::nan}); }));
  CHECK(refuses("guess", [] { L(bp::guess(Eigen::Vector2d(0, 0))); }));
  CHECK(refuses("guess", [] { L(bp::guess(Eigen::Vector2d(1, support::nan))); }));
  CHECK(refuses("strength", [] { L(bp::guess(Eigen::Vector2d(1, 0), -1)); }));
  CHECK(refuses("strength", [] { L(bp::Guess<double>{Eigen::Vector2d(1, 0), support::nan}); }));
  CHECK(refuses("guess", [] { L(bp::Guess<double>{Eigen::Vector2d(1, support::nan), 1}); }));
  CHECK(refuses("guess", [] { L(bp::guess(Eigen::Matrix2d::Identity())); }));
  CHECK(refuses("guess", [] {
    L(bp::guess(Eigen::Vector2d(1, 0)), bp::in_basis(Eigen::Matrix3d::Identity()));
  }));
  CHECK(refuses("basis", [] { L(bp::in_basis(Eigen::Matrix2d::Ones())); }));
  CHECK(refuses("basis", [] { L(bp::in_basis(Eigen::MatrixXd::Identity(3, 2))); }));
}
