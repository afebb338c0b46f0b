"""The paper's way to price a policy: simulate its cycles. It shares no code with the quadrature."""

from typing import NamedTuple

import numpy as np


class Estimate(NamedTuple):
    cost_per_hour: float
    standard_error: float
    failure_probability: float


def simulate_policy(
    rng,
    *,
    drift,
    diffusion_variance,
    costs,
    inspection_interval_hours,
    preventive_threshold,
    time_exponent=1,
    threshold_decay=0,
    paths=10_000,
):
    """Step every path from stop to stop. A Brownian bridge decides whether, and when, it failed in between."""
    spend, hours, failures = np.zeros(paths), np.zeros(paths), 0
    running, wear, stop = np.arange(paths), np.zeros(paths), 0
    while len(running):
        stop += 1
        now = stop * inspection_interval_hours
        since = (now - inspection_interval_hours) ** time_exponent
        step = now**time_exponent - since
        variance = diffusion_variance * step
        after = wear + drift * step + np.sqrt(variance) * rng.standard_normal(len(running))
        failed = rng.exponential(size=len(running)) > 2 * (1 - wear) * (1 - after) / variance
        near, far = 1 - wear[failed], np.abs(1 - after[failed])
        odds = rng.wald(near / far, near**2 / variance)
        failed_at = (since + step * odds / (1 + odds)) ** (1 / time_exponent)
        replaced = ~failed & (after >= preventive_threshold * np.exp(-threshold_decay * (stop - 1)))
        spend[running] += costs.inspection + costs.preventive * replaced
        spend[running[failed]] += costs.corrective + costs.downtime_per_hour * (now - failed_at)
        hours[running] = now
        failures += failed.sum()
        running, wear = running[~(failed | replaced)], after[~(failed | replaced)]
    rate = spend.sum() / hours.sum()
    return Estimate(rate, np.std(spend - rate * hours) / hours.mean() / np.sqrt(paths), failures / paths)


def search_grid(rng, *, points=30, **model):
    """The cheapest (estimate, interval, threshold) on a grid up to the mean life."""
    life_hours = model["drift"] ** (-1 / model.get("time_exponent", 1))
    shares = np.arange(1, points + 1) / points
    return min(
        (simulate_policy(rng, inspection_interval_hours=hours, preventive_threshold=level, **model), hours, level)
        for hours in life_hours * shares
        for level in shares
    )
