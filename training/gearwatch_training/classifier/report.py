"""What a training run learned, and how far to trust it."""

from collections.abc import Sequence
from itertools import pairwise

import plotly.graph_objects as go
import torch
from plotly.subplots import make_subplots
from torch import Tensor

from gearwatch.reports.page import Cell, Section, Table
from gearwatch_training.classifier.dataset import LabelledSet
from gearwatch_training.classifier.recipe import LOSS_LIMIT
from gearwatch_training.classifier.study import NETWORKS, Study, accuracy
from gearwatch_training.pgnn.calibration import calibration_error

BLUE, ORANGE = "#1f6fb2", "#d9730d"
CONFIDENCE_EDGES = (0.0, 0.5, 0.7, 0.9, 0.99, 1.0)


def report_sections(data: LabelledSet, study: Study, *, guide_id: str | None) -> list[Section]:
    return [
        _result(study, guide_id),
        _labels(data, study),
        _confusions(data.settings.labels, study),
        _fusion(study),
        _calibration(study),
        _learning(study),
    ]


def _result(study: Study, guide_id: str | None) -> Section:
    rows: list[list[Cell]] = [
        [fold.name, len(fold.targets), *(round(accuracy(fold.logits[name], fold.targets), 3) for name in NETWORKS)]
        for fold in study.folds
    ]
    rows.append(["All", len(study.targets), *(round(study.accuracy(name), 3) for name in NETWORKS)])
    text = [
        f"The PGNN named the right label for {study.accuracy('PGNN'):.1%} of the held-out snapshots. "
        f"{study.validation.method} The saved model was then trained on every snapshot.",
        "CNN-B sees only the lines that the gear train predicts. CNN-A starts from CNN-B and sees everything. "
        "The PGNN is their fusion, after further training.",
    ]
    if guide_id:
        text.append(
            f"CNN-B was reused from {guide_id}. If it was trained on any of these snapshots, the scores are too high."
        )
    return Section(
        "Result", [*text, Table(["Held out", "Snapshots", *(f"{name} accuracy" for name in NETWORKS)], rows)]
    )


def _labels(data: LabelledSet, study: Study) -> Section:
    counts = _confusion_counts(study, "PGNN", len(data.settings.labels))
    rows: list[list[Cell]] = []
    for index, label in enumerate(data.settings.labels):
        own = torch.where(data.targets == index)[0].tolist()
        right, tested, named = int(counts[index, index]), int(counts[index].sum()), int(counts[:, index].sum())
        shares = [round(right / total, 3) if total else None for total in (tested, named)]
        rows.append([label, len(own), len({data.groups[row] for row in own} - {None}), tested, *shares])
    text = "Recall is how often a label's snapshots were given that label, and precision how often giving it was right."
    return Section("Labels", [text, Table(["Label", "Snapshots", "Groups", "Tested", "Recall", "Precision"], rows)])


def _confusions(labels: Sequence[str], study: Study) -> Section:
    figures = []
    for network in reversed(NETWORKS):
        counts = _confusion_counts(study, network, len(labels))
        heatmap = go.Heatmap(
            z=(counts / counts.sum(dim=1, keepdim=True).clamp(min=1)).tolist(),
            x=labels,
            y=labels,
            text=[[str(count or "") for count in row] for row in counts.tolist()],
            texttemplate="%{text}",
            hovertemplate="%{y} named %{x}: %{z:.0%}<extra></extra>",
            colorscale=[[0, "#f7f9fb"], [1, BLUE]],
            zmin=0,
            zmax=1,
            showscale=False,
        )
        layout = go.Layout(
            title=network,
            height=220 + 24 * len(labels),
            xaxis={"title": "Named", "type": "category"},
            yaxis={"title": "True", "type": "category", "autorange": "reversed"},
        )
        figures.append(go.Figure(heatmap, layout))
    return Section("Confusion matrices", ["Counts of held-out snapshots, shaded by their share of the row.", *figures])


def _confusion_counts(study: Study, network: str, labels: int) -> Tensor:
    cells = study.targets * labels + study.logits(network).argmax(dim=1)
    return torch.bincount(cells, minlength=labels**2).reshape(labels, labels)


def _fusion(study: Study) -> Section:
    curve, alpha = study.alphas, study.alphas.best_alpha
    verdict = (
        "No share of CNN-B's weights lowered the held-out loss, so α is 1 and the PGNN is CNN-A, trained further."
        if alpha == 1
        else f"The held-out loss is least at α = {alpha:g}: {min(curve.losses):.3g}, against {curve.losses[-1]:.3g} "
        "for CNN-A alone."
    )
    figure = go.Figure(go.Scatter(x=curve.alphas, y=curve.losses, mode="lines+markers", line_color=BLUE))
    figure.update_layout(
        xaxis_title="α (0 is CNN-B, 1 is CNN-A)", yaxis_title="Held-out loss", yaxis_rangemode="tozero"
    )
    figure.add_vline(alpha, line_dash="dot", line_color=ORANGE)
    return Section("Fusion", [f"The fused weights are α × CNN-A + (1 − α) × CNN-B. {verdict}", figure])


def _calibration(study: Study) -> Section:
    confidence, named = study.probabilities.max(dim=1)
    rows: list[list[Cell]] = []
    for low, high in pairwise(CONFIDENCE_EDGES):
        inside = (confidence > low) & (confidence <= high)
        if inside.any():
            shares = (float(values[inside].double().mean()) for values in (confidence, named == study.targets))
            rows.append([f"{low:g} to {high:g}", int(inside.sum()), *(round(share, 3) for share in shares)])
    text = (
        f"Logits are divided by a temperature of {study.classifier.temperature:.2f}, fitted on the held-out snapshots. "
        f"Their stated probability then differs from the share that is right by "
        f"{calibration_error(study.probabilities, study.targets):.3f} on average."
    )
    return Section("Calibration", [text, Table(["Probability", "Snapshots", "Mean stated", "Share right"], rows)])


def _learning(study: Study) -> Section:
    trained = [network for network in NETWORKS if study.folds[0].curves[network].training]
    figure = make_subplots(cols=len(trained), shared_yaxes=True, subplot_titles=trained, horizontal_spacing=0.03)
    for column, network in enumerate(trained, start=1):
        for fold in study.folds:
            curve, first = fold.curves[network], not figure.data
            for name, losses, colour in (("Training", curve.training, BLUE), ("Held out", curve.validation, ORANGE)):
                line = go.Scatter(
                    x0=1,
                    y=losses,
                    mode="lines",
                    name=name,
                    legendgroup=name,
                    showlegend=first,
                    line={"color": colour, "width": 1.3},
                )
                figure.add_trace(line, row=1, col=column)
    figure.update_xaxes(title="Epoch").update_yaxes(type="log", dtick=1).update_yaxes(title="Loss", col=1)
    final = study.final_curve.training
    text = (
        "There is a pair of lines for each fold. Training loss is taken on augmented snapshots, which are harder than "
        f"real ones. After fusion, the saved network was trained until epoch {len(final)}, to a loss of "
        f"{final[-1]:.3f}; the limit is {LOSS_LIMIT:g}."
    )
    return Section("Learning curves", [text, figure])
