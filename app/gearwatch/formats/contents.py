"""What a reader finds in a file, and the checks that every reader shares."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import numpy.typing as npt

from gearwatch.core.arrays import Floats
from gearwatch.core.errors import InvalidInputError, TooLargeError
from gearwatch.core.signal.units import Unit, parse_unit
from gearwatch.core.signal.waveform import MAX_VALUES, Recording

MAX_COLUMNS = 1024
SENSOR_UNITS = {"V", "mV", "counts"}
OTHER_QUANTITY = re.compile(r"([mcuµμ]?m|in|inch|mils?)(/s|/sec)?|ips|k?pa|k?n|lbf|db", re.IGNORECASE)

T = TypeVar("T")


@dataclass(frozen=True)
class Selection:
    """The `columns` to read, counted from 1, and how many `channels` the caller expects. Either may be unknown."""

    columns: Sequence[int] | None = None
    channels: int | None = None

    def indices(self, available: int) -> list[int]:
        """The chosen columns counted from 0, or all of them."""
        if available > MAX_COLUMNS:
            raise TooLargeError(f"the data has {available:,} columns; the limit is {MAX_COLUMNS:,}")
        if self.columns is None:
            return list(range(available))
        for column in self.columns:
            if not 1 <= column <= available:
                raise InvalidInputError(f"there is no column {column}: the data has columns 1 to {available}")
        if len(set(self.columns)) < len(self.columns):
            raise InvalidInputError("columns names one column twice")
        return [column - 1 for column in self.columns]

    def pick(self, items: Sequence[T]) -> list[T]:
        return [items[index] for index in self.indices(len(items))]

    def of(self, samples: Floats) -> Floats:
        """The chosen columns of samples x channels, without a copy when all are chosen."""
        indices = self.indices(samples.shape[1])
        return samples if self.columns is None else samples[:, indices]


@dataclass(frozen=True)
class Contents:
    """Samples x channels of any quantity, with each channel's unit as the file spells it."""

    samples: Floats
    sample_rate_hz: float | None = None
    unit_labels: tuple[str, ...] = ()

    def recording(self) -> Recording:
        """The contents as vibration. A channel in volts beside accelerations is taken to be a tachometer's."""
        units: set[Unit] = set()
        for label in self.unit_labels:
            if OTHER_QUANTITY.fullmatch(label):
                raise InvalidInputError(f"a channel is in {label}, which is not acceleration; choose with columns")
            with suppress(InvalidInputError):  # NONE, EU and the like state nothing
                units.add(parse_unit(label))
        units = units - SENSOR_UNITS or units
        if len(units) > 1:
            raise InvalidInputError(f"the channels are in different units ({', '.join(sorted(units))})")
        return Recording(self.samples, self.sample_rate_hz, units.pop() if units else None)


@dataclass(frozen=True)
class Track:
    """One channel of a format that stores each channel on its own."""

    values: npt.NDArray[Any]
    sample_rate_hz: float | None = None
    unit_label: str = ""


def join_tracks(tracks: Sequence[Track]) -> Contents:
    """Put channels of one length and rate side by side."""
    if not tracks:
        raise InvalidInputError("the data holds no channel of samples")
    kinds = [(len(track.values), track.sample_rate_hz) for track in tracks]
    if len(set(kinds)) > 1:
        listing = ", ".join(f"{n} samples" + (f" at {rate:g} Hz" if rate else "") for n, rate in kinds[:16])
        raise InvalidInputError(f"the channels differ in length or rate ({listing}); choose with columns")
    samples = np.stack([as_floats(track.values) for track in tracks], axis=1)
    return Contents(samples, tracks[0].sample_rate_hz, tuple(track.unit_label for track in tracks))


def as_floats(values: npt.NDArray[Any]) -> Floats:
    """Real numbers as native float32, which is how every snapshot is stored."""
    if values.dtype.kind == "c":
        raise spectrum_error("its values are complex")
    if values.dtype.kind not in "fiu":
        raise InvalidInputError(f"the data holds values of type {values.dtype}, not numbers")
    with np.errstate(over="ignore", invalid="ignore"):
        return values.astype(np.float32, copy=False)


def time_first(array: npt.NDArray[Any]) -> npt.NDArray[Any]:
    """An array as samples x channels. Time is the longer axis: a snapshot has more samples than channels."""
    array = np.atleast_2d(array.squeeze())
    if array.ndim > 2:
        raise InvalidInputError(f"the array has shape {array.shape}; a snapshot has only samples and channels")
    return array.T if array.shape[0] < array.shape[1] else array


def check_size(values: int) -> None:
    if values > MAX_VALUES:
        raise TooLargeError(f"the data has {values:,} values; the limit is {MAX_VALUES:,}")


def cut_off_error(declared: int, found: int, what: str) -> InvalidInputError:
    return InvalidInputError(f"the data is cut off: the header declares {declared} {what} and {found} follow")


def spectrum_error(evidence: str) -> InvalidInputError:
    return InvalidInputError(f"this is a spectrum, not a waveform: {evidence}")


def parse_columns(text: str) -> tuple[int, ...]:
    """Read column numbers such as `5,6` or `5 6`."""
    words = re.split(r"[,;\s]+", text.strip())
    if not all(re.fullmatch(r"[1-9][0-9]{0,5}", word) for word in words):
        raise InvalidInputError(f"columns is {text[:40]!r}; give column numbers from 1, such as 5,6")
    return tuple(map(int, words))
