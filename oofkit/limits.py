"""Sizes past which input is refused. Each is well above what competitions bring."""

CLASSES = 10_000
FOLDS = 1_000
REPEATS = 100
COLUMNS = 100_000
METADATA_BYTES = 16 * 2**20
NAME_BYTES = 150
ARCHIVE_BYTES = 200 * 2**30
ARCHIVE_RATIO = 500
ARCHIVE_FILES = 1_000_000
ARCHIVE_DEPTH = 3
