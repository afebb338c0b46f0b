"""Sample rates from a file's clock, which was rounded when it was written."""

import numpy as np

from gearwatch.core.arrays import Floats
from gearwatch.core.errors import InvalidInputError
from gearwatch.core.signal.waveform import RATE_TOLERANCE

SECONDS_PER_UNIT = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "µs", "μs", "usec", "microseconds"), 1e-6),
    "ns": 1e-9,
}
MIN_TICKS = 8


def rate_from_step(step_s: float, *, relative_error: float) -> float | None:
    """The rate with the fewest digits that the step allows: 4.88281e-05 s is 20,480 Hz, not 20,480.01."""
    if not 1e-12 < step_s < 1e12:
        return None
    rate_hz = 1 / step_s
    roundings = (float(f"{rate_hz:.{digits}e}") for digits in range(17))
    return next(rounded for rounded in roundings if abs(rounded - rate_hz) <= relative_error * rate_hz)


def rate_from_clock(times: Floats, *, seconds_per_unit: float) -> float | None:
    """The rate of a line fitted through every tick, or None when the clock is too coarse to fix it.

    One step would not do: 25.6 kHz written in microseconds steps by 39, which is 25,641 Hz.
    """
    if len(times) < 2 or not 0 < (span := times[-1] - times[0]) < np.inf:
        return None
    ticks = np.arange(len(times)) - (len(times) - 1) / 2
    elapsed = times - times[0]
    step = float((ticks * elapsed).sum() / (ticks * ticks).sum())
    relative_error = float(np.ptp(elapsed - step * ticks) / span / 2)
    if not relative_error <= RATE_TOLERANCE:
        return None
    return rate_from_step(step * seconds_per_unit, relative_error=max(relative_error, 1e-9))


def check_unbroken(times: Floats) -> None:
    """Refuse a clock that jumps by more than its rounding explains."""
    if len(times) < MIN_TICKS or not np.isfinite(times).all():
        return
    steps = np.diff(times)
    step = abs(steps.mean())
    worst = int(np.abs(steps - step).argmax())
    if abs(steps[worst] - step) > step / 2 + _resolution(times):
        raise InvalidInputError(
            f"the clock jumps from {times[worst]:.9g} to {times[worst + 1]:.9g} after sample {worst + 1}: samples are "
            "missing or out of order. If the clock is at fault, name the channels with columns to ignore it"
        )


def is_ramp(values: Floats) -> bool:
    """Whether the values climb along a straight line, as a clock or a row number does and vibration never does."""
    if len(values) < MIN_TICKS or not np.isfinite(values).all() or values[-1] <= values[0]:
        return False
    if (values[1:] < values[:-1]).any():
        return False
    line = np.linspace(float(values[0]), float(values[-1]), len(values))
    return bool(np.abs(values - line).max() <= 0.05 * (line[-1] - line[0]))


def _resolution(times: Floats) -> float:
    """The last decimal place in use among the largest times, where a fixed count of digits is coarsest."""
    largest = np.abs(times[-100:] if abs(times[-1]) >= abs(times[0]) else times[:100])
    span = np.ptp(times)
    places = (10.0**exponent for exponent in range(9, -10, -1) if 10.0**exponent <= 1.001 * span)
    exact = (place for place in places if np.abs(largest - place * np.round(largest / place)).max() < 1e-4 * place)
    return max(next(exact, 0.0), 2 * float(np.spacing(largest.max())))
