import os
import secrets
import tempfile
from pathlib import Path

import pytest


@pytest.fixture(scope="package")
def ray_environment():
    """Ray's files and token stay out of the user's folders, and its workers can import the tests' helpers."""
    # A socket's path must be short, and pytest's folders are not.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as short, pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_TMPDIR", short)
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
        yield
