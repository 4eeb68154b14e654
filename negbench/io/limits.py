"""Sizes far above real use, past which an input is refused."""

MEGABYTE = 1 << 20

REVIEW_BYTES = 8 * MEGABYTE
ROW_BYTES = 32 * MEGABYTE
# For layouts that cannot be read piece by piece: a JSON array, a workbook, a piped Parquet file.
WHOLE_FILE_BYTES = 512 * MEGABYTE
# Review text packs about 3 to 1. A packed file may grow to the larger of these two bounds.
UNPACKED_BYTES = 256 * MEGABYTE
UNPACKED_RATIO = 200
