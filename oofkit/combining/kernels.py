"""Compiled losses of many candidate blends: ``base + shares[c] * values[members[c]]``.

Each takes one column of the members, and reads the rows of ``spans`` only.
"""

import numpy as np

from oofkit.arrays import Array, Floats, Ints
from oofkit.kernel import vector_kernel
from oofkit.metrics.losses import LEAST_PROBABILITY

_BLOCK = 32_768  # rows of the base that stay in the cache while the candidates go by
_KEYS = 1024
_FACTORS = 16  # of 1e-15 each, a product is still a normal number
_LANES = 128
_BUCKETS = 8192
_MANTISSA, _ONE = 2**52 - 1, 1023 << 52
_TINY = np.float32(1e-8)


@vector_kernel
def absolute_errors(
    base: Floats,
    target: Floats,
    weight: Floats,
    values: Floats,
    members: Ints,
    shares: Floats,
    spans: Ints,
) -> Floats:
    totals = np.zeros(len(members))
    for first, last in spans:
        for start in range(first, last, _BLOCK):
            rows = slice(start, min(start + _BLOCK, last))
            b, t, w = base[rows], target[rows], weight[rows]
            for c in range(len(members)):
                x, share, total = values[members[c]][rows], shares[c], 0.0
                for i in range(len(x)):
                    total += w[i] * abs(b[i] - t[i] + share * (x[i] - b[i]))
                totals[c] += total
    return totals


@vector_kernel
def log_losses(
    base: Floats, wrong: Floats, values: Floats, members: Ints, shares: Floats, spans: Ints
) -> Floats:
    """Minus the summed logarithms of the distances from ``wrong``, which is 0 or 1 in each row.

    Probabilities are multiplied in lanes. Every few factors their exponents are moved out into a
    sum, so nothing underflows, and only the lanes ever need a logarithm.
    """
    products, exponents = np.ones((len(members), _LANES)), np.zeros(len(members), np.int64)
    for first, last in spans:
        for start in range(first, last, _BLOCK):
            rows = slice(start, min(start + _BLOCK, last))
            b, t = base[rows], wrong[rows]
            for c in range(len(members)):
                x, share, lanes = values[members[c]][rows], shares[c], products[c]
                for at in range(0, len(x), _LANES):
                    for lane in range(min(_LANES, len(x) - at)):
                        i = np.uint64(at + lane)  # unsigned, so no check for negative positions
                        p = abs(b[i] - t[i] + share * (x[i] - b[i]))
                        lanes[lane] *= max(p, LEAST_PROBABILITY)
                    if at % (_LANES * _FACTORS) == 0 or at + _LANES >= len(x):
                        exponents[c] += _take_exponents(lanes)
    totals = np.empty(len(members))
    for c in range(len(members)):
        total = 1.0
        for lane in range(_LANES):
            total *= products[c, lane]
        totals[c] = -np.log(total) - exponents[c] * np.log(2.0)
    return totals


@vector_kernel
def misordered_pairs(
    base: Floats,
    positive: Array,
    weight: Floats | None,
    values: Floats,
    members: Ints,
    shares: Floats,
    spans: Ints,
    ranges: Floats,
    by_odds: bool,
) -> Floats:
    """For each candidate, the weight of pairs in the wrong order, and of pairs that share a bucket.

    Two histograms stand in for a sort. Their buckets cover the candidate's row of ``ranges``. With
    ``by_odds`` they are even in the bits of the odds, which is nearly even in the logit, and so
    as fine near 0 and 1 as in the middle.
    """
    result, counts = np.zeros((len(members), 2)), np.empty(2 * _BUCKETS)
    keys, places = np.empty(_KEYS, np.float32), np.empty(_KEYS, np.uint32)
    for c in range(len(members)):
        member, share = values[members[c]], np.float32(shares[c])
        keys[0], keys[1] = ranges[c, 0], ranges[c, 1]
        if by_odds:
            _to_odds(keys[:2])
        low = keys[0]
        scale = np.float32((_BUCKETS - 4) / max(keys[1] - low, 1e-30))
        counts[:] = 0
        for first, last in spans:
            for start in range(first, last, _KEYS):
                rows = slice(start, min(start + _KEYS, last))
                b, x, y = base[rows], member[rows], positive[rows]
                for i in range(len(x)):
                    keys[i] = (np.float32(1) - share) * np.float32(b[i]) + share * np.float32(x[i])
                if by_odds:
                    _to_odds(keys[: len(x)])
                for i in range(len(x)):
                    place = max((keys[i] - low) * scale + np.float32(2), np.float32(0))
                    places[i] = 2 * np.int32(min(place, np.float32(_BUCKETS - 1))) + y[i]
                for i in range(len(x)):
                    counts[places[i]] += 1.0 if weight is None else weight[start + i]
        below = wrong = tied = 0.0
        for bucket in range(_BUCKETS):
            downs, ups = counts[2 * bucket], counts[2 * bucket + 1]
            wrong, tied, below = wrong + downs * below, tied + downs * ups, below + ups
        result[c, 0], result[c, 1] = wrong + tied / 2, tied
    return result


@vector_kernel
def _to_odds(keys: Floats) -> None:
    """Replace probabilities by the bit patterns of their odds, counted from even odds."""
    for i in range(len(keys)):
        p = min(max(keys[i], np.float32(0)), np.float32(1))
        odds = np.float32((p + _TINY) / max(np.float32(1) - p, _TINY))
        keys[i] = np.int32(odds.view(np.int32) - np.int32(127 << 23))


@vector_kernel
def _take_exponents(products: Floats) -> int:
    """Scale each product into 1 to 2, and sum the powers of two that this took."""
    bits, taken = products.view(np.int64), 0
    for i in range(len(bits)):
        taken += (bits[i] >> 52) - 1023
        bits[i] = bits[i] & _MANTISSA | _ONE
    return taken
