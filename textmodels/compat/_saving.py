"""`save` and `load` for the adapters. A file has a pickle's attributes and stored keys, and no code."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from .._utils.caching import uncached
from .._utils.errors import FormatError, warn
from .._utils.types import PathLike, State
from ..io.outputs import MODEL, OutputKind
from ..io.signatures import is_pickle, read_prefix
from ..io.urls import to_local_path
from ..serialization import FORMAT_VERSION, container
from ..serialization.migrations.adapter_files import upgrade_adapter_file
from ..serialization.pickling import restore_attributes, split_stored_fields, stored_as
from ..serialization.registry import find_adapter_class, find_public_class, get_stored_name
from ..serialization.saveable import (
    MODEL_CODEC,
    Saveable,
    get_validated_state,
    load_model,
    report_corruption,
)
from ..serialization.values import ObjectCodec, UnserializableValue, pack_attributes, read_attributes
from ._unsupported import require_default

Function = TypeVar("Function", bound=Callable[..., Any])

_REPLACEABLE = MODEL | OutputKind("a pickle, as gensim saves", lambda path: is_pickle(read_prefix(path)))
_FUNCTIONS: dict[str, Callable[..., Any]] = {}  # the only ones that a file can name


def saved_by_name(function: Function) -> Function:
    _FUNCTIONS[f"function.{function.__name__}"] = function
    return function


@stored_as("compat.SaveLoad")
class SaveLoad:
    """Saves numbers, text, arrays, sparse matrices, collections of those, and other such objects."""

    _wrapped_class_name: str | None = None  # of the native class whose files `load` passes to `_wrap_native`
    _is_readable_as_native = True  # whether `textmodels.load` may open the file as the native model

    def save(
        self,
        fname_or_handle: PathLike,
        separately: object = None,
        sep_limit: int = 10 * 2**20,
        ignore: Collection[str] = frozenset(),
        pickle_protocol: int = 4,
    ) -> None:
        """Write one file, in which the attributes named in `ignore` are None."""
        path, model = _validate_path(fname_or_handle), self._get_native_model()
        state = {} if model is None else get_validated_state(model)
        record = _AdapterCodec(model).encode_adapter(self, ignore)
        model_name = None if model is None else get_stored_name(type(model))
        state["adapter"] = {"class": get_stored_name(type(self)), "model_class": model_name, **record}
        is_native_file = model_name is not None and self._is_readable_as_native
        container.write(
            path, str(model_name) if is_native_file else state["adapter"]["class"], state, _REPLACEABLE
        )

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None) -> Self:
        require_default(mmap=(mmap or "r", "r"))
        if is_pickle(read_prefix(path := _validate_path(fname))):
            raise FormatError(
                f"{fname} is a Python pickle, as gensim saves, which can run code and is never opened. "
                "Load it with gensim once, and export it with save_word2vec_format, save_facebook_model or "
                "save_as_text; or train again."
            )
        stored_name, version, state = container.read(path, bool(mmap))
        with report_corruption(fname, stored_name):
            upgrade_adapter_file(stored_name, version, state)
            record = state.get("adapter", {"class": None, "model_class": stored_name})
            saved_class, model_name = find_adapter_class(record["class"]), record["model_class"]
        if not (stored_name == cls._wrapped_class_name if saved_class is None else cls._opens(saved_class)):
            hint = "textmodels.load" if saved_class is None else f"{saved_class.__name__}.load"
            raise FormatError(
                f"{fname} holds a {stored_name}, not a {cls.__name__} of textmodels.compat. Use {hint}."
            )
        with report_corruption(fname, stored_name):
            model = model_name and load_model(find_public_class(model_name), version, state)
            if saved_class is None:
                return cls._wrap_native(model)
            target_class = cls if issubclass(cls, saved_class) else saved_class
            return cast(Self, _AdapterCodec(model, version).decode_adapter(target_class, record))

    def __getstate__(self) -> State:
        return uncached(self)

    def _check(self) -> None:
        """Raise ValueError if the attributes are inconsistent."""

    def _get_native_model(self) -> Saveable | None:
        """Return the native object that this adapter wraps. It is the top level of the file."""
        return None

    @classmethod
    def _create_empty(cls) -> Self:
        """Return the instance on which `load` sets the stored attributes."""
        return cls.__new__(cls)

    @classmethod
    def _opens(cls, saved: type) -> bool:
        return issubclass(saved, cls) or saved is find_adapter_class(get_stored_name(cls))

    @classmethod
    def _wrap_native(cls, model: Any) -> Self:
        raise NotImplementedError


class _AdapterCodec:
    """Stores adapters and their functions. The file's native `model` and its `wv` are stored by reference."""

    def __init__(self, model: Any, version: int = FORMAT_VERSION) -> None:
        self._references = {} if model is None else {"model": model, "model.wv": vars(model).get("wv", model)}
        self._version, self._codec = version, ObjectCodec(self._encode_object, self._decode_object)

    def encode_adapter(self, adapter: SaveLoad, ignore: Collection[str] = ()) -> State:
        attributes = {
            name: None if name in ignore else value for name, value in adapter.__getstate__().items()
        }
        attributes, fields = split_stored_fields(type(adapter), attributes)
        while True:
            try:
                packed_attributes = pack_attributes(attributes, self._codec)
                return {"attributes": packed_attributes, "fields": pack_attributes(fields, self._codec)}
            except UnserializableValue as error:
                name = error.attribute_name
                if not self._references or name not in attributes:
                    raise ValueError(f"{error} Pass ignore=[{name!r}], or pickle the object.") from None
                del attributes[name]  # The native model alone determines the results, so it is still saved.
                if not hasattr(adapter._create_empty(), name):
                    warn(f"{error} It is left out. To keep it, pickle the object.")

    def decode_adapter(self, cls: type[SaveLoad], record: State) -> SaveLoad:
        attributes, fields = (read_attributes(record[key], self._codec) for key in ("attributes", "fields"))
        adapter = cls._create_empty()
        vars(adapter).update(restore_attributes(get_stored_name(cls), self._version, attributes, fields))
        adapter._check()
        return adapter

    def _encode_object(self, value: object) -> tuple[str, State] | None:
        for name, known in (self._references | _FUNCTIONS).items():
            if value is known:
                return name, {}
        if isinstance(value, SaveLoad):
            return get_stored_name(type(value)), self.encode_adapter(value)
        return MODEL_CODEC.encode(value)

    def _decode_object(self, name: str, state: State) -> Any:
        if name in (known := self._references | _FUNCTIONS):
            return known[name]
        cls = find_adapter_class(name)
        return MODEL_CODEC.decode(name, state) if cls is None else self.decode_adapter(cls, state)


def _validate_path(fname: PathLike) -> Path:
    if hasattr(fname, "write"):
        raise TypeError("save and load take the name of a file. For an open one, use pickle.")
    return to_local_path(fname)
