#include <bandit_pca/spectral/eigensystem.hpp>
#include <support/catch.hpp>
#include <support/pairs.hpp>

template class bp::Eigensystem<float>;
template class bp::Eigensystem<ComplexDouble>;

TEMPLATE_TEST_CASE("a pair update adds its term to the dense matrix", "", ALL_SCALARS) {
  const Index d = GENERATE(1, 2, 7, 19);
  const double scale = GENERATE(1.0, 1e-200, 1e200);
  bp::Random random(d);
  bp::Eigensystem<TestType> system(d, scale);
  support::Dense expected = support::Dense::Identity(d, d);
  for (int t = 0; t < 150; ++t) {
    const bp::Pair pair{random.index(d), random.index(d), random.phase<TestType>()};
    const double entry = t % 10 == 0 ? 0 : random.normal();
    expected += support::dense_term({pair, entry}, support::dense(system.vectors()));
    const auto rotation = system.add({pair, scale * entry});
    REQUIRE(std::abs(rotation.sin) <= rotation.cos + 1e-15);
  }
  CHECK(support::distance(support::dense(system.compose(system.values() / scale)), expected) <
        support::tolerance<TestType>);
}

TEMPLATE_TEST_CASE("combine mixes two columns with a phase", "", ALL_SCALARS) {
  bp::Random random(1);
  bp::Eigensystem<TestType> system(21);
  system.vectors() = support::random_orthonormal<TestType>(21, 21, random);
  const auto basis = support::dense(system.vectors());
  bp::Vector<TestType> w;
  for (const bp::Phase phase : support::all_phases<TestType>()) {
    system.combine({3, 5, phase}, 0.6, 0.8, w);
    const support::Dense v = phase.value<ComplexDouble>() * basis.col(5);
    CHECK(support::distance(support::dense(w), 0.6 * basis.col(3) + 0.8 * v) < 1e-7);
  }
  system.combine({4, 4, {}}, 0.6, 0.8, w);
  CHECK(w == system.vectors().col(4));
}

TEMPLATE_TEST_CASE("rotations repair a spoilt basis", "", float, ComplexFloat) {
  bp::Random random(2);
  bp::Eigensystem<TestType> system(5);
  system.vectors() += 1e-3F * random.normal_matrix<TestType>(5, 5);
  for (int t = 0; t < 50'000; ++t) {
    system.add({{random.index(5), random.index(5), random.phase<TestType>()}, random.normal()});
  }
  CHECK(support::orthonormality_error(support::dense(system.vectors())) < 1e-5);
}

TEST_CASE("a rotation is exact to rounding at every angle") {
  for (double c = 1e-9; c < 1e3; c *= 1.1) {
    const auto rotation = bp::PairRotation::of(2, 3, c);
    const long double angle = std::atan(2.0L * c) / 2;
    REQUIRE(std::abs(rotation.cos / std::cos(angle) - 1) < 5e-16);
    REQUIRE(std::abs(rotation.sin / std::sin(angle) - 1) < 8e-16);
    REQUIRE(std::abs(rotation.shift - c * std::tan(angle)) < 1e-14 * c);
  }
}

TEST_CASE("an eigensystem refuses a bad term and stays as it was") {
  bp::Eigensystem<double> system(3, 1);
  for (const bp::PairTerm term :
       {bp::PairTerm{{0, 3, {}}, 1}, bp::PairTerm{{-1, 0, {}}, 1}, bp::PairTerm{{0, 1, {1}}, 1},
        bp::PairTerm{{0, 1, {}}, support::nan}}) {
    CHECK(support::refuses("pair|term", [&] { system.add(term); }));
  }
  CHECK(system.matrix() == Eigen::Matrix3d::Identity());
  CHECK(support::refuses("dimension", [] { bp::Eigensystem<double>(65'537); }));
}
