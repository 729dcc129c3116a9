"""Score a model on games that have an exact judge, and train it on the same judge.

`run` scores a function or a named model, and `load` reads a saved run. `Environment` gives
training rows, rewards and whole episodes. All of them drive the `evalrun` program that is
installed with this package.
"""

from ._command import Error, InputError
from ._environment import Environment, Episode, Feedback, Step, Verdict
from ._function import Reply
from ._results import Run, load
from ._running import IncompleteRun, run

__all__ = [
    "Environment",
    "Episode",
    "Error",
    "Feedback",
    "IncompleteRun",
    "InputError",
    "Reply",
    "Run",
    "Step",
    "Verdict",
    "load",
    "run",
]
