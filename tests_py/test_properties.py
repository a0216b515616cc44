"""Seeded random calls: any function, type, shape, axes, view and options."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from driver.arrays import DTYPES, FLOATS, REAL, sample
from driver.compare import assert_same
from driver.layouts import LAYOUTS
from driver.reductions import (
    EXTREMES,
    FUNCTIONS,
    INDICES,
    MARKS,
    MOMENTS,
    SPREADS,
    TOTALS,
    TRUTHS,
    check,
    sample_for,
)

seeds = st.integers(0, 2**16)


@st.composite
def shapes_and_axes(draw, least=0):
    sides = draw(st.lists(st.integers(least, 6), max_size=4))
    if sides:
        sides[draw(st.integers(0, len(sides) - 1))] = draw(st.integers(1, 300))
    rank = len(sides)
    single = st.integers(-rank, rank - 1) if rank else st.nothing()
    return tuple(sides), draw(st.none() | single | hnp.valid_tuple_axes(rank))


@st.composite
def options_for(draw, name, shape):
    choices = {"ties": st.sampled_from(["first", "all"])} if name in MARKS else {"keepdims": st.booleans()}
    if name in TOTALS + EXTREMES:
        choices["initial"] = st.integers(0, 100)
    if name in SPREADS:
        choices["ddof"] = st.integers(0, 2)
    if name in TOTALS + EXTREMES + MOMENTS + TRUTHS:
        mask_shape = [draw(st.sampled_from([side, 1])) for side in shape]
        choices["where"] = st.builds(lambda seed: sample("?", mask_shape, seed=seed), seeds)
    return draw(st.fixed_dictionaries({}, optional=choices))


@settings(max_examples=1000)
@given(st.sampled_from(FUNCTIONS), st.sampled_from(DTYPES), shapes_and_axes(), seeds, st.data())
def test_any_call_agrees_with_the_oracle(nf, name, dtype, shaped, seed, data):
    shape, axis = shaped
    order = data.draw(st.permutations(range(len(shape))))
    a = data.draw(st.sampled_from(LAYOUTS))(sample_for(name, dtype, [shape[i] for i in order], seed))
    view = a.transpose(np.argsort(order).tolist())
    check(nf, name, view, axis, **data.draw(options_for(name, shape)))


@settings(max_examples=300)
@given(
    st.sampled_from([*EXTREMES, *INDICES, *MARKS, *TRUTHS]),
    st.sampled_from(REAL[1:]),
    shapes_and_axes(1),
    seeds,
)
def test_ordering_of_arbitrary_bits(nf, name, dtype, shaped, seed):
    shape, axis = shaped
    check(nf, name, sample(f"u{dtype.itemsize}", shape, seed=seed).view(dtype), axis)


@settings(max_examples=200)
@given(
    st.sampled_from(["sum", "nansum", "mean", "max", "nanmin", "argmin", "nanargmax", "ptp"]),
    hnp.arrays("f4", hnp.array_shapes(max_dims=2, max_side=40)),
    st.sampled_from([None, 0, -1]),
)
def test_awkward_floats(nf, name, a, axis):
    check(nf, name, a, axis)


@settings(max_examples=100)
@given(st.sampled_from(FLOATS), shapes_and_axes(1), seeds)
def test_marks_pick_out_the_maximum(nf, dtype, shaped, seed):
    shape, axis = shaped
    a = sample(dtype, shape, "ties", seed=seed)
    marks = np.asarray(nf.ismax(a, axis))
    assert (nf.count_nonzero(marks, axis) == 1).all()
    assert_same(nf.argmax(marks, axis), nf.argmax(a, axis))
    assert_same(nf.sum(a, axis, where=marks), nf.max(a, axis))
