"""What every learner has."""

import io
import os
import re
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Self

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._arguments import Array, as_dtype
from ._files import replace_file

# Where a saved state names its learner and scalar type. See docs/saved-state.md.
_SAVED_TYPE = slice(16, 64)


class Learner:
    """The base of all learners, which mirror the C++ classes of the same names.

    Arrays that a learner returns are copies, and it keeps none that it is given. A call that is
    refused leaves it as it was. Threads may share one: each call takes its lock. `pickle`, `copy`,
    `save` and `load` all go through the C++ format.
    """

    # The first words of the names of its compiled classes, with the default first.
    _families: ClassVar[tuple[str, ...]]
    _compiled: Any
    _dtype: np.dtype[Any]

    def _choose(self, dtype: DTypeLike, family: str | None = None) -> Any:
        """Sets the scalar type, and returns the compiled class for it."""
        self._dtype = as_dtype(dtype)
        scalar = "complex_double" if self._dtype.kind == "c" else "double"
        return getattr(_core, f"{family or self._families[0]}_{scalar}")

    def _restore(self, state: bytes) -> int:
        """Becomes the learner in `state`, and returns the bytes that it took."""
        saved = "_".join(re.findall(r"\w+", state[_SAVED_TYPE].decode("latin-1")))
        own = [name for name in vars(_core) if name.startswith(self._families)]
        # Any of its own classes refuses a foreign state, and says what it found.
        name = saved if saved in own else own[0]
        self._compiled, size = getattr(_core, name).load(state)
        self._dtype = as_dtype(complex if "complex" in name else float)
        return size

    @property
    def dtype(self) -> np.dtype[Any]:
        """What it computes in: float64 or complex128."""
        return self._dtype

    def predict(self) -> Array:
        """This round's action. It stays the same until the round has ended."""
        return self._compiled.predict()

    def best(self) -> Array:
        """The recommendation so far, with nothing random in it."""
        return self._compiled.best()

    def dimension(self) -> int:
        """d, the length of a direction or a sample."""
        return self._compiled.dimension()

    def rounds(self) -> int:
        """How many losses or samples it has been told."""
        return self._compiled.rounds()

    def save(self, file: str | os.PathLike[str] | BinaryIO) -> None:
        """Writes the whole state, which C++ can load, to a path or an open binary file.

        A path is replaced in one step, so a crash keeps the last state.
        """
        if isinstance(file, str | os.PathLike):
            replace_file(file, self._compiled.save())
        else:
            _binary(file).write(self._compiled.save())

    @classmethod
    def load(cls, file: str | os.PathLike[str] | BinaryIO) -> Self:
        """Reads a state that Python saved, or C++ in `double` or `std::complex<double>`.

        With the same build the run continues bit for bit. Several states may share a file that can
        seek. A state that is damaged, too new or of another learner raises `RuntimeError`.
        """
        if not hasattr(cls, "_families"):
            raise TypeError("call load on the class of the saved learner, such as BanditPca")
        learner = cls.__new__(cls)
        if isinstance(file, str | os.PathLike):
            learner._restore(Path(file).read_bytes())
        else:
            state = _binary(file).read()
            if unused := len(state) - learner._restore(state):
                file.seek(-unused, os.SEEK_CUR)
        return learner

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_compiled": self._compiled.save()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._restore(state["_compiled"])

    def __repr__(self) -> str:
        facts = f"dimension={self.dimension()}, dtype={self.dtype}, rounds={self.rounds()}"
        return f"<{type(self).__name__} {facts}>"


def _binary(file: BinaryIO) -> BinaryIO:
    if isinstance(file, io.TextIOBase) or not hasattr(file, "read"):
        raise TypeError(f"file must be a path or a binary file, but is a {type(file).__name__}")
    return file
