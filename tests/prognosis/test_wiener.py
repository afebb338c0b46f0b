from dataclasses import astuple

import numpy as np
import pytest

from gearwatch.core.prognosis.forecast import Forecast
from gearwatch.core.prognosis.likelihood import fit_wiener
from gearwatch.core.prognosis.priors import LogNormal, TypePrior
from gearwatch.core.prognosis.wear import MAX_KNOTS, add_measurement, start_wear
from gearwatch.core.prognosis.wiener import forecast_wear

HOURS = np.arange(1.0, 401.0)
NO_HISTORY = TypePrior()


def wiener_path(rng, hours, *, exponent, drift, diffusion_variance, noise_sd):
    steps = np.diff(hours**exponent, prepend=0)
    path = np.cumsum(drift * steps + np.sqrt(diffusion_variance * steps) * rng.normal(size=len(hours)))
    return path + rng.normal(0, noise_sd, len(hours))


def wear_of(levels, hours=HOURS):
    wear = start_wear(0.0)
    for hour, level in zip(hours, levels, strict=True):
        wear = add_measurement(wear, hours_since_onset=hour, level=level)
    return wear


def forecast_of(levels, *, hour=1.0, prior=NO_HISTORY):
    wear = wear_of(levels, HOURS * hour)
    return forecast_wear(wear, level=levels[-1], hours_since_onset=400 * hour, life_hours=3000 * hour, prior=prior)


@pytest.mark.parametrize("exponent", [1.0, 2.0])
def test_maximum_likelihood_recovers_the_process_through_its_noise(exponent):
    rng, hours, whole = np.random.default_rng(0), np.arange(1.0, 121.0), 120.0**exponent
    truth = {"exponent": exponent, "drift": 1 / whole, "diffusion_variance": 0.01 / whole, "noise_sd": 0.02}
    fits = [fit_wiener(hours, wiener_path(rng, hours, **truth), np.ones(120), usual_exponent=1.5) for _ in range(15)]
    found = np.median([astuple(fit) for fit in fits], axis=0)
    assert found[0] == exponent
    assert found[1:] == pytest.approx([1 / whole, 0.01 / whole, 0.02**2], rel=0.5)


def test_a_long_record_is_kept_in_a_few_knots_that_lose_no_measurement():
    wear = wear_of(HOURS / 400)
    assert (len(wear.hours), wear.counts.sum(), wear.hours[0], wear.hours[-1]) == (MAX_KNOTS, 401, 0, 400)
    assert wear.levels == pytest.approx(wear.hours / 400, abs=1e-9)


def test_the_forecast_agrees_with_paths_drawn_from_its_scenarios():
    weights, drifts, variances, levels = np.array([(0.4, 0.6), (2e-4, 6e-4), (1e-5, 4e-5), (0.8, 1.1)])
    forecast = Forecast(0.3, 50.0, 1.5, weights, drifts, variances, levels)
    rng, hours = np.random.default_rng(0), np.arange(1, 1601) / 4
    steps, chosen = np.diff((50 + hours) ** 1.5, prepend=50**1.5), rng.choice(2, (3000, 1), p=weights)
    moves = drifts[chosen] * steps + np.sqrt(variances[chosen] * steps) * rng.normal(size=(3000, 1600))
    paths = 0.3 + np.cumsum(moves, axis=1)
    lives = np.where((paths >= levels[chosen]).any(axis=1), hours[(paths >= levels[chosen]).argmax(axis=1)], 400)
    assert astuple(forecast.quantiles()) == pytest.approx(np.quantile(lives, [0.05, 0.5, 0.95]), rel=0.04)
    band = np.quantile(paths[:, [39, 399]], [0.05, 0.5, 0.95], axis=0)
    assert forecast.index_band(hours[[39, 399]]) == pytest.approx(band, abs=0.03)


def test_no_constant_is_a_number_of_hours():
    rig, plant = (astuple(forecast_of(0.5 * HOURS / 400, hour=hour).quantiles()) for hour in (0.01, 100))
    assert plant == pytest.approx(1e4 * np.array(rig), rel=0.01)


def test_a_jump_shortens_the_forecast_and_a_rest_after_it_lengthens_it_again():
    jump, rested = (forecast_of(np.where(since < HOURS, 0.4, 0.1)).quantiles().p50 for since in (397, 300))
    assert jump < rested / 3
    assert jump < forecast_of(HOURS / 1000).quantiles().p50 / 3


def test_a_climb_of_steps_gets_a_wider_interval_than_a_smooth_one():
    smooth, stepped = (forecast_of(levels).quantiles() for levels in (HOURS / 1000, np.where(HOURS > 300, 0.4, 0.01)))
    assert stepped.p95 / stepped.p05 > 2 * smooth.p95 / smooth.p05


@pytest.mark.parametrize("levels", [np.zeros(400), 0.4 - HOURS / 1000, HOURS / 80], ids=["flat", "falling", "past 1"])
def test_there_is_always_an_answer(levels):
    life = forecast_of(levels).quantiles()
    assert 0 < life.p05 < life.p50 < life.p95 < 1e6


def test_a_forecast_says_whether_it_rests_on_a_climb():
    assert (forecast_of(HOURS / 1000).basis, forecast_of(np.full(400, 0.02)).basis) == ("evidence", "prior")


def test_a_type_that_fails_at_a_lower_level_is_given_less_time():
    frail = TypePrior(failure_level=LogNormal(0.6, 0.2))
    assert forecast_of(HOURS / 1000, prior=frail).quantiles().p50 < 0.5 * forecast_of(HOURS / 1000).quantiles().p50
