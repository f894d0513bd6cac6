"""What `eigsh` and `focus` have in common."""

import itertools
import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import bandit_pca as bp

pytestmark = pytest.mark.parametrize("solve", [bp.eigsh, bp.focus])
GAINS = np.random.default_rng(0).normal(size=40)


def power(w):
    return abs(w @ GAINS) ** 2


@pytest.mark.parametrize("batch", [None, 7])
def test_keeps_to_the_budget(solve, batch):
    counts = []

    def read(w):
        counts.append(w.size // 40)
        return power(w)

    found = solve(read, 40, tol=0, max_readings=1003, batch=batch)
    assert sum(counts) == found.readings == 1003
    assert max(counts) == (batch or 1)
    assert not found.success
    assert found.message.startswith("the budget of 1003 readings ran out")


@pytest.mark.parametrize("noise", [0, 1])
def test_says_that_a_dead_rig_does_not_respond(solve, noise):
    rng = np.random.default_rng(0)
    found = solve(lambda _: rng.normal(5, noise), 40, tol=1)
    assert not found.success
    assert found.message.startswith("the rig does not respond")


@pytest.mark.parametrize(
    ("read", "tol", "message"),
    [(power, 1e-3, "budget of 20 readings"), (lambda _: 1, 0, "does not respond")],
)
def test_a_failure_warns_at_the_callers_line(solve, read, tol, message):
    with pytest.warns(RuntimeWarning, match=message) as caught:
        solve(read, 40, tol=tol, max_readings=20)
    assert [warning.filename for warning in caught] == [__file__]


def test_a_rig_that_responds_warns_too_if_the_error_stays_high(solve):
    rng = np.random.default_rng(0)
    with pytest.warns(RuntimeWarning, match="with the error at"):
        solve(lambda w: power(w) + rng.normal(), 40, tol=1e-30, max_readings=1000)


@pytest.mark.filterwarnings("error")
def test_a_run_that_does_as_it_was_asked_does_not_warn(solve):
    assert solve(power, 40).success
    assert solve(power, 40, tol=0, max_readings=1000).readings == 1000


@pytest.mark.filterwarnings("error")
def test_a_warning_that_is_made_an_error_carries_what_was_learned(solve):
    with pytest.raises(RuntimeWarning) as caught:
        solve(power, 40, max_readings=20)
    assert caught.value.result.readings == 20


def test_a_callback_sees_and_stops_the_run(solve):
    seen = [0]

    def callback(result):
        seen.append(result.readings)
        if result.readings >= 2000:
            raise StopIteration

    found = solve(power, 40, tol=0, max_readings=10_000, callback=callback)
    assert (found.success, found.message) == (False, "stopped by the callback")
    assert found.readings == seen[-1] < 2040
    assert 1 <= np.diff(seen).min() <= np.diff(seen).max() <= 40


@pytest.mark.parametrize("batch", [None, 10])
@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError, StopIteration])
def test_an_exception_carries_what_was_learned(solve, error, batch):
    calls = itertools.count(step=batch or 1)

    def read(w):
        if next(calls) == 500:
            raise error
        return power(w)

    with pytest.raises(error) as caught:
        solve(read, 40, tol=0, batch=batch)
    found = caught.value.result
    assert (found.success, found.readings, found.learner.in_flight()) == (False, 500, 0)
    expected = solve(power, 40, tol=0, batch=batch, max_readings=500)
    assert power(found.learner.best()) == pytest.approx(power(expected.learner.best()), 0.01)
    assert "`result`" in caught.value.__notes__[0]


def test_an_exception_keeps_a_result_of_its_own(solve):
    class DriverError(Exception):
        def __init__(self, result):
            self.result = result

    def read(_):
        raise DriverError(-7)

    with pytest.raises(DriverError) as caught:
        solve(read, 40)
    assert (caught.value.result, caught.value.bandit_pca_result.readings) == (-7, 0)
    assert "`bandit_pca_result`" in caught.value.__notes__[0]


@pytest.mark.parametrize(
    ("reading", "batch", "error"),
    [
        (np.nan, None, ValueError),
        (np.inf, None, ValueError),
        (None, None, TypeError),
        ([1, 2], None, ValueError),
        (1.0, 2, ValueError),
        ([1, 2, 3], 2, ValueError),
        (np.ones((2, 2)), 4, ValueError),
    ],
)
def test_refuses_a_bad_reading(solve, reading, batch, error):
    with pytest.raises(error, match=r"what \w+ returns must") as caught:
        solve(lambda _: reading, 40, batch=batch)
    assert caught.value.result.readings == 0


def test_a_failed_reading_does_not_lose_the_rest_of_its_batch(solve):
    with pytest.raises(ValueError, match="finite, but is inf") as caught:
        solve(lambda _: [1, np.inf, 2, np.nan, 3], 40, batch=5)
    found = caught.value.result
    assert (found.readings, found.learner.in_flight()) == (3, 0)


@pytest.mark.parametrize("batch", [1, 4])
def test_a_batch_takes_readings_that_are_each_wrapped_in_an_array(solve, batch):
    plain = solve(lambda probes: [power(w) for w in probes], 40, batch=batch)
    wrapped = solve(lambda probes: [np.array([[power(w)]]) for w in probes], 40, batch=batch)
    assert np.array_equal(wrapped.learner.best(), plain.learner.best())


@pytest.mark.parametrize("kind", [Decimal, Fraction, np.array, np.atleast_2d, lambda x: [x]])
def test_takes_a_reading_in_any_form(solve, kind):
    found = solve(lambda w: kind(power(w)), 40)
    assert np.array_equal(found.learner.best(), solve(power, 40).learner.best())


def test_takes_unsigned_counts(solve):
    assert solve(lambda w: np.uint32(1000 * power(w)), 40, batch=4).success
    assert solve(lambda w: np.uint32(1000 * power(w)), 40).success


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("tol", -1, ValueError),
        ("tol", np.nan, ValueError),
        ("max_readings", 0, ValueError),
        ("max_readings", np.inf, TypeError),
        ("batch", 0, ValueError),
        ("batch", 65_537, ValueError),
        ("callback", 1, TypeError),
    ],
)
def test_refuses_a_bad_option_before_any_reading(solve, name, value, error):
    with pytest.raises(error, match=f"{name} must"):
        solve(pytest.fail, 40, **{name: value})


def test_progress_is_shown_only_if_asked_for(solve, capsys):
    solve(power, 40, max_readings=50)
    assert capsys.readouterr() == ("", "")
    solve(power, 40, max_readings=50, progress=True)
    assert "50/50" in capsys.readouterr().err


def test_the_seed_decides_the_run_and_results_pickle(solve):
    first, again, other = (solve(power, 40, max_readings=50, seed=seed) for seed in (1, 1, 2))
    best = pickle.loads(pickle.dumps(first)).learner.best()
    assert np.array_equal(best, again.learner.best())
    assert not np.array_equal(best, other.learner.best())
