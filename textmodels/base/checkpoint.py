"""The state of a run after its last finished epoch, in a file from which the same call resumes."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._utils import validation
from .._utils.arrays import BLOCK, spans
from .._utils.errors import FormatError, warn
from .._utils.types import Doubles, PathLike, State
from ..io.outputs import check_output
from ..serialization import FORMAT_VERSION, container
from ..serialization.arrays import pack_keys, read_array
from ..serialization.migrations import checkpoints as migrations
from ..serialization.registry import get_builtin_class, get_stored_name
from ..serialization.subclasses import get_parameter_defaults
from .estimator import Estimator, get_builtin_params

_STORED_NAME = "Checkpoint"
_IGNORED_PARAMS = "progress", "workers", "memory", "tokenizer"  # The data's digest covers the tokenizer.


class History(NamedTuple):
    losses: list[float]  # of each finished epoch
    is_stopped: bool = False  # by the callback, after the last of those epochs


class Checkpoint:
    """Rejects a file of other settings or other data. Without a path it is false, and only seeds the run."""

    start_version: int
    """The format version at which the run started. It is also the version of the run's tokenizer."""
    params: State
    """The built-in class's parameters for this run. A default has its value at `start_version`."""

    def __init__(self, path: PathLike | None, model: Estimator, backend: str) -> None:
        self._path, self._saved_state = path, _read_state(path)
        self.start_version = self._saved_state["start_version"] if self._saved_state else FORMAT_VERSION
        stored_name, self.params = get_stored_name(type(model)), get_builtin_params(model)
        self._seed = validation.optional_integer("seed", self.params["seed"], minimum=0)
        self._unverified_message: str | None = None
        if path is None:
            return
        defaults = get_parameter_defaults(get_builtin_class(type(model)))
        for name, old_default in migrations.get_old_defaults(stored_name, self.start_version).items():
            if type(self.params[name]) is type(defaults[name]) and self.params[name] == defaults[name]:
                self.params[name] = old_default
        params = {name: value for name, value in self.params.items() if name not in _IGNORED_PARAMS}
        settings = {"model": stored_name, "place": backend, **params}
        self._settings = json.loads(json.dumps(settings, default=_to_builtin))
        self._require_same_settings(list(self._settings))

    def __bool__(self) -> bool:
        return self._path is not None

    def require_workers(self, workers: str) -> None:
        """For a run whose state is laid out by its cluster's workers."""
        if self:
            self._settings["workers"] = workers
            self._require_same_settings(["workers"])

    def get_or_store_setting(self, name: str, count: int) -> int:
        """Return a count that the run chooses once: the file's if it has one, and otherwise `count`."""
        if self._saved_state:
            with _report_corruption(self._path):
                count = validation.integer(name, self._saved_state["settings"].get(name, count))
        if self:
            self._settings[name] = count
        return count

    @property
    def saved_settings(self) -> State:
        """The untrusted settings in the file, for migrations. Empty for a new run, and after `resume`."""
        return self._saved_state["settings"] if self._saved_state else {}

    def begin(
        self, *data: Any, token_hash: int | None = None, probe: Doubles | None = None
    ) -> np.random.Generator:
        """Check that the file is of this data, and return the generator as at the start of the run.

        `data` are the run's arrays and lists of keys. A cluster's tokens are not among those, so it passes
        `token_hash`. `probe` holds values of the run's weight function, whose last bits depend on the CPU.
        """
        self._data = {
            "data": _compute_digest(data) if self else None,
            "token_hash": token_hash,
            "probe": probe,
        }
        seed = self._seed
        if saved := self._saved_state:
            with _report_corruption(self._path):
                if migrations.has_combined_digest(saved, probe):
                    self._unverified_message = migrations.verify_combined_digest(
                        self._path, saved, _compute_digest((*data, probe))
                    )
                    is_same = True
                else:
                    is_same = saved["data"] == self._data["data"] and (
                        probe is None
                        or np.allclose(read_array(saved, "probe", np.float64, len(probe)), probe, 1e-9, 0)
                    )
                is_same &= saved["token_hash"] in (None, token_hash)
                seed = validation.integer("entropy", saved["entropy"], 0, 2**128)
            if not is_same:
                raise self._make_data_mismatch_error()
        self._entropy = np.random.SeedSequence(seed).entropy  # new only if the seed is None
        self._rng = np.random.default_rng(self._entropy)
        return self._rng

    def resume(self, restore: Callable[[State], None]) -> History:
        """Pass the stored snapshot to `restore`, if there is one."""
        if not (saved := self._saved_state):
            return History([])
        self._saved_state = None
        try:
            with _report_corruption(self._path):
                restore(saved["trainer"])
                self._rng.bit_generator.state = saved["generator"]
                losses = read_array(saved, "losses", np.float64, None).tolist()
                history = History(losses, validation.flag("is_stopped", saved["is_stopped"]))
        except FormatError as error:
            raise self._make_data_mismatch_error() if self._unverified_message else error from error.__cause__
        if self._unverified_message:
            warn(self._unverified_message)
        return history

    def save(self, snapshot: State, history: History) -> None:
        assert self._path is not None
        state = {
            "settings": self._settings,
            **self._data,
            "entropy": self._entropy,
            "start_version": self.start_version,
            "generator": self._rng.bit_generator.state,
            "losses": np.array(history.losses),
            "is_stopped": history.is_stopped,
            "trainer": snapshot,
        }
        container.write(self._path, _STORED_NAME, state)

    def _make_data_mismatch_error(self) -> ValueError:
        hint = migrations.get_tokenizer_hint(self.start_version)
        return ValueError(f"{self._path} is a checkpoint of other data. {hint}Delete it to start afresh.")

    def _require_same_settings(self, names: list[str]) -> None:
        for name in names if self._saved_state else ():
            with _report_corruption(self._path):
                saved, current = self.saved_settings[name], self._settings[name]
            if saved != current:
                raise ValueError(
                    f"{self._path} is a checkpoint of a run whose {name} was {saved!r:.60}, "
                    f"not {current!r:.60}. Use the same settings, or delete it to start afresh."
                )


def read_start_version(path: PathLike | None) -> int:
    """Return `Checkpoint.start_version`, for text that is read before the run begins."""
    state = _read_state(path)
    return int(state["start_version"]) if state else FORMAT_VERSION


def _read_state(path: PathLike | None) -> State | None:
    if path is None or not (target := check_output(path)).exists():
        return None
    stored_name, version, state = container.read(target, mmap=None)
    if stored_name != _STORED_NAME or not isinstance(state.get("settings"), dict):
        raise FormatError(
            f"{Path(path)} holds a {stored_name}, not a checkpoint. Give checkpoint= a file of its own."
        )
    with _report_corruption(path):
        migrations.upgrade_checkpoint(version, state)
        validation.integer("start_version", state["start_version"], 1, version)
    return state


@contextmanager
def _report_corruption(path: PathLike | None) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise FormatError(f"{path} is damaged ({error}). Delete it to start afresh.") from error


def _to_builtin(value: Any) -> Any:
    return "a function" if callable(value) else np.asarray(value).tolist()


def _compute_digest(data: tuple[Any, ...]) -> str:
    digest = hashlib.sha256()
    for item in data:
        array = item.reshape(-1) if isinstance(item, np.ndarray) else pack_keys(item)
        digest.update(len(array).to_bytes(8, "little"))
        for block_slice in spans(len(array), BLOCK):
            digest.update(np.ascontiguousarray(array[block_slice]).data)
    return digest.hexdigest()
