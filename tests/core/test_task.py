import time

import pytest

from foretell.core.task import Task


@pytest.mark.parametrize(("index", "share"), [(0, 1 / 3), (1, 1 / 3), (2, 1 / 2), (5, 1)])
def test_a_job_leaves_time_for_those_that_wait(index, share):
    task = Task(horizon=1, workers=2, deadline=time.time() + 600)
    assert task.for_job(index, 6).deadline - time.time() == pytest.approx(600 * share, abs=5)


def test_without_a_limit_no_job_has_one():
    assert Task(horizon=1).for_job(0, 6).deadline is None
