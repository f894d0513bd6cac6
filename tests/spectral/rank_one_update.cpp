#include <algorithm>
#include <bandit_pca/spectral/rank_one_update.hpp>
#include <support/allocations.hpp>
#include <support/catch.hpp>
#include <support/dense.hpp>

namespace {

/// One update must give orthonormal vectors, the dense sum, and values that interlace the old ones.
template <class Scalar>
void check_rank_one(Eigen::VectorXd values, bp::Matrix<Scalar> vectors, double rho,
                    const bp::Vector<Scalar>& z, bool in_basis = true) {
  using namespace support;
  const Dense x = product(dense(vectors), dense(z));
  const Dense expected = compose(dense(vectors), values) + rho * outer(x);
  const double scale = values.cwiseAbs().maxCoeff() + std::abs(rho) * x.squaredNorm();
  Eigen::VectorXd before = rho > 0 ? values : -values;
  bp::RankOneUpdate<Scalar> update(vectors.rows(), 0);
  if (in_basis) {
    update.add_in_basis(values, vectors, rho, z);
  } else {
    update.add(values, vectors, rho, narrow<Scalar>(x));
  }
  const double allowed = 50 * std::numeric_limits<bp::RealOf<Scalar>>::epsilon();
  REQUIRE(orthonormality_error(dense(vectors)) <= allowed);
  REQUIRE(distance(compose(dense(vectors), values), expected) <= allowed * scale);
  if (rho < 0) values = -values;
  std::sort(before.begin(), before.end());
  std::sort(values.begin(), values.end());
  const Index n = values.size();
  REQUIRE((before - values).maxCoeff() <= 1e-14 * scale);
  if (n > 1) REQUIRE((values.head(n - 1) - before.tail(n - 1)).maxCoeff() <= 1e-14 * scale);
}

}  // namespace

TEMPLATE_TEST_CASE("A rank-one update equals the dense sum", "", ALL_SCALARS) {
  for (int seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    bp::Random random(seed);
    const Index d = 1 + random.index(seed % 20 == 0 ? 70 : 14);
    const Index n = seed % 2 == 0 ? d : 1 + random.index(d);
    const auto decades = [&](double most) { return std::pow(10, -most * random.uniform()); };
    const double scale = seed % 7 == 0 ? 1e100 * decades(200) : 1;
    Eigen::VectorXd values(n);
    bp::Vector<TestType> z = random.normal_matrix<TestType>(n, 1);
    for (Index i = 0; i < n; ++i) {
      const double cluster = static_cast<double>(random.index(3)) - 1;
      values[i] = scale * std::array{random.normal(), cluster, cluster + decades(18), decades(30),
                                     1 / decades(12)}[seed % 5];
      if (seed % 3 == 0) z[i] *= bp::RealOf<TestType>(random.index(5) == 0 ? 0 : decades(18));
    }
    const double rho = scale * random.normal() * (seed % 11 < 4 ? 1e8 * decades(24) : 1);
    check_rank_one(values, support::random_orthonormal<TestType>(d, n, random), rho, z,
                   random.index(2) == 0);
  }
}

TEMPLATE_TEST_CASE("A rank-one update copes with clustered poles", "", ALL_SCALARS) {
  bp::Random random(1);
  const auto basis = support::random_orthonormal<TestType>(29, 29, random);
  for (const double sign : {1.0, -1.0}) {
    const auto z = random.unit_vector<TestType>(29);
    const Eigen::ArrayXd noise = random.normal_matrix(29, 1);
    const Eigen::ArrayXd steps = Eigen::ArrayXd::LinSpaced(29, 0, 28) + 0.2 * noise;
    check_rank_one<TestType>(0 * noise, basis, sign, z);
    check_rank_one<TestType>(1 + 1e-21 * noise, basis, sign, z);
    check_rank_one<TestType>(1e-21 * noise, basis, sign, z);
    check_rank_one<TestType>(1e-4 + 1e-13 * steps, basis, sign * 6e-5, z);
    check_rank_one<TestType>(noise, basis, sign, bp::Vector<TestType>::Zero(29));
  }
}

