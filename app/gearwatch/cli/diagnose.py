"""`gearwatch diagnose`: label snapshots with a model that `gearwatch train diagnosis` made."""

import sys
from pathlib import Path

import click

from gearwatch.core.errors import InvalidInputError


@click.command("diagnose")
@click.argument("manifest", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--model",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder that `gearwatch train diagnosis` wrote.",
)
def diagnose_command(manifest: Path, model: Path) -> None:
    """Print the likeliest label of each snapshot. It is CSV: file,label,probability."""
    from tqdm import tqdm

    from gearwatch.core.signal.features import analyse_snapshot
    from gearwatch.formats.manifest import read_manifest
    from gearwatch.formats.table import write_table
    from gearwatch.inference.bundle import load_bundle
    from gearwatch.inference.classifier import load_classifier

    classifier, rows = load_classifier(load_bundle(model)), read_manifest(manifest)
    for gearbox_file, gearbox in {row.gearbox_file: row.gearbox for row in rows}.items():
        try:
            classifier.check(gearbox)
        except InvalidInputError as error:
            raise InvalidInputError(f"{gearbox_file}: {error}") from error
    answers = []
    for row in tqdm(rows, desc="Diagnosing", unit="snapshot", disable=None):
        probabilities = analyse_snapshot(row.read(), row.gearbox, classifier).labels
        label = max(probabilities, key=probabilities.__getitem__, default=None)
        answers.append((row.file, label, round(probabilities[label], 4) if label else None))
    write_table(sys.stdout, ["file", "label", "probability"], answers)
    if right := [row.label == label for row, (_, label, _) in zip(rows, answers, strict=True) if row.label]:
        click.echo(f"{sum(right)} of {len(right)} agree with the manifest's labels", err=True)
