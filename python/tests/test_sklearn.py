import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from bandit_pca.sklearn import StreamingPCA

ATTRIBUTES = [
    "components_",
    "explained_variance_",
    "explained_variance_ratio_",
    "singular_values_",
    "mean_",
    "noise_variance_",
    "n_components_",
]


def samples(rows=300, features=12):
    random = np.random.default_rng(0)
    return random.normal(size=(rows, features)) @ random.normal(size=(features, features)) + 5


def exact(X, n_components=4, **options):
    return PCA(n_components, svd_solver="full", **options).fit(X)


def assert_same(found, expected, tolerance=1e-9):
    for name in ATTRIBUTES:
        assert_allclose(
            getattr(found, name), getattr(expected, name), tolerance, tolerance, err_msg=name
        )


@pytest.mark.filterwarnings("ignore:Skipping check check_array_api_input")
@pytest.mark.parametrize("estimator", [StreamingPCA(), StreamingPCA(2, whiten=True)], ids=repr)
def test_check_estimator(estimator):
    check_estimator(estimator)


@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize(
    ("X", "n_components"),
    [(samples(), 4), (samples(), None), (samples(10, 40), 4), (load_digits().data, 20)],
    ids=["tall", "all", "wide", "digits"],
)
def test_it_equals_pca(X, n_components, whiten):
    ours = StreamingPCA(n_components, whiten=whiten).fit(X)
    theirs = exact(X, n_components, whiten=whiten)
    assert_same(ours, theirs)
    scores = theirs.transform(X)
    assert_allclose(ours.transform(X), scores, atol=1e-7)
    assert_allclose(ours.inverse_transform(scores), theirs.inverse_transform(scores), atol=1e-7)
    assert_allclose(ours.get_covariance(), theirs.get_covariance(), rtol=1e-7, atol=1e-7)
    assert_allclose(ours.var_, X.var(axis=0), atol=1e-9)


def test_batches_of_any_size_and_order_give_the_same_answer():
    X = samples()
    ours = StreamingPCA(4)
    for batch in np.split(X[np.argsort(X[:, 0])], [1, 2, 5, 100]):
        ours.partial_fit(batch).transform(batch)
    assert ours.n_samples_seen_ == len(X)
    assert_same(ours, exact(X))


def test_fit_starts_afresh_and_a_pickle_goes_on():
    X = samples()
    ours = StreamingPCA(4).fit(samples(features=7)).fit(X[:100])
    assert_same(pickle.loads(pickle.dumps(ours)).partial_fit(X[100:]), exact(X))


def test_a_weight_counts_as_copies():
    X = samples()
    weights = np.random.default_rng(1).integers(0, 4, len(X))
    ours = StreamingPCA(4).fit(X[:100], sample_weight=weights[:100])
    ours.partial_fit(X[100:], sample_weight=weights[100:])
    assert ours.n_samples_seen_ == weights.sum()
    assert_same(ours, exact(X.repeat(weights, axis=0)))


def test_weights_that_sum_to_one_keep_the_variances():
    X = samples()
    ours = StreamingPCA(4).fit(X, sample_weight=np.full(len(X), 1 / len(X)))
    assert_allclose(ours.get_covariance(), exact(X).get_covariance(), atol=1e-9)


@pytest.mark.parametrize("kind", ["csr_array", "csc_matrix", "coo_array"])
def test_sparse_samples_are_centred(kind):
    X = np.where(samples() > 9, samples(), 0)
    sparse = getattr(scipy.sparse, kind)
    ours = StreamingPCA(4).fit(sparse(X[:100])).partial_fit(sparse(X[100:]))
    assert_same(ours, exact(X))
    assert_allclose(ours.transform(sparse(X)), exact(X).transform(X), atol=1e-9)


def test_float32_stays_float32():
    X = samples().astype(np.float32)
    ours = StreamingPCA(4, whiten=True).fit(X)
    assert ours.inverse_transform(ours.transform(X)).dtype == np.float32
    assert_same(ours, exact(X.astype(float)), 1e-6)


def test_a_sketch_is_within_its_bound():
    X = samples(3_000, 100) / np.arange(1, 101)
    ours = StreamingPCA(4, max_rank=16).fit(X)
    error = abs(ours.explained_variance_ - exact(X).explained_variance_).max()
    assert 1e-9 < error <= ours.learner_.error_bound()
    assert not hasattr(ours, "var_")


def test_constant_samples_give_finite_answers():
    X = np.full((5, 3), 2.0)
    ours = StreamingPCA(2, whiten=True).fit(X)
    assert_array_equal(ours.explained_variance_ratio_, 0)
    assert np.isfinite(ours.transform(X)).all()


def test_a_search_over_a_pipeline_scores_as_with_pca():
    def scores(step):
        grid = {f"{type(step).__name__.lower()}__n_components": [3, 20]}
        search = GridSearchCV(make_pipeline(step, RidgeClassifier()), grid, cv=3)
        return search.fit(*load_digits(return_X_y=True)).cv_results_["mean_test_score"]

    assert_allclose(scores(StreamingPCA()), scores(PCA(svd_solver="full")))


def test_data_frames_keep_their_labels():
    frame = pd.DataFrame(samples(features=3), columns=list("abc"), index=range(600, 0, -2))
    ours = StreamingPCA(2).set_output(transform="pandas")
    scores = ours.fit_transform(frame)
    assert list(ours.feature_names_in_) == list("abc")
    assert list(scores.columns) == ["streamingpca0", "streamingpca1"]
    assert scores.index.equals(frame.index)
    assert_allclose(scores, exact(frame, 2).transform(frame), atol=1e-9)
    for method in (ours.transform, ours.partial_fit):
        with pytest.raises(ValueError, match="same order"):
            method(frame[list("cba")])


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(
    ("entry", "weights", "message"),
    [
        (np.nan, None, "NaN"),
        (1e200, None, "1e"),
        (1j, None, "Complex"),
        (0, [-1] * 20, "Negative"),
        (0, [1] * 19, "shape"),
    ],
)
def test_a_refused_call_loses_nothing(method, entry, weights, message):
    X = samples()
    bad = X[:20].astype(np.result_type(X, entry))
    bad[-1, -1] = entry
    ours = StreamingPCA(4).fit(X[:100])
    with pytest.raises(ValueError, match=message):
        getattr(ours, method)(bad, sample_weight=weights)
    assert_same(ours.partial_fit(X[100:]), exact(X))


def test_wrong_sizes_are_refused():
    X = samples()
    ours = StreamingPCA(4)
    for small in (X[:3], X[:, :3]):
        with pytest.raises(ValueError, match="n_components must be at most 3"):
            ours.fit(small)
    with pytest.raises(NotFittedError):
        ours.transform(X)
    with pytest.raises(ValueError, match="must have 4 columns"):
        ours.fit(X).inverse_transform(X)
    with pytest.raises(ValueError, match="n_components must stay 4"):
        ours.set_params(n_components=5).partial_fit(X)
