import numpy as np
import pytest

from harness.measure.bootstrap import is_tied, ratio_interval


def test_the_interval_matches_the_standard_error():
    # 400 groups, half at 1 and half at 3: a mean of 2 and a standard error of 1 / 20
    low, high = ratio_interval(np.tile([1, 3], 200), np.ones(400, int), seed=1)
    assert (low, high) == pytest.approx((2 - 0.098, 2 + 0.098), abs=0.011)


def test_it_is_seeded():
    above, below = np.arange(1, 51) ** 2, np.arange(1, 51)
    assert ratio_interval(above, below, 1) == ratio_interval(above, below, 1)
    assert ratio_interval(above, below, 1) != ratio_interval(above, below, 2)


@pytest.mark.parametrize("groups", [8, 40])
def test_it_covers_the_truth_about_95_times_in_100(groups):
    random, covered = np.random.default_rng(0), 0
    for _ in range(400):
        chars = random.integers(800, 1200, groups)
        low, high = ratio_interval((chars * random.normal(0.7, 0.05, groups)).round(), chars, 0)
        covered += low <= 0.7 <= high
    assert 0.91 <= covered / 400 <= 0.98


def test_too_few_groups_give_no_interval():
    assert ratio_interval(np.array([1, 2, 3, 4, 0]), np.array([1, 1, 1, 1, 0]), 0) is None


def test_the_test_is_paired():
    tokens = np.arange(100, 5100, 100)
    assert not is_tied(tokens + 1, tokens, tokens, 0)
    assert is_tied(tokens + np.tile([-20, 21], 25), tokens, tokens, 0)
