from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import dense_rule

from graymem import GraymemError, generate
from graymem.model.config import Network, Status, margin_for
from graymem.model.learning import MAX_ITERATION_LIMIT, learn
from graymem.model.weights import to_patterns


@st.composite
def pattern_sets(draw):
    """Some with few flips, so that twins among the neurons and contradictions both occur."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.integers(1, 7)), draw(st.integers(2, 14))
    flips = np.where(rng.random(shape) < draw(st.sampled_from([0.15, 0.5])), -1, 1)
    return flips * rng.choice([-1, 1], shape[1])


@given(
    pattern_sets(),
    st.integers(1, 80),
    st.integers(1, 40),
    st.sampled_from(["none", "weights", "counters"]),
    st.integers(2, 6),
)
def test_factored_form_is_the_dense_rule(patterns, margin, limit, limited, bits):
    assert_is_the_dense_rule(patterns, margin, limit, limited, bits)


@given(
    pattern_sets(),
    st.integers(1, 80),
    st.integers(1, 150),
    st.sampled_from(["none", "weights", "counters"]),
    st.integers(2, 8),
    st.integers(1, 4),
)
def test_the_short_cuts_of_large_jobs_are_the_dense_rule(patterns, margin, limit, limited, bits, scale):
    """Spans, shared stragglers, mended products and skipped cycles, all scaled down to what the oracle can do."""
    short_cuts = {"_STRAGGLERS": 2, "_FIRST_MARK": 2, "_LOOK_EVERY": scale, "_FETCH": scale, "_CALLS": 0}
    with (
        mock.patch.multiple("graymem.model.weights", CACHED_ENTRIES=1, _LEAST_SPAN=scale + 1, _FIRST_ROWS=1),
        mock.patch.multiple("graymem.model.rule", CACHED_ENTRIES=4 * scale, **short_cuts),
    ):
        assert_is_the_dense_rule(patterns, margin, limit, limited, bits)


@pytest.mark.parametrize(("limited", "bits"), [("none", 8), ("counters", 9), ("counters", 10), ("weights", 8)])
def test_rows_that_never_converge_are_where_the_limit_finds_them(limited, bits):
    assert_is_the_dense_rule(one_bit_apart(), 60, 1001, limited, bits)


def test_a_cycle_is_not_stepped_through():
    """Stepping to this limit would take many minutes."""
    learnt = learn(one_bit_apart(), 60, iteration_limit=MAX_ITERATION_LIMIT)
    assert (learnt.status, learnt.iterations) == (Status.NOT_CONVERGED, MAX_ITERATION_LIMIT)
    assert learnt.weights.counter_bits == 24


def one_bit_apart():
    patterns = np.random.default_rng(1).choice([-1, 1], (6, 20))
    for first, neuron in ((0, 3), (2, 17)):
        patterns[first + 1] = patterns[first]
        patterns[first + 1, neuron] *= -1
    return patterns


def assert_is_the_dense_rule(patterns, margin, limit, limited, bits):
    ours = {"weights": {"weight_bits": bits}, "counters": {"counter_bits": bits}}.get(limited, {})
    theirs = {"weights": {"weight_limit": 2 ** (bits - 1) - 1}, "counters": {"counter_limit": 2**bits - 1}}.get(
        limited, {}
    )
    learnt = learn(patterns, margin, iteration_limit=limit, **ours)
    weights, iterations, overflowed, weak_left = dense_rule(patterns, margin, limit, **theirs)

    np.testing.assert_array_equal(learnt.weights.dense(0), weights)
    assert learnt.iterations == iterations
    assert learnt.status == (Status.OVERFLOW if overflowed else Status.NOT_CONVERGED if weak_left else Status.OK)
    assert learnt.weights.largest_weight == np.abs(weights).max()
    np.testing.assert_array_equal(learnt.weights.margins()[0], patterns * (patterns @ weights.T))
    np.testing.assert_array_equal(learnt.weights.least_margins(), (patterns * (patterns @ weights.T)).min(axis=1))
    assert learn(patterns, margin, iteration_limit=limit, give_up=True, **ours).weights.proven == learnt.weights.proven


def test_more_than_64_images_and_more_than_one_block():
    patterns = np.random.default_rng(0).choice([-1, 1], (70, 2000))
    learnt = learn(patterns, 3000)
    assert learnt.status == Status.OK
    rows = np.array([0, 1, 1900, 1999])
    weights = np.zeros((4, 2000), int)
    while (weak := patterns[:, rows] * (patterns @ weights.T) < 3000).any():
        weights += (weak * patterns[:, rows]).T @ patterns
        weights[np.arange(4), rows] = 0
    np.testing.assert_array_equal(learnt.weights.dense(0)[rows], weights)


@pytest.mark.parametrize("margin", [2**24 - 50_001, 2**24 + 1])
def test_sums_stay_exact_past_what_float32_holds(margin):
    learnt = learn(np.ones((1, 4098), int), margin)
    assert learnt.iterations == -(-margin // 4097)


def test_a_weight_that_peaks_above_its_final_value_overflows():
    for seed in range(200):
        patterns = np.random.default_rng(seed).choice([-1, 1], (7, 9))
        free = learn(patterns, 6, iteration_limit=60)
        if free.status == Status.OK and learn(patterns, 6, weight_bits=free.weights.weight_bits).status:
            assert dense_rule(patterns, 6, weight_limit=2 ** (free.weights.weight_bits - 1) - 1)[2]
            return
    pytest.fail("no set had such a peak")


@pytest.mark.parametrize(("largest", "bits"), [(1, 2), (7, 4), (8, 5), (128, 9)])
def test_weight_bits_hold_a_power_of_two(largest, bits):
    weights = learn([[1, 1]], largest).weights
    assert (weights.largest_weight, weights.weight_bits) == (largest, bits)


@pytest.mark.parametrize(
    ("delta", "eta", "margin"), [(100, 0.1, 1000), (0.07, 0.01, 7), (1.1, 0.1, 11), ("0.25", "0.1", 3)]
)
def test_margin_comes_from_the_decimals_as_written(delta, eta, margin):
    assert margin_for(delta, eta) == margin


@pytest.mark.parametrize("delta", [0, -1, float("nan"), float("inf"), "much", 1e30])
def test_bad_margins_are_refused(delta):
    with pytest.raises(GraymemError):
        margin_for(delta)


def test_default_margin():
    network = Network(width=25, height=25)
    assert [network.default_margin(count) for count in (1, 64, 65)] == [8000, 8000, 8125]


def test_coupled_neurons_are_plane_by_plane():
    images = generate(3, (4, 2))
    apart, together = (to_patterns(images, Network(width=4, height=2, coupled=coupled)) for coupled in (False, True))
    np.testing.assert_array_equal(together[0], np.concatenate(apart, axis=1))


@pytest.mark.parametrize("patterns", [[[0, 1]], [], [[[[1, -1]]]], [[True, False]]])
def test_only_signs_are_patterns(patterns):
    with pytest.raises(GraymemError, match="-1"):
        learn(patterns, 1)
