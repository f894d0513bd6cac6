"""The Python in the README, in docs/python.md and in examples/python/."""

import re
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.image import imread
from support import ROOT


def power(w):
    """The reader's instrument."""
    return abs(np.sum(w)) ** 2 / w.size


def run_page(page):
    names = {"power": power}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
        exec(block, names)
    return names


def test_the_readme_does_its_three_jobs():
    names = run_page("README.md")
    assert power(names["direction"]) > 0.99
    assert names["values"] == pytest.approx([1], abs=0.01)
    assert power(names["vectors"]) > 0.99
    assert power(names["pattern"]) > 0.9 * 256


def test_the_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_page("docs/python.md")
    assert names["found"].success and names["beam"].success


@pytest.mark.parametrize(
    ("name", "figure", "least"),
    [("ground_state", "fidelity", 0.995), ("speckle_focus", "enhancement", 140)],
)
def test_example(name, figure, least, tmp_path):
    script = ROOT / f"examples/python/{name}.py"
    printed = subprocess.check_output([sys.executable, script], cwd=tmp_path, text=True)
    assert float(re.search(rf"{figure} (\S+)", printed)[1]) > least
    assert imread(tmp_path / f"{name}.png").std() > 0.05
