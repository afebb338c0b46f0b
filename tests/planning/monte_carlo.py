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


def simulate_plan(rng, outlook, gearbox, *, interval_hours, threshold, paths=6000):
    """Walk the index from snapshot to snapshot under a gearbox's own plan, as the plant would live it."""
    forecast, costs, step_hours = outlook.forecast, gearbox.costs, gearbox.snapshot_interval_s / 3600
    scenario = rng.choice(len(forecast.weights), paths, p=forecast.weights)
    drift, variance, failure_level = (
        each[scenario] for each in (forecast.drifts, forecast.diffusion_variances, forecast.failure_levels)
    )
    index, highest = np.full(paths, forecast.level), np.full(paths, forecast.level)
    started, failed_at, inspections = np.full(paths, np.inf), np.full(paths, np.inf), np.zeros(paths)
    now, stops = 0.0, 0
    while ((now < started + gearbox.lead_time_hours) & (failed_at == np.inf)).any():
        step = np.diff((forecast.hours_since_onset + np.array([now, now + step_hours])) ** forecast.time_exponent)
        now += step_hours
        rise = drift * step + np.sqrt(variance * step) * rng.standard_normal(paths)
        peak = index + (rise + np.sqrt(rise**2 + 2 * variance * step * rng.exponential(size=paths))) / 2
        index, highest = index + rise, np.maximum(highest, peak)
        failed_at[(highest >= failure_level) & (failed_at == np.inf)] = now - step_hours / 2
        started = np.minimum(started, failed_at)
        if interval_hours and now >= (stops + 1) * interval_hours:
            inspections += started > now
            seen = highest / failure_level >= threshold * np.exp(-gearbox.threshold_decay * stops)
            started[seen & (started > now)] = now
            stops += 1
        started[(highest >= threshold * np.exp(-gearbox.threshold_decay * stops)) & (started > now)] = now
    finished = started + gearbox.lead_time_hours
    failed = failed_at <= finished
    spend = np.where(failed, costs.corrective, costs.preventive) + costs.inspection * inspections
    spend[failed] += costs.downtime_per_hour * (finished - failed_at)[failed]
    hours = outlook.running_hours + finished
    rate = spend.sum() / hours.sum()
    return Estimate(rate, np.std(spend - rate * hours) / hours.mean() / np.sqrt(paths), failed.mean())
