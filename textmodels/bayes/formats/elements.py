"""XML as elements that know their line. Entities are refused, so a file cannot expand or fetch anything."""

from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

from .source import Source

MAX_DEPTH = 100
COMMENT = "<!-- {} -->"
DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'


@dataclass
class Element:
    """Tags and the names of attributes are in lower case."""

    tag: str
    line: int
    attributes: dict[str, str]
    children: list["Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    def all(self, *tags: str) -> list["Element"]:
        return [child for child in self.children if child.tag in tags]

    def texts(self, *tags: str) -> list[str]:
        return ["".join(child.pieces).strip() for child in self.all(*tags)]

    def only(self, source: Source, tag: str) -> "Element":
        if len(found := self.all(tag)) != 1:
            source.fail(self.line, f"<{self.tag}> needs one <{tag}>, and has {len(found)}.")
        return found[0]

    def text(self, source: Source, tag: str) -> str:
        return "".join(self.only(source, tag).pieces).strip()


def parse(source: Source, root: str) -> Element:
    parser, open_elements = expat.ParserCreate("utf-8"), [Element("", 1, {})]

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(open_elements) > MAX_DEPTH:
            source.fail(parser.CurrentLineNumber, f"elements are nested over {MAX_DEPTH} deep.")
        element = Element(
            tag.lower(), parser.CurrentLineNumber, {k.lower(): v for k, v in attributes.items()}
        )
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def refuse_entity(name: str, *details: object) -> NoReturn:
        source.fail(
            parser.CurrentLineNumber, f"the XML entity {name!r} is refused: write its text in its place."
        )

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda tag: open_elements.pop()
    parser.CharacterDataHandler = lambda text: open_elements[-1].pieces.append(text)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(source.text.encode("utf-8", "surrogatepass"), True)
    except expat.ExpatError as error:
        hint = (
            "" if source.text.isascii() else " If it is not in the encoding that it declares, pass encoding=."
        )
        source.fail(error.lineno, f"malformed XML: {expat.ErrorString(error.code)}.{hint}")
    if (top := open_elements[0].children[0]).tag != root:
        source.fail(top.line, f"this is XML, but it starts with <{top.tag}> where <{root}> is needed.")
    return top
