"""Saving, loading, pickling and copying."""

import copy
import io
import os
import pickle
import re
import subprocess
from importlib.metadata import distribution

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import ALL_LEARNERS, RIG_LEARNERS, ROOT, D, play, state

import bandit_pca as bp

RELEASED = ROOT / "tests/saved/format2"


def through_a_file(learner):
    file = io.BytesIO()
    learner.save(file)
    file.seek(0)
    return type(learner).load(file)


def pickled(learner):
    return pickle.loads(pickle.dumps(learner))


@ALL_LEARNERS
@pytest.mark.parametrize("clone", [pickled, copy.copy, copy.deepcopy, through_a_file])
def test_a_run_resumes_bit_for_bit(make, clone):
    learner = play(make(), 150)
    learner.predict()
    twin = play(clone(learner), 150, seed=1)
    assert learner.rounds() == 150
    play(learner, 150, seed=1)
    assert (type(twin), twin.dtype) == (type(learner), learner.dtype)
    assert np.array_equal(twin.best(), learner.best())
    assert state(twin) == state(learner)


@RIG_LEARNERS
def test_probes_stay_in_flight(make):
    learner = make()
    probes = learner.ask(2)
    twin = pickled(learner)
    twin.tell(pickled(probes), [1, 2])
    assert (twin.in_flight(), learner.in_flight()) == (0, 2)


def test_a_pickle_names_no_private_module():
    assert b"bandit_pca._" not in pickle.dumps(bp.BanditPca(D))


@pytest.mark.parametrize(
    "name",
    ["LogDetOmddense", *(n for n in bp.__all__ if (RELEASED / f"{n}-double.state").exists())],
)
def test_loads_what_cpp_released(name):
    file = f"{name}-double.state"
    line = re.search(f"^{file} .*", (RELEASED / "values.txt").read_text(), re.MULTILINE)[0]
    learner = getattr(bp, name.removesuffix("dense")).load(RELEASED / file)
    assert learner.rounds() == int(line.split()[1])
    best = [float(entry) for entry in re.findall(r"\((\S+),", line)]
    # The sign of a direction is not part of the promise.
    found = learner.best().ravel("F")
    assert_allclose(found * np.sign(found @ best), best, atol=1e-8)


def test_cpp_continues_a_run_and_hands_it_back(tmp_path):
    eigen = distribution("cmeel-eigen").locate_file("cmeel.prefix/include/eigen3")
    program, source = tmp_path / "resume", ROOT / "python/tests/resume.cpp"
    flags = ["-std=c++20", "-I", ROOT / "include", "-isystem", eigen]
    subprocess.run(["c++", *flags, source, "-o", program], check=True)
    bandit, pca = play(bp.BanditPca(D, dtype=complex), 200), play(bp.StreamingPca(D, 2), 200)
    bandit.predict()
    paths = tmp_path / "bandit.state", tmp_path / "pca.state"
    bandit.save(paths[0])
    pca.save(str(paths[1]))
    subprocess.run([program, *paths], check=True)
    bandit.update(-0.5)
    pca.update(np.ones(D))
    for learner, path in zip((bandit, pca), paths, strict=True):
        resumed = type(learner).load(path)
        assert resumed.rounds() == 201
        assert_allclose(resumed.predict(), learner.predict(), atol=1e-12)


def test_states_may_share_a_file():
    file = io.BytesIO()
    play(bp.BanditPca(D), 3).save(file)
    play(bp.SimplexEg(D), 4).save(file)
    file.seek(0)
    assert [kind.load(file).rounds() for kind in (bp.BanditPca, bp.SimplexEg)] == [3, 4]


def test_refuses_what_is_not_its_state():
    good = state(bp.BanditPca(D))
    for content, message in [
        (b"", "load"),
        (b"\xff" * 200, "not a saved learner"),
        (good[:-9], "load"),
        (good[:200] + bytes([good[200] ^ 1]) + good[201:], "checksum"),
        (state(bp.MatrixHedge(D)), "found a MatrixHedge"),
        ((RELEASED / "BanditPca-complex-float.state").read_bytes(), "complex<float>"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            bp.BanditPca.load(io.BytesIO(content))
    for file in io.StringIO(), good:
        with pytest.raises(TypeError, match="binary file"):
            bp.BanditPca.load(file)
    with pytest.raises(TypeError, match="class of the saved learner"):
        bp.Learner.load(io.BytesIO(good))


def test_a_failed_save_keeps_the_last_state(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError("full")

    path, learner = tmp_path / "run.state", bp.BanditPca(D)
    learner.save(path)
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="full"):
        play(learner, 5).save(path)
    assert bp.BanditPca.load(path).rounds() == 0
    assert list(tmp_path.iterdir()) == [path]


def test_save_replaces_only_regular_files(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ValueError, match="regular file"):
        bp.BanditPca(D).save(tmp_path / "pipe")
