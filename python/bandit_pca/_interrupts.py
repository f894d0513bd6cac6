"""Lets Ctrl-C out of one long C++ call, such as an eigendecomposition."""

import functools
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar, cast

T = TypeVar("T")
Method = TypeVar("Method", bound=Callable[..., Any])

# Up to this d a call in O(d³) takes well under a second, and is spared the cost of a thread.
_QUICK_DIMENSION = 400
# Where a signal does not end a wait, as on Windows, it is noticed after this many seconds.
_WAIT = 0.1


def wait_for(compiled: Any, call: Callable[[], T]) -> T:
    """Makes a call of this compiled learner in a thread, and waits for it.

    Ctrl-C ends only the wait. The call keeps the learner's lock until it is done, so the next one
    finds the learner whole.
    """
    if not _should_wait(compiled):
        return call()
    outcome: Future[T] = Future()

    def work() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    worker = threading.Thread(target=work, name="bandit_pca", daemon=True)
    worker.start()
    while worker.is_alive():
        worker.join(_WAIT)
    return outcome.result()


def interruptible(method: Method) -> Method:
    """Makes a learner's method run by `wait_for`."""

    @functools.wraps(method)
    def waiting(self: Any, *args: Any, **kwargs: Any) -> Any:
        return wait_for(self._compiled, lambda: method(self, *args, **kwargs))

    return cast(Method, waiting)


def _should_wait(compiled: Any) -> bool:
    """Only the main thread gets signals. At exit it can start no thread, and in a signal handler it
    may hold the lock that the thread would need."""
    main = threading.main_thread()
    return (
        compiled.dimension() > _QUICK_DIMENSION
        and threading.current_thread() is main
        and main.is_alive()
        and not compiled.is_locked_here()
    )
