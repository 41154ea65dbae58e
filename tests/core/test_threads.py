import threading
import time

import pytest

from foretell.core.threads import Threads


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
