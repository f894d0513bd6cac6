"""Find the best direction when each try returns one number.

`eigsh` and `focus` run a whole measurement. The learners, which keep their C++ names, let you write
the loop yourself:

    learner = bandit_pca.BanditPca(64)
    learner.update(-power(learner.predict()))

`StreamingPca` is for whole samples. `bandit_pca.sklearn` and `bandit_pca.openwfs` are adapters, and
need those packages. See docs/python.md.
"""

from importlib.metadata import version as _version

from ._bandit import AskTellLearner
from ._eigsh import EigshResult, eigsh
from ._focus import FocusResult, focus
from ._hedges import CappedHedge, MatrixHedge, RankOne, SimplexEg, rank_one
from ._learner import Learner
from ._log_det_omd import LogDetOmd, dense_tuning, small_loss_tuning, sparse_tuning
from ._pca import CappedMeg, OnlinePca, StreamingPca
from ._probes import Health, LossEstimate, Probe, Probes
from ._rigs import BanditEigensolver, BanditPca, BlindBeamformer, on_off, phase_levels
from ._run import Result

__version__ = _version("bandit_pca")

__all__ = [
    "AskTellLearner",
    "BanditEigensolver",
    "BanditPca",
    "BlindBeamformer",
    "CappedHedge",
    "CappedMeg",
    "EigshResult",
    "FocusResult",
    "Health",
    "Learner",
    "LogDetOmd",
    "LossEstimate",
    "MatrixHedge",
    "OnlinePca",
    "Probe",
    "Probes",
    "RankOne",
    "Result",
    "SimplexEg",
    "StreamingPca",
    "dense_tuning",
    "eigsh",
    "focus",
    "on_off",
    "phase_levels",
    "rank_one",
    "small_loss_tuning",
    "sparse_tuning",
]

# Pickles then name the public place, and outlive any move of the private modules.
for _name in __all__:
    globals()[_name].__module__ = __name__
