import pytest
import torch

from gearwatch_training.classifier.folds import plan_validation

TARGETS = torch.arange(24) % 2


def test_no_group_is_on_both_sides_and_every_row_is_tested_once():
    groups = [f"machine {row % 6}" for row in range(24)]
    folds = plan_validation(TARGETS, groups).folds
    for fold in folds:
        assert not {groups[row] for row in fold.training} & {groups[row] for row in fold.held_out}
    assert sorted(torch.cat([fold.held_out for fold in folds]).tolist()) == list(range(24))


def test_a_label_of_one_group_is_not_tested_and_the_user_is_told():
    targets = torch.tensor([0, 1, 2, 2, 0, 1])
    validation = plan_validation(targets, list("aaaabb"))
    assert sorted(fold.held_out.tolist() for fold in validation.folds) == [[0, 1], [4, 5]]
    assert "2 snapshots could not be tested" in validation.method


@pytest.mark.parametrize(
    ("groups", "reason"),
    [([None] * 24, "no groups"), (["rig"] * 24, "one group"), (["a", "b"] * 12, "Too few labels")],
)
def test_without_usable_groups_runs_of_rows_are_held_out(groups, reason):
    validation = plan_validation(TARGETS, groups)
    assert reason in validation.method
    assert [fold.held_out.tolist() for fold in validation.folds] == torch.arange(24).reshape(4, 6).tolist()
