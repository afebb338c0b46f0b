"""Readers of bare arrays: raw float32, JSON and NPY. None of them states a rate or a unit."""

import codecs
import io
import math
import struct
from contextlib import suppress

import msgspec
import numpy as np
import orjson
from numpy.lib import format as npy
from numpy.lib.recfunctions import structured_to_unstructured

from gearwatch.core.errors import InvalidInputError
from gearwatch.core.signal.waveform import MAX_VALUES
from gearwatch.formats.contents import (
    MAX_COLUMNS,
    Contents,
    Selection,
    Track,
    as_floats,
    check_size,
    cut_off_error,
    join_tracks,
    time_first,
)

QUICK_JSON_BYTES = 32_000_000  # orjson reserves many times a body's size


class _JsonSnapshot(msgspec.Struct, forbid_unknown_fields=True):
    channels: list[list[float]]


def read_float32(body: bytes, selection: Selection) -> Contents:
    """Little-endian float32 with the channels interleaved, as a view of the body."""
    if selection.channels is None:
        raise InvalidInputError("raw float32 does not say how many channels it has: give their number")
    if selection.columns is not None and max(selection.columns) > selection.channels:
        raise InvalidInputError(
            "raw float32 must hold the gearbox's channels and no others, so columns can only reorder"
        )
    check_size(len(body) // 4)
    if len(body) % (4 * selection.channels):
        raise InvalidInputError(
            f"{len(body)} bytes are not a whole number of float32 samples of {selection.channels} channels: "
            "the data is cut off, or has another channel count"
        )
    return Contents(selection.of(np.frombuffer(body, "<f4").reshape(-1, selection.channels)))


def read_json(body: bytes, selection: Selection) -> Contents:
    """`{"channels": [[…], …]}`, a list of samples for each channel."""
    body = body.removeprefix(codecs.BOM_UTF8)
    if np.count_nonzero(np.frombuffer(body, np.uint8) == ord("[")) > MAX_COLUMNS:
        raise InvalidInputError('"channels" must hold one list for each channel, not one for each sample')
    if len(body) > 2 * MAX_VALUES:
        check_size(body.count(b",") + 1)
    return join_tracks(selection.pick(_quick_tracks(body) or _checked_tracks(body)))


def _quick_tracks(body: bytes) -> list[Track] | None:
    """The channels of a body that is plainly sound. orjson is the faster parser, but it checks no types."""
    first_list = body.find(b"[")
    has_other_values = any(body.find(opening, first_list) >= 0 for opening in b'"{tfn')
    if has_other_values or len(body) > QUICK_JSON_BYTES:
        return None
    with suppress(orjson.JSONDecodeError, struct.error, TypeError):
        match orjson.loads(body):
            case {"channels": list(channels), **others} if not others:
                return [_track(channel) for channel in channels]
    return None


def _checked_tracks(body: bytes) -> list[Track]:
    try:
        return [_track(channel) for channel in msgspec.json.decode(body, type=_JsonSnapshot).channels]
    except msgspec.DecodeError as error:
        if b"NaN" in body or b"Infinity" in body:
            raise InvalidInputError("a sample is NaN or Infinity, which is not finite") from error
        raise InvalidInputError(f'the JSON is not of the form {{"channels": [[…], …]}}: {error!s:.200}') from error


def _track(samples: list[float]) -> Track:
    """struct turns a list into an array in under half the time that numpy takes."""
    return Track(np.frombuffer(struct.Struct(f"{len(samples)}d").pack(*samples), np.float64))


def read_npy(body: bytes, selection: Selection) -> Contents:
    """A NumPy array in either orientation, byte order and memory order. Pickles are never loaded."""
    stream = io.BytesIO(body)
    read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, fortran_order, dtype = read_header(stream)
    if dtype.hasobject:
        raise InvalidInputError("the array holds Python objects, not numbers")
    count = math.prod(shape)
    check_size(count * len(dtype.names or [dtype]))
    if (found := (len(body) - stream.tell()) // dtype.itemsize) < count:
        raise cut_off_error(count, found, "values")
    array = np.frombuffer(body, dtype, count, stream.tell()).reshape(shape, order="F" if fortran_order else "C")
    if dtype.names:
        array = structured_to_unstructured(array)
    return Contents(selection.of(as_floats(time_first(array))))
