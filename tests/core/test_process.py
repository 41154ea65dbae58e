import os
import warnings
from contextlib import contextmanager

import pytest

from foretell.core.runtime.process import environment, shared, warnings_ignored


def overlap(first, second, meanwhile):
    """The first block ends before the second, as in two threads."""
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        meanwhile()


def test_a_shared_change_lasts_until_the_last_block_ends(monkeypatch):
    monkeypatch.delenv("COLOUR", raising=False)
    change = shared(lambda: environment(COLOUR="red"))
    seen = []
    overlap(change(), change(), lambda: seen.append(os.environ.get("COLOUR")))
    assert seen == ["red"]
    assert "COLOUR" not in os.environ


def test_a_shared_change_learns_of_a_failure_and_can_be_made_again():
    endings = []

    @shared
    @contextmanager
    def change():
        try:
            yield
            endings.append("done")
        except KeyError:
            endings.append("failed")
            raise

    with pytest.raises(KeyError), change():
        raise KeyError
    with change():
        pass
    assert endings == ["failed", "done"]


@pytest.mark.filterwarnings("error")
def test_overlapping_blocks_leave_the_filters_and_what_the_caller_added_meanwhile():
    before = list(warnings.filters)

    def meanwhile():
        warnings.warn_explicit("hushed", UserWarning, "noisy.py", 1, module="noisy")
        with pytest.raises(UserWarning):
            warnings.warn("the caller's own", stacklevel=1)
        warnings.simplefilter("once", BytesWarning)

    overlap(warnings_ignored("noisy"), warnings_ignored("noisy"), meanwhile)
    assert warnings.filters == [("once", None, BytesWarning, None, 0), *before]
