"""Index the shipped lexicon again, after a change to it or to the tokeniser."""

from negbench.lexicon.shipped import INDEX, write_index

if __name__ == "__main__":
    write_index()
    print(f"Wrote {INDEX}: {INDEX.stat().st_size:,} bytes.")
