"""`gearwatch train`: make model bundles."""

from pathlib import Path
from typing import Any

import click

from gearwatch.cli.options import out_folder_option, seed_option
from gearwatch.cli.train_health import health_command

TRAIN_EXTRA = ("torch", "onnx", "onnx_ir", "onnxscript")


class NeedsTrainExtra(click.Group):
    """Says how to install what a subcommand fails to import."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ModuleNotFoundError as error:
            if (error.name or "").partition(".")[0] not in TRAIN_EXTRA:
                raise
            raise click.ClickException(
                f"training needs {error.name}, which comes with the `train` extra: pip install '.[train]'"
            ) from error


@click.group("train", cls=NeedsTrainExtra)
def train_command() -> None:
    """Train models on your own data, or on the simulator."""


train_command.add_command(health_command)


@train_command.command()
@click.argument("manifest", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@out_folder_option
@seed_option
@click.option(
    "--reuse-cnn-b",
    "earlier",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Take CNN-B from this earlier bundle, which has the same labels, and train only CNN-A.",
)
def diagnosis(manifest: Path, out: Path, seed: int, earlier: Path | None) -> None:
    """Train a PGNN on labelled snapshots.

    MANIFEST is a CSV with the columns file, gearbox, sample_rate_hz, speed_rpm, unit, label and group.
    Validation holds out whole groups, so make a group of whatever will be new in use: a speed, or a machine.
    """
    from gearwatch.formats.manifest import read_manifest
    from gearwatch.inference.bundle import load_bundle

    rows, guiding = read_manifest(manifest, require=["label"]), load_bundle(earlier) if earlier else None
    from gearwatch_training.classifier.train import train_classifier  # a slip is told before torch's slow import

    outcome = train_classifier(rows, out, seed=seed, earlier=guiding)
    study = outcome.study
    click.echo(study.validation.method)
    click.echo(
        f"Held-out accuracy {study.accuracy('PGNN'):.3f} "
        f"(CNN-A alone {study.accuracy('CNN-A'):.3f}, alpha {study.alphas.best_alpha:g})"
    )
    click.echo(f"Wrote {outcome.bundle.id} to {out}; its report is {outcome.report}")


@train_command.command()
@out_folder_option
@seed_option
def shipped(out: Path, seed: int) -> None:
    """Train the shipped models on the simulator, into DIR/health and DIR/diagnosis."""
    from gearwatch_training.diagnosis.shipped import train_shipped_diagnosis
    from gearwatch_training.health.training import train_shipped_health

    for kind, train in (("health", train_shipped_health), ("diagnosis", train_shipped_diagnosis)):
        click.echo(f"Wrote {train(out / kind, seed=seed).id} to {out / kind}")
