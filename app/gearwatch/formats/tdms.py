"""National Instruments TDMS, through npTDMS. Channels are numbered across groups, in the file's order."""

import io
import re
from typing import Any

from gearwatch.core.errors import InvalidInputError, TooLargeError, UnsupportedFormatError
from gearwatch.formats.clock import SECONDS_PER_UNIT, is_ramp, rate_from_step
from gearwatch.formats.contents import Contents, Selection, Track, check_size, join_tracks, spectrum_error

try:
    from nptdms import TdmsFile
    from nptdms.scaling import get_scaling
except ImportError as error:
    raise UnsupportedFormatError("reading TDMS needs an extra: pip install '.[tdms]'") from error

MAX_SCALES = 16


def read_tdms(body: bytes, selection: Selection) -> Contents:
    try:
        return _read(body, selection)
    except MemoryError as error:  # npTDMS reserves room for whatever a header declares, before it reads any of it
        raise TooLargeError("the TDMS file is damaged: a header declares more than memory can hold") from error


def _read(body: bytes, selection: Selection) -> Contents:
    with TdmsFile.open(io.BytesIO(body)) as file:
        if file.file_status.incomplete_final_segment:
            raise InvalidInputError("the data is cut off: its last segment is shorter than its header declares")
        channels = [channel for group in file.groups() for channel in group.channels()]
        for each in (file, *file.groups(), *channels):
            _check_scale_count(each.properties)
        chosen = selection.pick([channel for channel in channels if len(channel) and channel.dtype.kind in "fiuc"])
        check_size(sum(map(len, chosen)))
        tracks = [_track(channel, file) for channel in chosen]
    if selection.columns is None and len(tracks) != selection.channels:
        clocks = [c.name.lower().startswith("time") and is_ramp(t.values) for c, t in zip(chosen, tracks, strict=True)]
        tracks = [track for track, is_clock in zip(tracks, clocks, strict=True) if not is_clock]
    return join_tracks(tracks)


def _check_scale_count(properties: dict[str, Any]) -> None:
    """npTDMS builds as many scales as the file declares or numbers, however many that is."""
    numbered = (int(match[1]) for name in properties if (match := re.match(r"NI_Scale\[(\d+)", name)))
    if max([int(properties.get("NI_Number_Of_Scales", 0)), *numbered]) > MAX_SCALES:
        raise InvalidInputError(f"the TDMS file is damaged: it declares more than {MAX_SCALES} scales for a channel")


def _track(channel: Any, file: Any) -> Track:
    properties = channel.properties
    axis_unit = str(properties.get("wf_xunit_string", "")).lower()
    if "hz" in axis_unit or str(properties.get("wf_xname", "")).lower().startswith("freq"):
        raise spectrum_error(f"channel {channel.name!r} runs over frequency")
    scales = properties.get("NI_Number_Of_Scales", channel.dtype.kind != "f")
    needs_scaling = properties.get("NI_Scaling_Status") == "unscaled" and scales
    # npTDMS returns raw values when it does not know a scale.
    if needs_scaling and get_scaling(properties, file[channel.group_name].properties, file.properties) is None:
        raise InvalidInputError(f"channel {channel.name!r} is unscaled, and its scale is missing or of an unknown kind")
    step_s = float(properties.get("wf_increment", 0)) * SECONDS_PER_UNIT.get(axis_unit, 1.0)
    unit_label = properties.get("unit_string") or properties.get("NI_UnitDescription") or ""
    return Track(channel[:], rate_from_step(step_s, relative_error=1e-7), str(unit_label).strip())
