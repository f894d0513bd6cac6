#include <bandit_pca/spectral/hermitian_solver.hpp>
#include <support/catch.hpp>
#include <support/dense.hpp>

TEMPLATE_TEST_CASE("The Hermitian solver's eigensystem composes to its matrix", "", double,
                   ComplexDouble) {
  using namespace support;
  for (int seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    bp::Random random(seed);
    const Index d = seed < 5 ? seed + 1 : 1 + random.index(40);
    const double scale = std::array{1.0, 1e-200, 1e200}[seed % 3];
    bp::Matrix<TestType> matrix = random_hermitian<TestType>(d, random);
    if (seed % 5 == 1) matrix = narrow<TestType>(outer(dense(matrix.col(0))));
    if (seed % 5 == 2) matrix = random_hermitian<TestType>(d, random, 1, 1 + 1e-14);
    if (seed % 5 == 3) matrix = bp::Vector<TestType>(matrix.diagonal()).asDiagonal();
    if (seed % 20 == 4) matrix.setZero();
    const Dense expected = dense(matrix);
    matrix *= scale;

    bp::detail::HermitianSolver<TestType> solver(d);
    solver.compute(matrix);
    const Dense vectors = dense(solver.vectors());
    REQUIRE(orthonormality_error(vectors) <= 1e-13);
    REQUIRE(distance(compose(vectors, solver.values() / scale), expected) <= 1e-13);
  }
}
