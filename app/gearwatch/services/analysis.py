"""Features of stored snapshots: computed at ingest, and again whenever what they depend on has changed."""

import hashlib
from dataclasses import astuple, replace
from functools import lru_cache

from sqlalchemy import Connection

from gearwatch.core.gearbox import Gearbox
from gearwatch.core.signal.features import FEATURE_VERSION, Features, analyse_snapshot
from gearwatch.core.signal.units import Unit, g_per_unit
from gearwatch.core.signal.waveform import Snapshot
from gearwatch.inference.models import Models
from gearwatch.services.runtime import Runtime
from gearwatch.storage import codec, waveforms
from gearwatch.storage.gearboxes import GearboxRow
from gearwatch.storage.snapshots import SnapshotRow


def analysis_name(gearbox: Gearbox, models: Models, snapshot: Snapshot | SnapshotRow) -> str:
    """Two words: what the measurements depend on, and the classifier that labelled them."""
    measured_by = _measurement_name(gearbox, speed_stated=snapshot.speed_rpm is not None, unit=snapshot.unit)
    return f"{measured_by} {models.ids.get('classifier', '-')}"


def same_measurements(name: str, other: str) -> bool:
    return name.split()[0] == other.split()[0]


@lru_cache(maxsize=4096)
def _measurement_name(gearbox: Gearbox, *, speed_stated: bool, unit: Unit) -> str:
    """Made of numbers alone, so that renaming a channel or a bearing outdates nothing."""
    pulses = gearbox.tachometer
    facts = (
        FEATURE_VERSION,
        [astuple(stage) for stage in gearbox.stages],
        [astuple(bearing)[1:] for bearing in gearbox.bearings],
        pulses and (gearbox.channels.index(pulses.channel), pulses.pulses_per_revolution),
        g_per_unit(unit, gearbox).tolist(),
        None if speed_stated else gearbox.speed_rpm,
    )
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def load_snapshot(runtime: Runtime, connection: Connection, row: GearboxRow, stored: SnapshotRow) -> Snapshot | None:
    """The snapshot as it was posted, or None if its waveform was thinned away."""
    channels = len(row.gearbox.channels)
    samples = waveforms.load(connection, runtime.object_store, row.key, stored.captured_at, channels=channels)
    if samples is None:
        return None
    return Snapshot(samples, stored.sample_rate_hz, stored.unit, stored.speed_rpm, stored.load)


def current_features(runtime: Runtime, row: GearboxRow, stored: SnapshotRow) -> tuple[Features | None, bool]:
    """Features under today's description and models, and whether they had to be computed again.

    They are None if the stored ones are outdated and the waveform is gone.
    """
    gearbox, models = row.gearbox, runtime.models(row.bundle_ids)
    name = analysis_name(gearbox, models, stored)
    if stored.analysis == name:
        return codec.decode(stored.packed_features, Features), False
    with runtime.database.read() as connection:
        snapshot = load_snapshot(runtime, connection, row, stored)
    if snapshot is not None:
        return analyse_snapshot(snapshot, gearbox, models.classifier), True
    if same_measurements(stored.analysis, name):
        return replace(codec.decode(stored.packed_features, Features), labels={}), False
    return None, False
