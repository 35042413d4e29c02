"""`save` and `load` for every class that converts itself to a state of JSON values and arrays."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from .._utils.errors import FormatError, NotFittedError, warn
from .._utils.types import PathLike, State
from ..io.files import inner_suffix
from ..io.outputs import MODEL, check_output
from . import FORMAT_VERSION, container
from .edits import find_lost_edits
from .migrations.upgrade import upgrade_file
from .registry import find_public_class, get_builtin_class, get_stored_name
from .subclasses import find_extra_attributes, pack_extra_attributes, set_extra_attributes
from .values import ObjectCodec, read_attributes

Component = TypeVar("Component", bound="Saveable")

_TEXT_SUFFIXES = {".txt", ".vec", ".csv", ".tsv", ".json", ".jsonl", ".html"}


class Saveable(ABC):
    def save(self, path: PathLike) -> None:
        """Write this object to one file, atomically.

        Parameters
        ----------
        path : the file. It is compressed if its name ends in .gz, .bz2 or .xz. An existing file is replaced
            only if it is a textmodels file.

        Examples
        --------
        >>> tm.TfIdf().fit(["red fox", "blue jay"]).save("model.safetensors")
        """
        save_state(path, self, get_validated_state(self))

    @classmethod
    def load(cls, path: PathLike, *, mmap: bool = False) -> Self:
        """Open a file that `save` wrote for this class.

        Parameters
        ----------
        path : the file.
        mmap : if true, arrays are read-only views of the file, which processes share.

        Examples
        --------
        >>> tm.TfIdf().fit(["red fox", "blue jay"]).save("model.safetensors")
        >>> model = tm.TfIdf.load("model.safetensors")
        """

        def require_own_class(stored_name: str) -> type:
            if stored_name != (expected_name := get_stored_name(cls)):
                raise FormatError(
                    f"{path} holds a {stored_name}, not a {expected_name}. Open it with tm.load."
                )
            return cls

        loaded: Self = load_file(path, mmap, require_own_class)
        return loaded

    @abstractmethod
    def _state(self) -> State: ...

    @classmethod
    @abstractmethod
    def _from_state(cls, state: State) -> Self:
        """Return the object of an untrusted `state` of the current version, or raise ValueError."""


def get_state(component: Saveable) -> State:
    """Return the state of an object that a model stores inside its own."""
    return component._state()


def load_from_state(cls: type[Component], state: State) -> Component:
    """The inverse of `get_state`."""
    return cls._from_state(state)


def get_validated_state(model: Saveable) -> State:
    """Return the state of `model`, with a subclass's attributes. Raise if it would load as another model."""
    state, prefix = model._state(), f"This {type(model).__name__} was edited, and is not saved"
    hint = " To keep only the vectors, save its wv." if "wv" in vars(model) else ""
    try:
        reloaded = get_builtin_class(type(model))._from_state(state)
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{prefix}, since it could not be loaded again: {error}{hint}") from error
    if names := " and ".join(find_lost_edits(model, reloaded)):
        raise ValueError(
            f"{prefix}, since its {names} would load differently. Undo the edit, or pickle it.{hint}"
        )
    if extra_attributes := find_extra_attributes(model, reloaded):
        state |= {"extra": pack_extra_attributes(model, extra_attributes, MODEL_CODEC)}
    for name in "tokenizer_", "tokenizer":
        tokenizer, saved = (vars(each).get(name) for each in (model, reloaded))
        if callable(getattr(tokenizer, "base", tokenizer)) and getattr(saved, "base", saved) is None:
            warn(
                f"{name} is a function, and a file cannot hold code. After loading, the "
                f"{type(model).__name__} accepts only tokens. To keep the function, pickle it."
            )
            break
    return state


def validate_model_path(path: PathLike) -> None:
    """Raise if a model cannot be saved as `path`. A command calls this before it trains."""
    check_output(path, MODEL)
    if (suffix := inner_suffix(Path(path))) in _TEXT_SUFFIXES:
        raise ValueError(
            f"{path} ends in {suffix}, but this is a binary format. Choose a name such as model.safetensors. "
            "Word vectors are exported as text by wv.save, with a name that ends in .txt or .vec."
        )


def save_state(path: PathLike, model: Saveable, state: State) -> None:
    validate_model_path(path)
    container.write(path, get_stored_name(type(model)), state)


def load_file(path: PathLike, mmap: bool | None, get_class: Callable[[str], object]) -> Any:
    """Return the object in the file. `get_class` maps the stored name to the class to instantiate."""
    stored_name, version, state = container.read(path, mmap)
    if stored_name == "Checkpoint":
        raise FormatError(
            f"{path} is a checkpoint, not a model. Pass it to fit as checkpoint= to finish the run."
        )
    if stored_name.startswith("compat."):
        raise FormatError(f"{path} holds a {stored_name}. Open it with the load method of that class.")
    cls = get_class(stored_name)
    if not (isinstance(cls, type) and issubclass(cls, Saveable)):
        raise FormatError(
            f"{path} holds a {stored_name!r}, which this release does not know. Use a newer one."
        )
    with report_corruption(path, stored_name):
        return load_model(cls, version, state)


def load_model(cls: type[Component], version: int, state: State) -> Component:
    """Return the object of an untrusted `state` in format `version`, with a subclass's attributes."""
    upgrade_file(get_stored_name(cls), version, state)
    extra_attributes = read_attributes(state["extra"], MODEL_CODEC) if "extra" in state else {}
    model = cls._from_state(state | {"extra": extra_attributes})
    set_extra_attributes(model, extra_attributes)
    return model


@contextmanager
def report_corruption(path: PathLike, stored_name: str) -> Iterator[None]:
    """Convert the errors that an invalid state causes to `FormatError`."""
    try:
        yield
    except KeyError as error:
        raise FormatError(f"{path} is damaged: its {stored_name} lacks {error}.") from error
    except (TypeError, ValueError, LookupError, AttributeError, RecursionError) as error:
        raise FormatError(f"{path} is damaged: {error}") from error


def _encode_model(value: object) -> tuple[str, State] | None:
    """Return None unless `value` is a fitted model. The caller's error then names the attribute."""
    if isinstance(value, Saveable):
        with suppress(NotFittedError):
            return get_stored_name(type(value)), get_validated_state(value)
    return None


def _decode_model(stored_name: str, state: State) -> Saveable:
    cls: type[Saveable] | None = find_public_class(stored_name)
    if cls is None or not issubclass(cls, Saveable):
        raise ValueError(f"{stored_name!r} is not a class of textmodels.")
    return load_model(cls, FORMAT_VERSION, state)


MODEL_CODEC = ObjectCodec(_encode_model, _decode_model)
