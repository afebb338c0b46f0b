"""Bytes or a file to a recording. HTTP, import, inspect, training and back-tests all read through here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from types import MappingProxyType

from gearwatch.core.errors import InvalidInputError, TooLargeError, UnsupportedFormatError
from gearwatch.core.signal.waveform import MAX_VALUES, Recording
from gearwatch.formats.contents import Contents, Selection

MAX_FILE_BYTES = 32 * MAX_VALUES


@dataclass(frozen=True)
class Format:
    """`reader` is imported on first use, so a worker pays only for the libraries that its formats need."""

    name: str
    reader: str
    media_types: tuple[str, ...]
    suffixes: tuple[str, ...]

    @cached_property
    def read(self) -> Callable[[bytes, Selection], Contents]:
        reader: Callable[[bytes, Selection], Contents] = resolve_name(f"gearwatch.formats.{self.reader}")
        return reader


TEXT = Format(
    "delimited text",
    "text:read_text",
    ("text/csv", "text/plain", "text/tab-separated-values", "application/csv"),
    (".csv", ".tsv", ".txt"),
)
FORMATS = (
    Format("float32", "arrays:read_float32", ("application/octet-stream",), (".f32",)),
    Format("JSON", "arrays:read_json", ("application/json",), (".json",)),
    TEXT,
    Format("WAV", "audio:read_audio", ("audio/wav", "audio/x-wav", "audio/wave", "audio/vnd.wave"), (".wav", ".rf64")),
    Format("FLAC", "audio:read_audio", ("audio/flac", "audio/x-flac"), (".flac",)),
    Format("NPY", "arrays:read_npy", ("application/x-npy", "application/npy"), (".npy",)),
    Format("UFF", "uff:read_uff", ("application/x-uff",), (".uff", ".unv", ".uff58", ".uff58b", ".ufb")),
    Format("TDMS", "tdms:read_tdms", ("application/x-tdms",), (".tdms",)),
    Format("MAT", "matlab:read_matlab", ("application/x-matlab-data", "application/x-matlab"), (".mat",)),
)
MEDIA_TYPES = MappingProxyType({media_type: known for known in FORMATS for media_type in known.media_types})


def media_type_of(path: Path) -> str:
    """The media type that a file's suffix stands for. Any other name is text, as in `2004.02.12.10.32.39`."""
    return next((known for known in FORMATS if path.suffix.lower() in known.suffixes), TEXT).media_types[0]


def read_body(body: bytes, *, media_type: str, channels: int, columns: Sequence[int] | None = None) -> Recording:
    """Read a snapshot for a gearbox with this many `channels`. `columns` count from 1."""
    return _read(body, media_type, Selection(columns, channels)).recording()


def read_file(path: Path, *, columns: Sequence[int] | None = None, channels: int | None = None) -> Recording:
    """Read a snapshot's file. Only raw float32 needs `channels`."""
    return read_contents(path, columns=columns, channels=channels).recording()


def read_contents(path: Path, *, columns: Sequence[int] | None = None, channels: int | None = None) -> Contents:
    """Read a file whatever it measures, and in whatever mix of units."""
    try:
        if (size := path.stat().st_size) > MAX_FILE_BYTES:
            raise TooLargeError(f"the file has {size:,} bytes; the limit is {MAX_FILE_BYTES:,}")
        body = path.read_bytes()
    except OSError as error:
        raise InvalidInputError(f"cannot read {path}: {error.strerror}") from error
    return _read(body, media_type_of(path), Selection(columns, channels))


def _read(body: bytes, media_type: str, selection: Selection) -> Contents:
    known = MEDIA_TYPES.get(media_type.partition(";")[0].strip().lower())
    if known is None:
        usable = ", ".join(each.media_types[0] for each in FORMATS)
        raise UnsupportedFormatError(f"unknown media type {media_type[:60]!r}; use one of {usable}")
    if not body:
        raise InvalidInputError("the data is empty")
    reader = known.read  # a failed import is no damage to the data
    try:
        contents = reader(body, selection)
    except (InvalidInputError, MemoryError):
        raise
    except Exception as error:  # on damaged data these libraries raise anything, down to a bare Exception
        if isinstance(error, OSError) and error.errno:  # a full disk is not the sender's fault
            raise
        raise InvalidInputError(f"the data is damaged, or is not {known.name}: {error!s:.200}") from error
    if not contents.samples.size:
        raise InvalidInputError("the data holds no samples")
    return contents
