"""Rebuild the shipped antonym table: python scripts/build_antonyms.py WORDNET_ZIP"""

import sys
from pathlib import Path

from negbench.lexicon.antonyms import SHIPPED_ANTONYMS, write_antonym_table

if __name__ == "__main__":
    words = write_antonym_table(Path(sys.argv[1]), SHIPPED_ANTONYMS)
    print(f"Wrote {SHIPPED_ANTONYMS}: {words:,} words.")
