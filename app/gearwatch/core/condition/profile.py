"""A snapshot's levels in one array, with the same layout at every sample rate."""

import numpy as np

from gearwatch.core.arrays import Floats
from gearwatch.core.signal.features import Features
from gearwatch.core.signal.levels import BAND_EDGES_HZ, FLOOR_G2

ENVELOPE_BANDS = 32  # to 4.3 kHz, which is past any fault frequency
SKI_SLOPE_BANDS = 15  # to 520 Hz

OVERALL = 0
BANDS = slice(1, len(BAND_EDGES_HZ))
ENVELOPE = slice(BANDS.stop, BANDS.stop + ENVELOPE_BANDS)
LINES = slice(ENVELOPE.stop, None)


def profile_shape(features: Features) -> tuple[int, int]:
    channels, lines = features.lines.level_db.shape
    return channels, LINES.start + lines


def profile_db(features: Features) -> Floats:
    """Channels x (overall level, bands, envelope bands, lines), with NaN for what this snapshot cannot measure."""
    levels = features.levels
    envelope_db = levels.envelope_db[:, :ENVELOPE_BANDS]
    profile = np.full(profile_shape(features), np.nan, dtype=np.float32)
    profile[:, OVERALL] = 10 * np.log10(levels.rms_g**2 + FLOOR_G2)
    profile[:, BANDS.start : BANDS.start + levels.bands_db.shape[1]] = levels.bands_db
    profile[:, ENVELOPE.start : ENVELOPE.start + envelope_db.shape[1]] = envelope_db
    profile[:, LINES] = features.lines.level_db
    if levels.ski_slope.any():
        profile[levels.ski_slope, : BANDS.start + SKI_SLOPE_BANDS] = np.nan
    return profile
