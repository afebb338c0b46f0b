"""The HTML report of a health model's training."""

from collections.abc import Sequence
from pathlib import Path

import plotly.graph_objects as go

from gearwatch.core.condition.health_index import FAILURE_RISE_DB
from gearwatch.reports.page import Section, Table, write_report
from gearwatch_training.health.examples import LifeExamples
from gearwatch_training.health.fitting import HealthFit

MOST_POINTS = 1500  # of one life in the chart


def write_health_report(
    path: Path, fitted: HealthFit, lives: Sequence[LifeExamples], *, bundle_id: str, whole_lives: bool
) -> None:
    sections = [_lives(fitted, lives), _learning(fitted, whole_lives=whole_lives), _kernel(fitted)]
    write_report(path, title="Health model", subtitle=bundle_id, sections=sections)


def _lives(fitted: HealthFit, lives: Sequence[LifeExamples]) -> Section:
    chart = go.Figure(layout={"xaxis_title": "Running hours", "yaxis_title": "Index, before smoothing"})
    for number, life in enumerate(lives, start=1):
        shown = slice(None, None, -(len(life.hours) // MOST_POINTS + 1))
        chart.add_scatter(x=life.hours[shown], y=fitted.trend(life)[shown], mode="lines", name=f"Life {number}")
    rows = [
        [f"Life {number}", "failure" if life.failed else "censored", len(life.hours), fitted.final_index(life)]
        for number, life in enumerate(lives, start=1)
    ]
    basis = "as the failures set it" if any(life.failed for life in lives) else "by default, as no life failed"
    scale = f"An index of 1 is a mean rise of {FAILURE_RISE_DB * fitted.fusion.failure_index:.1f} dB, {basis}."
    return Section("Lives", [scale, Table(["Life", "End", "Snapshots judged", "Final index"], rows), chart])


def _learning(fitted: HealthFit, *, whole_lives: bool) -> Section:
    chart = go.Figure(layout={"xaxis_title": "Epoch", "yaxis_title": "Loss", "yaxis_type": "log"})
    chart.add_scatter(y=fitted.curve.training, x0=1, name="Training, with random variation")
    chart.add_scatter(y=fitted.curve.validation, x0=1, name="Held out")
    held_out = (
        "Every fourth life is held out."
        if whole_lives
        else "With fewer than four lives, blocks of snapshots are held out, which flatters the held-out loss."
    )
    return Section("Learning curve", [held_out, chart])


def _kernel(fitted: HealthFit) -> Section:
    chosen = fitted.fusion.kpca.degree
    rows = [[degree, error, "chosen" if degree == chosen else ""] for degree, error in fitted.errors.items()]
    note = "The error is the RMS gap between the fused index and the mean rise of the spectrum, on held-out examples."
    return Section("Degree of the polynomial kernel", [note, Table(["Degree", "Error", ""], rows)])
