from datetime import UTC, datetime

import pytest

from gearwatch.core.errors import InvalidInputError
from gearwatch.formats.times import parse_zone, time_in_name

BERLIN = parse_zone("Europe/Berlin")


@pytest.mark.parametrize(
    ("name", "zone"),
    [
        ("2024-01-05T10:20:30Z.wav", None),
        ("mill3_2024-01-05T10-20-30Z_ch1.wav", BERLIN),
        ("20240105T112030+0100.npy", None),
        ("2024-01-05T05-20-30-05-00.npy", BERLIN),
        ("2024-01-05 10.20.30 UTC.csv", None),
        ("2024.01.05.11.20.30", BERLIN),
        ("acc_00012_20240105_112030.csv", BERLIN),
        ("20240105122030.f32", parse_zone("+02:00")),
        ("20240105_102030-0100.csv", UTC),
        ("2024-01-05_11h20m30s.tdms", BERLIN),
    ],
)
def test_the_time_in_a_name_is_read_in_its_own_zone_or_else_the_given_one(name, zone):
    assert time_in_name(name, zone=zone) == datetime(2024, 1, 5, 10, 20, 30, tzinfo=UTC)


def test_seconds_may_be_missing_or_have_a_fraction():
    assert time_in_name("20240105_1020.csv", zone=UTC) == datetime(2024, 1, 5, 10, 20, tzinfo=UTC)
    assert time_in_name("20240105T102030.25Z.csv", zone=None).microsecond == 250_000


@pytest.mark.parametrize(
    ("name", "zone", "cause"),
    [
        ("2004.02.12.10.32.39", None, "no time zone"),
        ("20240105_102030-0100.csv", None, "zone or a counter"),
        ("20241027_023000.csv", BERLIN, "clock change"),
        ("20240331_023000.csv", BERLIN, "clock change"),
        ("20240231_100000.csv", UTC, "not a time"),
        ("05-01-2024_10-20-30.csv", UTC, "holds no time"),
        ("2024-01-05.csv", UTC, "holds no time"),
    ],
)
def test_a_time_that_is_unsure_is_never_guessed(name, zone, cause):
    with pytest.raises(InvalidInputError, match=cause):
        time_in_name(name, zone=zone)
