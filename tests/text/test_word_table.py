from itertools import product
from string import ascii_lowercase

import numpy as np

from negbench.text.characters import word_key
from negbench.text.english import LISTED, UNKNOWN, is_listed, word_bits, word_table


def test_every_word_gets_its_own_flags_and_no_other_word_is_found():
    spellings = ["".join(letters) for letters in product(ascii_lowercase, repeat=3)]
    words = {word: number % 256 for number, word in enumerate(spellings[::2])}
    table = word_table(words | {"<list> abc": LISTED})
    with np.errstate(over="ignore"):
        found = [word_bits(table, word_key(word)) for word in spellings]
        listed = [is_listed(table, word_key("<list>"), word_key(word)) for word in ("abc", "abd")]
    assert found == [words.get(word, UNKNOWN) for word in spellings]
    assert listed == [True, False]
