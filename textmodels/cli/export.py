"""`textmodels convert` and `plot`"""

from pathlib import Path

from . import common
from .common import Arguments, Commands

_FORMATS = ["native", "word2vec", "word2vec-binary", "glove", "fasttext"]


def register(commands: Commands) -> None:
    parser = common.add_command(commands, "convert", convert)
    common.add_vectors(parser, "IN")
    parser.add_argument("output", metavar="OUT")
    parser.add_argument("--format", choices=_FORMATS, help="default: by OUT's extension")

    parser = common.add_command(commands, "plot", plot)
    common.add_vectors(parser)
    parser.add_argument("words", nargs="+", metavar="WORD")
    parser.add_argument("-o", "--output", required=True, metavar="PNG", help="or an SVG or PDF file")
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--neighbours", type=int, metavar="N", help="of each word (default: 30 in all)")
    group.add_argument("--pairs", action="store_true", help="draw an arrow between each two words")


def convert(arguments: Arguments) -> None:
    """Write the vectors of a model or of any vector file in another format."""
    from ..io.files import inner_suffix
    from ..vectors.writing import infer_format

    is_known_extension = infer_format(arguments.output, has_subwords=False) != "native" or (
        inner_suffix(Path(arguments.output)) == ".safetensors"
    )
    if not (arguments.format or is_known_extension):
        raise ValueError(
            f"Give --format, or end the name {arguments.output} in .safetensors, .txt, .vec, .bin."
        )
    vectors = common.read_vectors(arguments)
    format = common.export_vectors(vectors, arguments.output, arguments.format)
    result = {"keys": len(vectors), "vector_size": vectors.vector_size, "format": format}
    line = f"{arguments.output}: {len(vectors):,} vectors of {vectors.vector_size} numbers, format {format}"
    common.report(arguments, result, [line])


def plot(arguments: Arguments) -> None:
    """Draw words and their neighbours in two dimensions."""
    from .. import plot
    from .._utils.optional_dependencies import require
    from ..io.atomic_write import atomic_write
    from ..io.outputs import IMAGES

    if (kind := Path(arguments.output).suffix.lower()) not in IMAGES:
        raise ValueError(f"The name {arguments.output} must end in .png, .svg or .pdf.")
    if arguments.pairs and len(arguments.words) % 2:
        raise ValueError(f"--pairs needs an even number of words, not {len(arguments.words)}.")
    figure = require("matplotlib.figure", "plot", "plot").Figure((8, 5.5), dpi=130, layout="constrained")
    vectors, ax = common.read_vectors(arguments), figure.subplots()
    keys = [common.key_in(vectors, word) for word in arguments.words]
    if arguments.pairs:
        plot.analogies(vectors, zip(keys[::2], keys[1::2], strict=True), ax=ax)
    else:
        count = min(10, 30 // len(keys)) if arguments.neighbours is None else arguments.neighbours
        plot.words(vectors, keys, neighbours=count, ax=ax)
    with atomic_write(arguments.output, IMAGES[kind]) as file:
        figure.savefig(file, format=kind[1:])
    common.report(arguments, {"output": arguments.output}, [arguments.output])
