"""`gearwatch train health`: a health index from the owner's own lives."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gearwatch.core.errors import InvalidInputError

if TYPE_CHECKING:
    from gearwatch.core.signal.features import Features
    from gearwatch.services.backtest import RecordedLife


@click.command("health")
@click.argument("manifests", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--out",
    required=True,
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write to. It is made if need be.",
)
@click.option("--stored", multiple=True, metavar="GEARBOX", help="Also use this gearbox's stored history. Repeatable.")
@click.option("--survived", multiple=True, metavar="NAME", help="A life that did not end in failure. Repeatable.")
@click.option("--zone", help="For times that state none: UTC, +02:00 or Europe/Berlin.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True, help="For every random draw.")
def health_command(
    manifests: tuple[Path, ...],
    out: Path,
    stored: tuple[str, ...],
    survived: tuple[str, ...],
    zone: str | None,
    seed: int,
) -> None:
    """Train the TCNAE and its KPCA on recorded lives.

    Each MANIFEST is a CSV with the columns file, gearbox, captured_at, sample_rate_hz, speed_rpm and unit. A life must
    start healthy, and is taken to end in a failure unless it is named by --survived.
    """
    from gearwatch.formats.times import parse_zone
    from gearwatch.services.backtest import read_lives
    from gearwatch.services.stored_lives import stored_lives
    from gearwatch_training.health.training import REPORT, train_health

    if not manifests and not stored:
        raise click.UsageError("give a manifest, or a gearbox with --stored")
    recorded = read_lives(manifests, survived=survived, zone=parse_zone(zone) if zone else None)
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidInputError(f"cannot make the folder {out}: {error.strerror}") from error
    from_files = [(life.gearbox, analysed(life), life.failed) for life in recorded]
    bundle = train_health([*from_files, *(stored_lives(stored) if stored else ())], out, seed=seed)
    click.echo(f"Wrote {bundle.id} to {out}; its report is {out / REPORT}")


def analysed(life: "RecordedLife") -> Iterator[tuple[datetime, "Features"]]:
    """Read and analyse one file at a time, so that a long life need not fit in memory."""
    from tqdm import tqdm

    from gearwatch.core.signal.features import analyse_snapshot
    from gearwatch.inference.models import shipped_models

    models = shipped_models()
    for captured_at, row in tqdm(life.rows, desc=life.name, unit=" snapshots", disable=None):
        yield captured_at, analyse_snapshot(row.read(), life.gearbox, models.classifier)
