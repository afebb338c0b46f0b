from functools import partial

import numpy as np
import pytest

from gearwatch.core.prognosis.first_passage import first_passage_probability, time_quantiles


@pytest.mark.parametrize(
    ("distance", "drift", "sigma", "drift_sd", "times"),
    [
        (10, 0.5, 1, 0, (9.066018, 18.204284, 37.055784)),
        (10, 0.5, 1, 0.1, (8.816762, 18.201112, 41.954697)),
        (1, 0.001, 0.001, 0, (948.8523, 999.5003, 1052.8522)),
    ],
    ids=["a known drift", "an uncertain drift", "past the range of exp"],
)
def test_the_reference_quantiles_are_met(distance, drift, sigma, drift_sd, times):
    probability = partial(
        first_passage_probability,
        distance=distance,
        drift=drift,
        diffusion_variance=sigma**2,
        drift_variance=drift_sd**2,
    )
    assert probability(np.array(times)) == pytest.approx([0.05, 0.5, 0.95], abs=1e-6)
    found = time_quantiles(probability, (0.05, 0.5, 0.95), earliest=times[0] / 2, latest=times[2] * 2)
    assert found == pytest.approx(times, rel=1e-3)


def test_a_falling_process_may_never_fail_and_then_has_no_median():
    probability = partial(first_passage_probability, distance=10, drift=-0.05, diffusion_variance=1)
    assert probability(1e9) == pytest.approx(0.367879, abs=1e-6)
    early, median = time_quantiles(probability, (0.05, 0.5), earliest=1, latest=1e6)
    assert (early > 1, median) == (True, None)


def test_nothing_fails_in_no_time():
    assert first_passage_probability(0.0, distance=0.01, drift=5, diffusion_variance=2) == 0
