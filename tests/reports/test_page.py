import numpy as np
import plotly.graph_objects as go
import pytest

from gearwatch.core.errors import InvalidInputError
from gearwatch.reports.page import Section, Table, write_report

MARKUP = "<b>pump & fan</b>"


def body_of(tmp_path, *blocks, title="Report"):
    path = tmp_path / "new" / "report.html"
    write_report(path, title=title, sections=[Section(title, blocks)])
    return path.read_text(encoding="utf-8").rpartition("</head>")[2]


def test_markup_in_titles_text_and_tables_is_shown_as_text(tmp_path):
    body = body_of(tmp_path, MARKUP, Table([MARKUP], [[MARKUP]]), title=MARKUP)
    assert MARKUP not in body
    assert body.count("&lt;b&gt;pump &amp; fan&lt;/b&gt;") == 5


def test_markup_in_chart_labels_is_shown_as_text(tmp_path):
    figure = go.Figure(go.Bar(x=np.array([MARKUP]), y=[1.0], name=MARKUP), layout={"title": MARKUP})
    assert body_of(tmp_path, figure).count("&lt;b&gt;pump &amp; fan&lt;") == 3


def test_numbers_are_rounded_and_a_missing_one_is_a_dash(tmp_path):
    body = body_of(tmp_path, Table(["a", "b", "c"], [[0.123456, 1234567.8, None]]))
    assert all(f">{cell}</td>" in body for cell in ("0.1235", "1,234,568", "–"))


def test_charts_load_nothing_from_the_network(tmp_path):
    assert "src=" not in body_of(tmp_path, go.Figure(go.Scatter(y=[1, 2])))


def test_a_path_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(InvalidInputError, match="cannot write the report"):
        write_report(tmp_path, title="Report", sections=[])


def test_the_numbers_of_a_column_have_the_same_decimals(tmp_path):
    body = body_of(tmp_path, Table(["share", "count"], [[0.935, 12], [1.0, 3400], [0.72, 5]]))
    assert all(f">{cell}</td>" in body for cell in ("0.935", "1.000", "0.720", "12", "3,400"))
