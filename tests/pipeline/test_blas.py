from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import scipy.linalg  # noqa: F401
from threadpoolctl import threadpool_info, threadpool_limits

from dasksice.pipeline.blas import one_blas_thread


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def on_a_passing_thread(task):
    """threadpoolctl lets only one live thread set limits."""
    with ThreadPoolExecutor(1) as passing:
        return passing.submit(task).result()


def test_blas_keeps_to_one_thread_until_the_last_caller_leaves():
    limits, seen = on_a_passing_thread(lambda: threadpool_limits(2, "blas")), []
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        callers = {first: ExitStack(), second: ExitStack()}
        for thread, stack in callers.items():
            thread.submit(lambda held: held.enter_context(one_blas_thread()), stack).result()
        for thread, stack in callers.items():
            thread.submit(stack.close).result()
            seen.append(blas_threads())
    on_a_passing_thread(limits.restore_original_limits)
    assert seen == [{1}, {2}]
