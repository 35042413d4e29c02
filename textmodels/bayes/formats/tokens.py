"""The words and marks of a text format, one after another."""

import re
from typing import NoReturn

from .source import Source

_OPENING, _CLOSING = ("(", "["), (")", "]")


class Tokens:
    """`pattern` matches a token as its one group, or a comment. What it leaves must be blank."""

    def __init__(self, source: Source, pattern: re.Pattern[str]) -> None:
        self._source = source
        self._matches = (match for match in pattern.finditer(source.text) if match[1])
        self._counted, self._line = 0, 1
        self._advance()

    @property
    def line(self) -> int:
        """Of the next token."""
        start = self._match.start() if self._match else len(self._source.text.rstrip())
        self._line += self._source.text.count("\n", self._counted, start)
        self._counted = start
        return self._line

    def fail(self, expected: str) -> NoReturn:
        found = repr(self.next[:40]) if self.next else "the end of the file. It may be cut short"
        self._source.fail(self.line, f"expected {expected}, found {found}.")

    def take(self, expected: str = "more") -> str:
        if not (token := self.next):
            self.fail(expected)
        self._advance()
        return token

    def skip(self, token: str) -> bool:
        """Take the next token if it is this one, in any case."""
        return self.next.lower() == token and bool(self.take())

    def expect(self, token: str) -> None:
        if not self.skip(token):
            self.fail(repr(token))

    def until(self, closing: str, forbidden: str = "{};") -> list[str]:
        """The tokens before `closing`, which is taken too."""
        found, stops = [], {closing, "", *forbidden}
        while self.next not in stops:
            found.append(self.next)
            self._advance()
        self.expect(closing)
        return found

    def names_until(self, closing: str) -> list[str]:
        """The same, where brackets and what they enclose are part of a name, as in (0,10] or dose[mg]."""
        found: list[str] = []
        depth, end, last = 0, -1, ","
        while self._match and self.next not in ("{", "}", ";") and (depth or self.next != closing):
            start, token = self._match.start(1), self.next
            touches = start == end and "," not in (last, token) and (token in _OPENING or last in _CLOSING)
            if depth or touches:
                found[-1] += self._source.text[end:start] + token
            else:
                found.append(token)
            end, last, starts = self._match.end(1), token, last == ","
            self._advance()
            if (token == "]" and starts and not depth) or (token == "[" and depth and self.next in ",})"):
                depth += 1 if token == "]" else -1  # an interval in the French way, such as ]0,5[
            else:
                depth = max(0, depth + (token in _OPENING) - (token in _CLOSING))
        self.expect(closing)
        return found

    def _advance(self) -> None:
        self._match = next(self._matches, None)
        self.next: str = self._match[1] if self._match else ""
        if self.next in ('"', "/*"):
            self._source.fail(self.line, f"this {self.next} is never closed.")


def unquoted(token: str) -> str:
    return token[1:-1] if token.startswith('"') else token
