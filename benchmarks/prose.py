"""Made-up text whose words are as unevenly common as a language's, so that search has real work."""

import random
from itertools import accumulate

_chance = random.Random(1)
_SYLLABLES = [first + second for first in "bdfgklmnprstv" for second in "aeiou"]
_WORDS = ["".join(_chance.choices(_SYLLABLES, k=2 + rank % 3)) for rank in range(30_000)]
_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


def sentence(words: int = 16) -> str:
    return " ".join(_chance.choices(_WORDS, cum_weights=_WEIGHTS, k=words)).capitalize() + "."


def paragraph(sentences: int = 4) -> str:
    return " ".join(sentence() for _ in range(sentences))
