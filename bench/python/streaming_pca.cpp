// StreamingPca as C functions, so that streaming_pca_sklearn.py can give it scikit-learn's very
// samples. Each makes one whole fit, writes k directions and their variances, and returns the last
// `sketch_rank()`.

#include <Eigen/SparseCore>
#include <bandit_pca/full_information/streaming_pca.hpp>

namespace bp = bandit_pca;

namespace {

enum class Feed : int { batch, batch_by_rows, one_by_one };

template <bp::AnyScalar Scalar>
int answer(const bp::StreamingPca<Scalar>& pca, void* directions, void* variances) {
  using Real = bp::RealOf<Scalar>;
  bp::Matrix<Scalar>::Map(static_cast<Scalar*>(directions), pca.dimension(), pca.rank()) =
      pca.best();
  bp::Vector<Real>::Map(static_cast<Real*>(variances), pca.rank()) = pca.explained_variance();
  return static_cast<int>(pca.sketch_rank());
}

template <bp::AnyScalar Scalar>
int fit(const void* samples, int d, int n, int k, Feed feed, void* directions, void* variances) {
  const auto* first = static_cast<const Scalar*>(samples);
  const auto columns = bp::Matrix<Scalar>::Map(first, d, n);
  bp::StreamingPca<Scalar> pca(d, k);
  if (feed == Feed::batch) pca.update_batch(columns);
  if (feed == Feed::batch_by_rows)
    pca.update_batch(bp::Matrix<Scalar>::Map(first, n, d).transpose());
  for (int t = 0; feed == Feed::one_by_one && t < n; ++t) pca.update(columns.col(t));
  return answer(pca, directions, variances);
}

}  // namespace

/// `type` is NumPy's letter for the scalar.
extern "C" int fit_dense(char type, const void* samples, int d, int n, int k, int feed,
                         void* directions, void* variances) {
  const auto function = type == 'f'   ? fit<float>
                        : type == 'd' ? fit<double>
                        : type == 'F' ? fit<std::complex<float>>
                                      : fit<std::complex<double>>;
  return function(samples, d, n, k, static_cast<Feed>(feed), directions, variances);
}

/// The arrays are those of SciPy's CSR matrix, with a sample in each row.
extern "C" int fit_sparse(const int* starts, const int* indices, const double* values, int d, int n,
                          int k, void* directions, void* variances) {
  bp::StreamingPca<double> pca(d, k);
  pca.update_batch(
      Eigen::Map<const Eigen::SparseMatrix<double>>(d, n, starts[n], starts, indices, values));
  return answer(pca, directions, variances);
}
