"""A snapshot with its speed and shaft angle found: the common start of the analyst's evidence and plots."""

from dataclasses import dataclass, replace

from gearwatch.core.arrays import Floats
from gearwatch.core.gearbox import Gearbox
from gearwatch.core.signal.averaging import GearAverage, gear_averages
from gearwatch.core.signal.kinematics import Kinematics, Mesh, kinematics
from gearwatch.core.signal.rotation import Rotation, track_rotation
from gearwatch.core.signal.spectra import Spectra, compute_spectra
from gearwatch.core.signal.speed import refine_speed_rpm
from gearwatch.core.signal.waveform import Snapshot, split_channels


@dataclass(frozen=True)
class TrackedSnapshot:
    """`spectra` are of the vibration channels. `rotation` is None when the shaft stands still."""

    gearbox: Gearbox
    spectra: Spectra
    stated_speed_rpm: float
    speed_rpm: float
    rotation: Rotation | None

    @property
    def train(self) -> Kinematics:
        return kinematics(self.gearbox.stages, self.gearbox.bearings)

    @property
    def duration_s(self) -> float:
        return len(self.spectra.signal[0]) / self.spectra.sample_rate_hz

    def heard_by(self, channel: str) -> "TrackedSnapshot":
        """One channel alone, with the speed and angle that all of them gave."""
        gearbox = replace(self.gearbox, channels=(channel,), tachometer=None)
        return replace(self, gearbox=gearbox, spectra=self.spectra.row(self.gearbox.vibration_channels.index(channel)))

    def averages(self, mesh: Mesh) -> tuple[GearAverage, ...]:
        return gear_averages(self.spectra.signal, self.rotation, mesh=mesh, train=self.train) if self.rotation else ()


def track(samples_g: Floats, *, sample_rate_hz: float, speed_rpm: float, gearbox: Gearbox) -> TrackedSnapshot:
    """Take samples x channels, the tachometer among them if there is one, and the stated speed of shaft 0."""
    channels, pulses = split_channels(samples_g, gearbox)
    spectra = compute_spectra(channels, sample_rate_hz=sample_rate_hz)
    refined_rpm = refine_speed_rpm(spectra, speed_rpm=speed_rpm, gearbox=gearbox, tachometer_signal=pulses)
    if refined_rpm <= 0:
        return TrackedSnapshot(gearbox, spectra, float(speed_rpm), 0.0, None)
    rotation = track_rotation(spectra, speed_rpm=refined_rpm, gearbox=gearbox, tachometer_signal=pulses)
    mean_rpm = 60 * sample_rate_hz / rotation.samples_per_revolution
    return TrackedSnapshot(gearbox, spectra, float(speed_rpm), mean_rpm, rotation)


def track_snapshot(snapshot: Snapshot, gearbox: Gearbox) -> TrackedSnapshot:
    """One that was posted with no speed starts from the gearbox's usual speed."""
    speed_rpm = gearbox.speed_rpm if snapshot.speed_rpm is None else snapshot.speed_rpm
    return track(snapshot.in_g(gearbox), sample_rate_hz=snapshot.sample_rate_hz, speed_rpm=speed_rpm, gearbox=gearbox)
