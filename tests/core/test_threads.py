import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import foretell as ft
from foretell.core.runtime.threads import Threads


def test_nested_jobs_keep_their_order_and_never_exceed_the_workers():
    threads, lock, running, most = Threads(2), threading.Lock(), [0], [0]

    def leaf(item):
        with lock:
            running[0] += 1
            most[0] = max(most[0], running[0])
        time.sleep(0.005)
        with lock:
            running[0] -= 1
        return item

    assert threads.map(lambda a: threads.map(leaf, [a, a + 1, a + 2]), [0, 10, 20]) == [
        [0, 1, 2],
        [10, 11, 12],
        [20, 21, 22],
    ]
    assert most[0] <= 2


def test_a_failure_stops_the_other_jobs():
    threads, stopped = Threads(2), threading.Event()
    started = threading.Barrier(2)

    def job(fails):
        started.wait(10)
        if fails:
            raise ValueError("broken")
        try:
            for _ in range(2000):
                threads.progress("waiting", 0, 0)
                time.sleep(0.005)
        except KeyboardInterrupt:
            stopped.set()
            raise

    with pytest.raises(ValueError, match="broken"):
        threads.map(job, [False, True])
    assert stopped.wait(5)


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if "numpy" in each["filepath"]}


def test_overlapping_calls_run_on_one_blas_thread_and_leave_the_callers_limit():
    if not blas_threads():
        pytest.skip("this NumPy brings no BLAS of its own")
    second_started, first_ended = threading.Event(), threading.Event()
    second_call, seen = [], []

    def forecast(progress):
        ft.forecast(ft.demo_data(), model="theta", progress=progress)

    def in_first(*_):
        if not second_call:
            second_call.append(pool.submit(forecast, in_second))
            assert second_started.wait(30)

    def in_second(*_):
        second_started.set()
        assert first_ended.wait(30)
        seen.append(blas_threads())

    with threadpool_limits(3, "blas"), ThreadPoolExecutor(1) as pool:
        forecast(in_first)
        first_ended.set()
        second_call[0].result()
        assert seen[0] == {1}
        assert blas_threads() == {3}


def test_a_job_runs_the_jobs_inside_it_while_no_core_is_free():
    threads, both = Threads(2), threading.Barrier(2)

    def job(_):
        both.wait(10)
        inside = threads.map(lambda _: threading.get_ident(), range(5))
        both.wait(10)
        return set(inside) == {threading.get_ident()}

    assert threads.map(job, [0, 1]) == [True, True]


def test_a_core_that_comes_free_joins_the_jobs_inside_another():
    threads, both = Threads(2), threading.Barrier(2)
    outcomes = threads.map(lambda count: threads.map(lambda _: both.wait(10), range(count)), [0, 2])
    assert sorted(outcomes[1]) == [0, 1]
