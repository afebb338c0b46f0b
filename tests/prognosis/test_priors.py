from datetime import UTC, datetime

import numpy as np
import pytest

from gearwatch.core.prognosis.priors import LifeSummary, TypePrior, learn_prior

ENDED_AT = datetime(2024, 1, 1, tzinfo=UTC)


def life(*, failed=True, hours=10_000.0, index=1.0):
    return LifeSummary(ENDED_AT, failed, hours, 0.8 * hours, 0.1 * hours, index)


def test_no_history_gives_the_defaults():
    assert learn_prior([]) == TypePrior()


def test_one_failure_moves_the_prior_part_of_the_way_and_many_move_it_all():
    one, many = (learn_prior([life(index=0.6)] * count) for count in (1, 30))
    assert 0.7 < one.failure_level.median < 0.9
    assert (many.failure_level.median, many.closing_share.median) == pytest.approx((0.6, 0.1), rel=0.03)
    assert many.failure_level.log_sd < one.failure_level.log_sd
    assert (many.healthy_hours.median, many.life_hours.median) == pytest.approx((8000, 10_000), rel=0.03)


def test_a_replacement_can_only_raise_the_failure_level():
    early, late = (learn_prior([life(failed=False, index=index)]).failure_level.median for index in (0.3, 1.5))
    assert early == pytest.approx(1, abs=0.01)
    assert late > 1.2


def test_censored_lives_do_not_bias_the_life_down():
    lives = np.random.default_rng(0).lognormal(np.log(20_000), 0.5, 200)
    prior = learn_prior(life(failed=hours < 18_000, hours=min(hours, 18_000.0)) for hours in lives)
    assert (prior.life_hours.median, prior.life_hours.log_sd) == pytest.approx((20_000, 0.5), rel=0.1)


def test_replacements_alone_give_no_life():
    assert learn_prior([LifeSummary(ENDED_AT, False, 5000.0)]).life_hours is None


def test_a_failure_that_the_index_never_saw_does_not_set_its_level():
    assert learn_prior([life(index=0.02)]).failure_level == TypePrior().failure_level
