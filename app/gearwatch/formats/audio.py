"""WAV and FLAC, through libsndfile. Integer samples of any depth come out as a share of full scale."""

import io
import re

import soundfile

from gearwatch.core.errors import InvalidInputError
from gearwatch.formats.contents import Contents, Selection, check_size, cut_off_error

LOSSLESS_SUBTYPES = ("PCM_", "FLOAT", "DOUBLE")
UNKNOWN_LENGTH_BYTES = 0x7FFFF000  # recorders that write to a pipe declare this much or more

# libsndfile reads a short file to its end, and only its log tells.
SHORT_WAV = re.compile(r"^data : (?P<declared>\d+) \(should be (?P<found>\d+)\)", re.MULTILINE)
SHORT_RF64 = re.compile(r"frame count (?P<found>\d+) does not match value from 'ds64' chunk of (?P<declared>\d+)")


def read_audio(body: bytes, selection: Selection) -> Contents:
    try:
        with soundfile.SoundFile(io.BytesIO(body)) as sound:
            if not sound.subtype.startswith(LOSSLESS_SUBTYPES):
                raise InvalidInputError(f"the samples are coded as {sound.subtype}, which is lossy; use PCM or float")
            _check_whole(sound.extra_info)
            check_size(sound.frames * sound.channels)
            samples = sound.read(dtype="float32", always_2d=True)
            if len(samples) < sound.frames:
                raise cut_off_error(sound.frames, len(samples), "samples")
            return Contents(selection.of(samples), float(sound.samplerate))
    except soundfile.LibsndfileError as error:
        raise InvalidInputError(f"the data is cut off, or is not WAV or FLAC: {error.error_string}") from error


def _check_whole(log: str) -> None:
    for pattern, what in ((SHORT_WAV, "bytes"), (SHORT_RF64, "samples")):
        if (match := pattern.search(log)) and int(match["found"]) < int(match["declared"]) < UNKNOWN_LENGTH_BYTES:
            raise cut_off_error(int(match["declared"]), int(match["found"]), what)
