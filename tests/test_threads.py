"""The limit on BLAS's threads is shared by all who hold it."""

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from oofkit import threads


def blas_threads():
    np.ones(2) @ np.ones(2)
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_blas_gets_its_threads_back_when_the_last_holder_leaves():
    first, second = threads.serial_blas(), threads.serial_blas()
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)  # not nested, as between two threads
        assert blas_threads() <= {1}
        second.__exit__(None, None, None)
        assert blas_threads() == before
