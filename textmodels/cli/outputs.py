"""Validation of a command's output paths, before the command reads or trains anything."""

from pathlib import Path

from ..io import outputs
from ..io.outputs import OutputKind
from .common import Arguments, expand_pattern

# The arguments that name input files, for each command that writes files.
_INPUT_ARGUMENTS = {
    "train": ["corpus", "stop_words"],
    "topics": ["corpus", "stop_words", "seed_words", "apply"],
    "classify": ["train", "test", "stop_words", "apply"],
    "learn": ["rows"],
    "convert": ["model"],
    "plot": ["model"],
}
_OUTPUT_ARGUMENTS = ["output", "checkpoint", "rows", "html", "report"]
# Input tables are CSV too, so only the header identifies an earlier output.
_ROWS = OutputKind.from_pattern(
    "an earlier output of --rows", rb"document,(topic,topic_|(label,)?predicted,)"
)


def check_outputs(arguments: Arguments) -> None:
    """Raise if an output would replace an input, another output, or a file of another kind."""
    input_arguments = _INPUT_ARGUMENTS.get(arguments.command, [])
    used_paths = [path for name in input_arguments for path in _resolve_inputs(getattr(arguments, name))]
    for name in _OUTPUT_ARGUMENTS:
        if name in input_arguments or (path := getattr(arguments, name, None)) is None:
            continue
        if (target := outputs.check_output(path)) in used_paths:
            raise ValueError(
                f"{path} is also an input or another output, and would be lost. Choose another name."
            )
        if directory := next((parent for parent in target.parents if parent in used_paths), None):
            raise ValueError(
                f"{path} is inside the input directory {directory}, whose files are all read as text. "
                "Choose a path outside it."
            )
        _check_output_kind(arguments, name, path)
        used_paths.append(target)


def _resolve_inputs(value: str | list[str] | None) -> list[Path]:
    names = [value] if isinstance(value, str) else value or []
    return [path.resolve() for name in names for path in expand_pattern(name)]


def _check_output_kind(arguments: Arguments, name: str, path: str) -> None:
    from ..serialization.saveable import validate_model_path

    suffix = Path(path).suffix.lower()
    if name != "output":  # A checkpoint is read, and so validated, before training.
        outputs.check_output(path, {"rows": _ROWS, "html": outputs.HTML, "report": outputs.HTML}.get(name))
    elif arguments.command == "plot":
        outputs.check_output(path, outputs.IMAGES.get(suffix))
    elif arguments.command == "learn" and suffix != ".safetensors":
        outputs.check_output(path, outputs.NETWORK)
    elif arguments.command == "train" and (kind := _get_vector_kind(path, arguments.model == "fasttext")):
        outputs.check_output(path, kind)
    elif arguments.command != "convert":  # Its format depends on its input, and it trains nothing.
        validate_model_path(path)


def _get_vector_kind(path: str, has_subwords: bool) -> OutputKind | None:
    """Return None if `path` implies the native format."""
    from ..vectors.fasttext_files import FASTTEXT_FILE
    from ..vectors.writing import VECTOR_FILE, infer_format

    return {"native": None, "fasttext": FASTTEXT_FILE}.get(infer_format(path, has_subwords), VECTOR_FILE)
