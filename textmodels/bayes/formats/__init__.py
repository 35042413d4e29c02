"""The file formats of other tools, chosen by extension."""

from pathlib import Path
from types import ModuleType

from ..._utils.types import PathLike
from ...io import outputs
from ...io.atomic_write import compressed_write
from ...io.files import inner_suffix
from ...io.urls import redact_url, to_local_path
from ..variable import Variable, parents_first
from . import bif, hugin, names, uai, xdsl, xmlbif
from .source import Source

FORMATS: dict[str, ModuleType] = {
    ".bif": bif,
    ".xmlbif": xmlbif,
    ".bifxml": xmlbif,
    ".xml": xmlbif,
    ".net": hugin,
    ".oobn": hugin,
    ".uai": uai,
    ".xdsl": xdsl,
}


def names_a_network(path: PathLike) -> bool:
    return inner_suffix(Path(path)) in FORMATS


def is_native(path: PathLike) -> bool:
    if Path(path).suffix.lower() == ".safetensors":
        return True
    if not names_a_network(path):
        raise ValueError(
            f"{redact_url(str(path))}: the name of a network's file ends in {', '.join(FORMATS)} "
            "or .safetensors."
        )
    return False


def read(path: PathLike, encoding: str | None) -> list[Variable]:
    source, module = Source(to_local_path(path), encoding), FORMATS[inner_suffix(Path(path))]
    if module is bif and source.text.lstrip().startswith("<"):  # Weka and JavaBayes call XMLBIF files .bif.
        module = xmlbif
    module.read(source)
    return parents_first(names.restore_labels(source.variables(), source.text, module is not uai))


def write(path: PathLike, variables: list[Variable]) -> None:
    module = FORMATS[inner_suffix(Path(path))]
    if inner_suffix(Path(path)) == ".oobn":
        raise ValueError(f"{path}: Hugin's classes are only read. Write a .net file, which Hugin opens too.")
    if module is uai and {variable.name for variable in variables} == set(map(str, range(len(variables)))):
        variables = sorted(variables, key=lambda variable: int(variable.name))  # as in the file that was read
    lines = list(module.write(variables))
    if note := names.note(variables, module is not uai):
        lines.append(module.COMMENT.format(note))
    with compressed_write(path, outputs.NETWORK) as file:
        file.write("\n".join([*lines, ""]).encode())
    if module in (bif, hugin):
        names.warn_unless_portable(path, variables, module.is_portable)