TEST_CASE("The secular equation takes few steps, even with gaps of 1e-13") {
  bp::Random random(2);
  bp::detail::SecularEquation equation;
  equation.reserve(29);
  for (const double gap : {1e-13, 1e-6, 1.0}) {
    const Eigen::VectorXd z = random.unit_vector(29);
    for (Index i = 0; i < 29; ++i) {
      equation.pole(i) = (1e-4 + gap * static_cast<double>(i)) / 6e-5;
      equation.coupling(i) = z[i];
    }
    REQUIRE(equation.solve(29) <= 10);
  }
}

TEST_CASE("A huge eigenvalue does not hide a rank-one update of small ones") {
  Eigen::VectorXd values = Eigen::Vector3d(1e30, 1, 1);
  bp::Matrix<double> vectors = bp::Matrix<double>::Identity(3, 3);
  bp::RankOneUpdate<>(3).add(values, vectors, 1, Eigen::Vector3d(1, 1, 1));
  REQUIRE(std::abs(values.tail(2).maxCoeff() - 3) <= 1e-14);
}

TEMPLATE_TEST_CASE("Rounding does not build up over rank-one updates", "", float, ComplexFloat) {
  bp::Random random(3);
  const double rho = GENERATE(1.0, 1e-4);
  Eigen::VectorXd values = random.normal_matrix(10, 1);
  bp::Matrix<TestType> vectors = bp::Matrix<TestType>::Identity(10, 10);
  bp::RankOneUpdate<TestType> update(10);
  for (int t = 0; t < 20'000; ++t) {
    update.add(values, vectors, t % 2 == 0 ? rho : -rho, random.unit_vector<TestType>(10));
  }
  REQUIRE(support::orthonormality_error(support::dense(vectors)) <= 2e-6);
}

TEMPLATE_TEST_CASE("A rank-one update allocates nothing", "", float, ComplexDouble) {
  bp::Random random(4);
  const Index d = 300;
  Eigen::VectorXd values = random.normal_matrix(d, 1);
  bp::Matrix<TestType> vectors = bp::Matrix<TestType>::Identity(d, d);
  const auto x = random.unit_vector<TestType>(d);
  bp::RankOneUpdate<TestType> update(d);
  REQUIRE(support::allocations_in([&] {
            update.add(values, vectors, 1, x);
            update.add_in_basis(values, vectors, -1, x);
          }) == 0);
}

TEST_CASE("A rank-one update refuses bad input and changes nothing") {
  using support::refuses;
  const Eigen::VectorXd x = Eigen::Vector3d(1, 2, 3);
  Eigen::VectorXd values = x;
  bp::Matrix<double> vectors = bp::Matrix<double>::Identity(3, 3);
  bp::RankOneUpdate<> update(3);
  const auto add = [&](const char* name, double rho, const Eigen::VectorXd& z) {
    REQUIRE(refuses(name, [&] { update.add(values, vectors, rho, z); }));
    REQUIRE(refuses(name, [&] { update.add_in_basis(values, vectors, rho, z); }));
  };
  add("rho", support::nan, x);
  add("x|z", 1, x * support::infinity);
  add("rho", 1, x * 1e200);
  add("x|z", 1, x.head(2));
  REQUIRE(refuses("values", [&] { update.add(values.head(2), vectors, 1, x); }));
  REQUIRE(values == x);
  REQUIRE(vectors.isIdentity(0));
  values[1] = support::nan;
  add("value", 1, x);
  REQUIRE(refuses("dimension", [] { bp::RankOneUpdate<>(0); }));
  REQUIRE(refuses("dimension", [] { bp::RankOneUpdate<>(65'537); }));
}
