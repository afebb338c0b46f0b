"""MATLAB v5 to v7 files, through SciPy. The longest numeric arrays, at any depth, are the channels.

The format has no place for a rate or a unit, and a variable's name is not taken as one.
"""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import numpy.typing as npt
from scipy.io.matlab import loadmat, matfile_version

from gearwatch.core.errors import InvalidInputError, TooLargeError, UnsupportedFormatError
from gearwatch.core.signal.waveform import MAX_VALUES
from gearwatch.formats.clock import is_ramp
from gearwatch.formats.contents import Contents, Selection, Track, check_size, join_tracks, time_first

HEADER_BYTES = 128
MAX_INFLATED_BYTES = 8 * MAX_VALUES + 2**20
MAX_ELEMENTS = 100_000
MATRIX, COMPRESSED = 14, 15
PLAIN_TYPES = (1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18)
CONTAINER_CLASSES, SPARSE_CLASS, LAST_NUMERIC_CLASS = (1, 2, 3), 5, 15
COMPLEX_FLAG = 0x800


def read_matlab(body: bytes, selection: Selection) -> Contents:
    if matfile_version(io.BytesIO(body))[0] != 1:
        raise UnsupportedFormatError("only MAT files of versions 5 to 7 are read; in MATLAB, save with -v7")
    variables = loadmat(io.BytesIO(_checked_variables(body)))
    found = (array for name, value in variables.items() if not name.startswith("__") for array in _arrays(value))
    matrices = [time_first(array) for array in found if array.size > 1 and array.squeeze().ndim <= 2]
    longest = max(map(len, matrices), default=0)
    matrices = [matrix for matrix in matrices if len(matrix) == longest]
    check_size(sum(matrix.size for matrix in matrices))
    columns = selection.pick([column for matrix in matrices for column in matrix.T])
    if selection.columns is None and len(columns) != selection.channels:
        columns = [column for column in columns if not is_ramp(column.real)] or columns
    return join_tracks([Track(column) for column in columns])


def _arrays(value: Any) -> Iterator[npt.NDArray[Any]]:
    """Every numeric array in a variable, through structs and cells."""
    if not isinstance(value, np.ndarray):
        return
    if value.dtype.kind in "fiuc":
        yield value
    elif value.dtype.hasobject:
        for item in value.ravel(order="F"):
            for member in item if value.dtype.names else [item]:
                yield from _arrays(member)


def _checked_variables(body: bytes) -> bytes:
    """The file inflated within a limit, with only variables whose structure is sound.

    SciPy trusts the sizes and type codes in a file: a damaged one can exhaust memory or crash the process.
    """
    order = "<" if body[126:128] == b"IM" else ">"
    parts, room = [body[:HEADER_BYTES]], MAX_INFLATED_BYTES
    for kind, content in _elements(memoryview(body)[HEADER_BYTES:], order):
        if kind == COMPRESSED:
            kind, size = struct.unpack(order + "II", zlib.decompressobj().decompress(content, 8))
            if size > room:
                raise TooLargeError(f"the file inflates to more than {MAX_VALUES:,} values, which is the limit")
            kind, content = next(_elements(memoryview(zlib.decompressobj().decompress(content, size + 8)), order))
        room -= len(content)
        if kind == MATRIX and (checked := _checked_matrix(content, order)):
            parts.append(_element(MATRIX, checked, order))
    return b"".join(parts)


def _checked_matrix(matrix: memoryview, order: str) -> bytes | memoryview:
    """The matrix with whatever is not numbers, text, structs or cells emptied. Raises if it contradicts itself."""
    if not matrix:
        return b""
    elements = list(_elements(matrix, order))
    flags, _ = struct.unpack(order + "II", elements[0][1])
    array_class = flags & 0xFF
    if array_class == SPARSE_CLASS or not 0 < array_class <= LAST_NUMERIC_CLASS:
        return b""
    _, (_, dimensions), _, *members = elements
    count = math.prod(np.frombuffer(dimensions, order + "u4").tolist())
    check_size(count)
    if array_class in CONTAINER_CLASSES:
        if count <= max(sum(kind == MATRIX for kind, _ in members), 1):
            parts = ((kind, _checked_matrix(part, order) if kind == MATRIX else part) for kind, part in elements)
            return b"".join(_element(kind, part, order) for kind, part in parts)
    elif len(members) == 1 + bool(flags & COMPLEX_FLAG) and all(kind in PLAIN_TYPES for kind, _ in members):
        return matrix
    raise InvalidInputError("the MAT file is damaged: a variable does not hold what its header declares")


def _element(kind: int, content: bytes | memoryview, order: str) -> bytes:
    return b"".join([struct.pack(order + "II", kind, len(content)), content, bytes(-len(content) % 8)])


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    position = 0
    for _ in range(MAX_ELEMENTS):
        if position + 8 > len(data):
            return
        kind, size = struct.unpack_from(order + "II", data, position)
        if kind >> 16:  # a small element packs its type, size and content into eight bytes
            yield kind & 0xFFFF, data[position + 4 : position + 4 + min(kind >> 16, 4)]
            position += 8
            continue
        if position + 8 + size > len(data):
            raise InvalidInputError("the data is cut off: a variable is shorter than its header declares")
        yield kind, data[position + 8 : position + 8 + size]
        position += 8 + size + (0 if kind == COMPRESSED else -size % 8)
    raise TooLargeError(f"a variable has more than {MAX_ELEMENTS:,} parts, which is the limit")
