import pytest

from gearwatch.dashboard.wording import chance, span_between


@pytest.mark.parametrize(
    ("probability", "said"), [(0.009, "under 1 %"), (0.01, "1 %"), (0.054, "5 %"), (0.995, "over 99 %")]
)
def test_a_risk_is_said_no_finer_than_the_forecast_resolves_it(probability, said):
    assert chance(probability) == said


@pytest.mark.parametrize(
    ("low", "high", "said"), [(216, 1632, "9 to 68 days"), (30, 1632, "30 h to 68 days"), (216, None, "9 days or more")]
)
def test_a_range_of_time_names_a_shared_unit_once(low, high, said):
    assert span_between(low, high) == said
