"""Porter's (1980) stemmer, with the later changes of its author that gensim follows and Snowball does not.

Those are the rules for "bli" and "logi", and that words of two letters stay as they are.
"""

from collections.abc import Iterable
from functools import lru_cache


def _rules(pairs: str) -> dict[str, str]:
    """From each suffix to what replaces it."""
    return dict(pair.partition(">")[::2] for pair in pairs.split())


_LONGEST_SUFFIX = 7
_STEP_2 = _rules(
    "ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble alli>al entli>ent eli>e ousli>ous "
    "ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous aliti>al iviti>ive "
    "biliti>ble logi>log"
)
_STEP_3 = _rules("icate>ic ative alize>al iciti>ic ical>ic ful ness")
_STEP_4 = _rules("al ance ence er ic able ible ant ement ment ent sion>s tion>t ou ism ate iti ous ive ize")


class PorterStemmer:
    def stem(self, w: str) -> str:
        return _stem(w)

    def stem_sentence(self, txt: str) -> str:
        return " ".join(map(_stem, txt.split()))

    def stem_documents(self, docs: Iterable[str]) -> list[str]:
        return list(map(self.stem_sentence, docs))


@lru_cache(maxsize=1 << 17)
def _stem(word: str) -> str:
    if len(word := word.lower()) <= 2:
        return word
    word = _without_inflection(word)
    if word.endswith("y") and "v" in _form(word[:-1]):
        word = word[:-1] + "i"
    word = _replaced(_replaced(_replaced(word, _STEP_2, 1), _STEP_3, 1), _STEP_4, 2)
    if word.endswith("e") and _measure(word[:-1]) > _ends_short(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


def _without_inflection(word: str) -> str:
    if word.endswith(("sses", "ies")):
        word = word[:-2]
    elif not word.endswith("ss"):
        word = word.removesuffix("s")
    if word.endswith("eed"):
        return word[:-1] if _measure(word[:-3]) else word
    stem = word[:-2] if word.endswith("ed") else word.removesuffix("ing")
    if stem == word or "v" not in _form(stem):
        return word
    if stem[-2:] == stem[-1] * 2 and _form(stem)[-1] == "c":
        return stem if stem[-1] in "lsz" else stem[:-1]
    needs_e = stem.endswith(("at", "bl", "iz")) or (_measure(stem) == 1 and _ends_short(stem))
    return stem + "e" if needs_e else stem


def _replaced(word: str, rules: dict[str, str], least_measure: int) -> str:
    for length in range(min(len(word), _LONGEST_SUFFIX), 1, -1):
        if (replacement := rules.get(word[-length:])) is not None:
            stem = word[:-length]
            measured = stem + replacement if rules is _STEP_4 else stem  # The s or t of "ion" is the stem's.
            return stem + replacement if _measure(measured) >= least_measure else word
    return word


def _form(word: str) -> str:
    """A "v" for each vowel, and a "c" for each consonant. After a consonant, y is a vowel."""
    form = ""
    for letter in word:
        form += "v" if letter in "aeiou" or (letter == "y" and form.endswith("c")) else "c"
    return form


def _measure(stem: str) -> int:
    return _form(stem).count("vc")


def _ends_short(stem: str) -> bool:
    return _form(stem).endswith("cvc") and stem[-1] not in "wxy"
