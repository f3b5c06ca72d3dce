import numpy as np
import pytest

from oofkit.features.dense import interpolate


@pytest.mark.parametrize("size", [2, 3, 7, 64, 201])
def test_it_equals_numpy_on_the_knots_between_them_and_beyond(size):
    rng = np.random.default_rng(size)
    knots, heights = np.sort(rng.normal(size=size)), rng.normal(size=size)
    values = np.concatenate([knots, rng.normal(0, 3, 1000), [-np.inf, np.inf]])
    expected = np.interp(values, knots, heights)
    np.testing.assert_allclose(interpolate(values, knots, heights), expected, atol=1e-12)
