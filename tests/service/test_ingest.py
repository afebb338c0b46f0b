import gzip
import io
import json

import numpy as np
import pytest
import soundfile

from gearwatch.api import intake
from support.plant import RATE_HZ, samples, stamp

GOOD = samples(0)


def spoilt(value):
    bad = GOOD.copy()
    bad[7, 1] = value
    return bad


def waveform(site, hour):
    response = site.client.get(f"/v1/gearboxes/box/snapshots/{stamp(hour)}/waveform")
    assert response.status_code == 200, response.text
    return np.load(io.BytesIO(response.content))


def test_a_snapshot_is_stored_once_and_comes_back_bit_for_bit(site):
    site.register()
    first, repeat, other = site.send(0), site.send(0), site.send(0, samples(1))
    assert [each.status_code for each in (first, repeat, other)] == [201, 200, 409]
    assert first.json() == repeat.json()
    assert (first.json()["captured_at"], first.json()["state"]) == ("2024-01-01T00:00:00Z", "learning")
    assert waveform(site, 0).tobytes() == GOOD.tobytes()


def test_the_same_samples_with_other_facts_are_a_conflict(site):
    site.register()
    site.send(0, speed_rpm=1500)
    response = site.send(0, speed_rpm=1400)
    assert (response.status_code, "speed_rpm" in response.json()["detail"]) == (409, True)


def test_every_encoding_of_a_snapshot_is_the_same_snapshot(site):
    site.register()
    site.send(0)
    wav, npy = io.BytesIO(), io.BytesIO()
    soundfile.write(wav, GOOD, RATE_HZ, "FLOAT", format="WAV")
    np.save(npy, GOOD)
    encodings = [
        (json.dumps({"channels": GOOD.T.tolist()}).encode(), {"Content-Type": "application/json"}),
        ("\n".join(f"{a!r},{b!r}" for a, b in GOOD.tolist()).encode(), {"Content-Type": "text/csv; charset=utf-8"}),
        (wav.getvalue(), {"Content-Type": "audio/wav"}),
        (npy.getvalue(), {"Content-Type": "application/x-npy"}),
        (gzip.compress(GOOD.tobytes()), {"Content-Encoding": "gzip"}),
    ]
    assert [site.send(0, body, headers=headers).status_code for body, headers in encodings] == [200] * 5


def test_an_offset_names_the_same_instant_even_with_its_plus_unescaped(site):
    site.register()
    site.send(0)
    assert site.send(0, captured_at="2024-01-01T02:00:00+02:00").status_code == 200
    assert site.send(0, captured_at="2024-01-01T02:00:00 02:00").status_code == 200


def test_other_units_come_back_in_g(site):
    site.register(sensitivity={"input": {"volts_per_g": 0.1}, "output": {"volts_per_g": 0.5}})
    site.ok(site.send(0, GOOD * 9.80665, unit="m/s²"))
    site.ok(site.send(1, GOOD * [100, 500], unit="mV"))
    np.testing.assert_allclose([waveform(site, 0), waveform(site, 1)], [GOOD, GOOD], rtol=1e-6)


REFUSALS = [
    ({"content": spoilt(np.nan)}, 422, "sample 7 of channel output is nan"),
    ({"content": spoilt(np.inf)}, 422, "not finite"),
    ({"content": spoilt(1e30)}, 422, "byte order"),
    ({"content": GOOD.tobytes()[:-3]}, 422, "cut off"),
    ({"content": b""}, 422, "empty"),
    ({"content": GOOD[:100]}, 422, "must last 0.1 to 60 s"),
    ({"content": b'{"channels": [[1, 2]]}', "headers": {"Content-Type": "application/json"}}, 422, "1 channels"),
    ({"content": b'{"channels": [[1, ', "headers": {"Content-Type": "application/json"}}, 422, "JSON"),
    ({"content": gzip.compress(GOOD.tobytes())[:-9], "headers": {"Content-Encoding": "gzip"}}, 422, "cut off"),
    ({"headers": {"Content-Encoding": "br"}}, 415, "Content-Encoding"),
    ({"headers": {"Content-Type": "image/png"}}, 415, "media type"),
    ({"captured_at": "2024-01-01T00:00:00"}, 422, "timezone"),
    ({"captured_at": "2099-01-01T00:00:00Z"}, 422, "future"),
    ({"captured_at": "1970-01-01T00:10:00Z"}, 422, "clock"),
    ({"unit": "furlongs"}, 422, "unknown unit"),
    ({"unit": None}, 422, "unit is needed"),
    ({"unit": "V"}, 422, "volts_per_g"),
    ({"sample_rate_hz": None}, 422, "sample_rate_hz is needed"),
    ({"sample_rate_hz": 500}, 422, "must be 1000 to 200000 Hz"),
    ({"speed_rpm": "nan"}, 422, "speed_rpm"),
    ({"sped_rpm": 900}, 422, "sped_rpm"),
    ({"gearbox": "unknown"}, 404, "no gearbox unknown"),
]


def test_bad_input_is_refused_with_its_cause_and_nothing_is_stored(site):
    site.register()
    for change, status, cause in REFUSALS:
        response = site.send(0, **change)
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), response.text
        assert len(response.text) < 400
    assert site.sql("SELECT (SELECT count(*) FROM snapshots), (SELECT count(*) FROM waveforms)") == [(0, 0)]
    assert site.get("health")["captured_at"] is None


@pytest.mark.parametrize("how", ["declared", "streamed", "inflated"])
def test_an_oversized_body_is_refused(site, monkeypatch, how):
    site.register()
    monkeypatch.setattr(intake, "MAX_BODY_BYTES", 2_000_000)
    body = bytes(2_000_008)
    content = {"declared": body, "streamed": iter([body]), "inflated": gzip.compress(body)}[how]
    response = site.send(0, content, headers={"Content-Encoding": "gzip"} if how == "inflated" else None)
    assert (response.status_code, "2,000,000 bytes" in response.json()["detail"]) == (413, True)
    assert site.send(0).status_code == 201


@pytest.mark.parametrize(("rate_hz", "length", "channels"), [(1000, 100, 1), (200_000, 20_011, 16), (1000, 60_000, 3)])
def test_the_extremes_of_rate_length_and_channels_work(site, rate_hz, length, channels):
    site.register(channels=[f"s{k}" for k in range(channels)], baseline_snapshots=10)
    rng = np.random.default_rng(0)
    replies = [site.ok(site.send(k, rng.normal(size=(length, channels)), sample_rate_hz=rate_hz)) for k in range(14)]
    assert replies[-1]["state"] == "healthy"
    assert len(site.get(f"snapshots/{stamp(13)}/evidence")["channels"]) == channels
