"""The numerical methods against the usual way to do the same job."""

import json
from typing import Any, ClassVar

import numpy as np

from benchmarks.rig import Client, report, seconds, service
from gearwatch.core.gearbox import Costs
from gearwatch.core.prognosis.forecast import Forecast
from planning.monte_carlo import search_grid

COSTS = {"inspection": 140, "preventive": 2900, "corrective": 7300, "downtime_per_hour": 35}
RANDOM_MODELS = 20
POLICY_MODELS = (
    {"drift": 4.5e-3, "diffusion_variance": 1.4256e-4},
    {"drift": 3e-4, "diffusion_variance": 2.5e-5, "threshold_decay": 0.05},
    {"drift": 2e-6, "diffusion_variance": 6e-8, "time_exponent": 1.6},
)


def remaining_life() -> None:
    """Both predict the same Wiener process from 0 to 1. ProgPy steps 1,000 samples an hour at a time."""
    from progpy import PrognosticsModel
    from progpy.predictors import MonteCarlo
    from progpy.uncertain_data import ScalarData

    drift, sigma = 4.5e-3, 0.012

    class Wiener(PrognosticsModel):
        inputs: ClassVar = []
        states = outputs = ["wear"]  # noqa: RUF012
        events: ClassVar = ["failure"]

        def initialize(self, u: Any = None, z: Any = None) -> Any:
            return self.StateContainer({"wear": 0.0})

        def dx(self, x: Any, u: Any) -> Any:
            return self.StateContainer({"wear": drift})

        def output(self, x: Any) -> Any:
            return self.OutputContainer({"wear": x["wear"]})

        def event_state(self, x: Any) -> dict[str, float]:
            return {"failure": 1 - x["wear"]}

    model, lives = Wiener(process_noise=sigma), []

    def predict() -> None:
        result = MonteCarlo(model).predict(
            ScalarData({"wear": 0.0}), lambda t, x=None: model.InputContainer({}), n_samples=1000, dt=1.0
        )
        lives.extend(result.time_of_event.key("failure"))

    theirs = seconds(predict)
    report("ProgPy", f"{theirs:.2f} s; 5, 50, 95 %: {np.percentile(lives, [5, 50, 95]).round(1)} h")
    for scenarios in (1, 100):  # a gearbox's own forecast mixes many
        same = np.ones(scenarios)
        forecast = Forecast(0.0, 1.0, 1.0, same / scenarios, drift * same, sigma**2 * same, same)
        ours = np.median([seconds(forecast.quantiles) for _ in range(200)])
        hours = np.round(list(vars(forecast.quantiles()).values()), 1)
        report(
            f"Gearwatch, as a mixture of {scenarios}", f"{1000 * ours:.2f} ms  {theirs / ours:,.0f} x faster; {hours} h"
        )


def policy() -> None:
    with service() as (client, _):
        for model in POLICY_MODELS:
            ms, gain, cost = _against_the_grid(client, model)
            report(
                f"POST /v1/policy, drift {model['drift']:g}",
                f"{ms:.0f} ms  {gain:.0f} x faster, at {cost:.4f} x the cost",
            )
        rng = np.random.default_rng(2027)
        ms, gains, costs = np.transpose([_against_the_grid(client, _random_model(rng)) for _ in range(RANDOM_MODELS)])
        report(f"{RANDOM_MODELS} random models, median", f"{np.median(ms):.0f} ms  {np.median(gains):.0f} x faster")
        report("the worst of them", f"{ms.max():.0f} ms  {gains.min():.0f} x faster, at {costs.max():.4f} x the cost")


def _random_model(rng: np.random.Generator) -> dict[str, float]:
    exponent = rng.choice([1, 1, 1.3, 2])
    drift = (10 ** rng.uniform(2, 4.5)) ** -exponent
    scatter, decay = 10 ** rng.uniform(-3, -0.5), rng.choice([0, 0, 0.03, 0.2])
    return {"drift": drift, "diffusion_variance": drift * scatter, "time_exponent": exponent, "threshold_decay": decay}


def _against_the_grid(client: Client, model: dict[str, float]) -> tuple[float, float, float]:
    """Milliseconds, the gain in speed, and the ratio of costs.

    The grid's best point is priced exactly as well, since its own estimate is lucky by being the least of 900.
    """

    def ask(**decisions: float) -> float:
        answer = client.call("POST", "/v1/policy", json.dumps({"costs": COSTS, **model, **decisions}).encode())
        return float(json.loads(answer)["cost_per_hour"])

    ours, found = np.median([seconds(ask) for _ in range(15)]), []
    theirs = seconds(lambda: found.extend(search_grid(np.random.default_rng(0), costs=Costs(**COSTS), **model)))
    return 1000 * ours, theirs / ours, ask() / ask(inspection_interval_hours=found[1], preventive_threshold=found[2])
