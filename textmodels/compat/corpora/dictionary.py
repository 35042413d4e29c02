"""Numbers the words of a corpus as gensim does: by the document that has them first, and then by spelling."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, repeat
from typing import Any

from ..._utils.errors import FormatError
from ..._utils.types import PathLike
from ...io.atomic_write import compressed_write
from ...io.files import TextReader
from ...io.outputs import OutputKind
from ...io.urls import to_local_path
from ...serialization.pickling import stored_as
from .._bow import Bags
from .._saving import SaveLoad
from ..interfaces import TransformationABC
from ..utils import grouper, revdict

_DOCUMENTS_BETWEEN_PRUNINGS = 10_000

_DICTIONARY_FILE = OutputKind.from_pattern(
    "a dictionary as text", rb"(\d+\r?\n)?(\d+\t[^\t\n]*\t\d+\r?\n|\Z)"
)


@stored_as("compat.Dictionary")
class Dictionary(SaveLoad, Mapping[int, str]):
    """From ids to words. `cfs` and `dfs` count each id's tokens and documents."""

    def __init__(self, documents: Iterable[Any] | None = None, prune_at: int | None = 2_000_000) -> None:
        self.token2id: dict[str, int] = {}
        self.id2token: dict[int, str] = {}  # It is filled at the first look-up.
        self.cfs: dict[int, int] = {}
        self.dfs: dict[int, int] = {}
        self.num_docs = self.num_pos = self.num_nnz = 0
        if documents is not None:
            self.add_documents(documents, prune_at)

    def __getitem__(self, tokenid: int) -> str:
        if len(self.id2token) != len(self.token2id):
            self.id2token = revdict(self.token2id)
        return self.id2token[tokenid]

    def __iter__(self) -> Iterator[int]:
        return iter(self.keys())

    def __len__(self) -> int:
        return len(self.token2id)

    def __str__(self) -> str:
        return f"Dictionary<{len(self)} unique tokens: {list(self.token2id)[:5]}{'...' * (len(self) > 5)}>"

    def keys(self) -> list[int]:  # type: ignore[override]
        return list(self.token2id.values())

    def iterkeys(self) -> Iterator[int]:
        return iter(self)

    def itervalues(self) -> Iterator[str]:
        return iter(self.values())

    def iteritems(self) -> Iterator[tuple[int, str]]:
        return iter(self.items())

    @staticmethod
    def from_documents(documents: Iterable[Any]) -> "Dictionary":
        return Dictionary(documents)

    def add_documents(self, documents: Iterable[Any], prune_at: int | None = 2_000_000) -> None:
        """Past `prune_at` words, the rarest are dropped on the way."""
        for some in grouper(map(_tokens, documents), _DOCUMENTS_BETWEEN_PRUNINGS):
            if prune_at is not None and len(self) > prune_at:
                self.filter_extremes(no_below=0, no_above=1.0, keep_n=prune_at)
            self._count(some)

    def doc2bow(self, document: Any, allow_update: bool = False, return_missing: bool = False) -> Any:
        """Pairs of an id and a count, by id. With `return_missing`, also the counts of the unknown words."""
        tokens = _tokens(document)
        missing = Counter(token for token in tokens if token not in self.token2id) if return_missing else {}
        if allow_update:
            self._count([tokens])
        counts: Counter[Any] = Counter(map(self.token2id.get, tokens))
        del counts[None]
        return (
            (sorted(counts.items()), dict(sorted(missing.items())))
            if return_missing
            else sorted(counts.items())
        )

    def doc2idx(self, document: Any, unknown_word_index: int = -1) -> list[int]:
        return list(map(self.token2id.get, _tokens(document), repeat(unknown_word_index)))

    def filter_extremes(
        self,
        no_below: int = 5,
        no_above: float = 0.5,
        keep_n: int | None = 100_000,
        keep_tokens: Iterable[str] | None = None,
    ) -> None:
        """Of the words in from `no_below` documents to a share of `no_above`, keep the top `keep_n`."""
        kept = {self.token2id[token] for token in keep_tokens or () if token in self.token2id}
        most, frequency = int(no_above * self.num_docs), self.dfs.get
        good = [i for i in self if i in kept or no_below <= frequency(i, 0) <= most]
        good.sort(key=lambda i: self.num_docs if i in kept else frequency(i, 0), reverse=True)
        self.filter_tokens(good_ids=good[:keep_n])

    def filter_n_most_frequent(self, remove_n: int) -> None:
        self.filter_tokens(bad_ids=sorted(self, key=lambda i: self.dfs.get(i, 0), reverse=True)[:remove_n])

    def filter_tokens(
        self, bad_ids: Iterable[int] | None = None, good_ids: Iterable[int] | None = None
    ) -> None:
        """The words that stay get new ids."""
        kept = set(self if good_ids is None else good_ids).difference(() if bad_ids is None else bad_ids)
        self.token2id = {token: i for token, i in self.token2id.items() if i in kept}
        self.compactify()

    def compactify(self) -> None:
        self._renumber({old: new for new, old in enumerate(sorted(self))})

    def patch_with_special_tokens(self, special_token_dict: Mapping[str, int]) -> None:
        """Give these tokens these ids. The words that had them get others, and keep their counts."""
        self.token2id = {token: i for token, i in self.token2id.items() if token not in special_token_dict}
        taken = {*self, *special_token_dict.values()}
        free = (i for i in range(len(taken) + len(special_token_dict)) if i not in taken)
        ids = set(self)
        moved = {i: next(free) for i in special_token_dict.values() if i in ids}
        self._renumber({i: moved.get(i, i) for i in self})
        self.token2id.update(special_token_dict)

    def most_common(self, n: int | None = None) -> list[tuple[str, int]]:
        return [(self[i], count) for i, count in sorted(self.cfs.items(), key=lambda p: (-p[1], p[0]))[:n]]

    def merge_with(self, other: Mapping[int, str]) -> "VocabTransform":
        """Add the words and counts of `other`. Returns what turns its bags into this dictionary's."""
        new_ids = {i: self.token2id.setdefault(token, len(self)) for i, token in other.items()}
        for name in "dfs", "cfs":
            ours, theirs = getattr(self, name), getattr(other, name, {})
            ours.update({new: ours.get(new, 0) + theirs.get(old, 0) for old, new in new_ids.items()})
        for name in "num_docs", "num_nnz", "num_pos":
            setattr(self, name, getattr(self, name) + getattr(other, name, 0))
        return VocabTransform(new_ids)

    def save_as_text(self, fname: PathLike, sort_by_word: bool = True) -> None:
        """The number of documents, and then a line for each word: its id, itself and its documents."""
        if broken := [token for token in self.token2id if not {"\t", "\n", "\r"}.isdisjoint(token)]:
            raise ValueError(f"This format cannot hold the token {broken[0]!r}. Use save.")
        pairs = sorted(self.token2id.items(), key=None if sort_by_word else lambda p: -self.dfs.get(p[1], 0))
        with compressed_write(fname, _DICTIONARY_FILE) as file:
            file.write(f"{self.num_docs}\n".encode())
            file.writelines(f"{i}\t{token}\t{self.dfs.get(i, 0)}\n".encode() for token, i in pairs)

    @staticmethod
    def load_from_text(fname: PathLike) -> "Dictionary":
        result = Dictionary()
        for number, line in enumerate(TextReader().lines(to_local_path(fname)), 1):
            if number == 1 and line.strip().isdecimal():
                result.num_docs = int(line)
            elif line:
                cells = line.split("\t")
                if len(cells) != 3 or not (cells[0] + cells[2]).isdecimal() or cells[1] in result.token2id:
                    raise FormatError(f"{fname}, line {number}: an id, a new word and a count are needed.")
                result.token2id[cells[1]], result.dfs[int(cells[0])] = int(cells[0]), int(cells[2])
        return result

    @staticmethod
    def from_corpus(corpus: Iterable[Any], id2word: Mapping[int, str] | None = None) -> "Dictionary":
        """From bags. Without `id2word`, an id's word is its digits."""
        result, frequencies = Dictionary(), Counter[int]()
        for bag in corpus:
            frequencies.update(i for i, _ in bag)
            result.num_docs, result.num_nnz = result.num_docs + 1, result.num_nnz + len(bag)
            result.num_pos += sum(count for _, count in bag)
        if id2word is None:
            id2word = {i: str(i) for i in range(max(frequencies, default=-1) + 1)}
        result.token2id = revdict(id2word)
        result.dfs = dict.fromkeys(result, 0) | dict(frequencies)
        return result

    def _count(self, documents: list[list[str]]) -> None:
        distinct = list(map(set, documents))
        for tokens in distinct:
            for token in sorted(tokens.difference(self.token2id)):
                self.token2id[token] = len(self.token2id)
        for counts, tokens_by_document in (self.cfs, documents), (self.dfs, distinct):
            for token, count in Counter(chain.from_iterable(tokens_by_document)).items():
                i = self.token2id[token]
                counts[i] = counts.get(i, 0) + count
        self.num_docs += len(documents)
        self.num_pos += sum(map(len, documents))
        self.num_nnz += sum(map(len, distinct))

    def _renumber(self, new_ids: dict[int, int]) -> None:
        self.token2id, self.id2token = {token: new_ids[i] for token, i in self.token2id.items()}, {}
        self.cfs, self.dfs = (
            {new_ids[i]: count for i, count in counts.items() if i in new_ids}
            for counts in (self.cfs, self.dfs)
        )


@stored_as("compat.VocabTransform")
class VocabTransform(TransformationABC):
    """Gives a bag's words new ids, and drops those that have none."""

    def __init__(self, old2new: dict[int, int], id2token: Mapping[int, str] | None = None) -> None:
        self.old2new, self.id2token = old2new, id2token

    def _transform(self, bags: Bags) -> Bags:
        new = self.old2new
        return Bags.of([sorted((new[i], weight) for i, weight in bag if i in new) for bag in bags.lists()])


def _tokens(document: Any) -> list[str]:
    if isinstance(document, str | bytes) or not isinstance(document, Iterable):
        raise TypeError(f"A document must be a list of tokens, not {document!r:.40}. Split it first.")
    tokens = list(document)
    if set(map(type, tokens)) <= {str}:
        return tokens
    if others := [token for token in tokens if not isinstance(token, str | bytes)]:
        raise TypeError(f"A token must be a string, not {others[0]!r:.40}.")
    return [token.decode() if isinstance(token, bytes) else str(token) for token in tokens]
