import os


def pytest_configure(config):
    """The tests' many small programs would push the user's own out of the compile cache."""
    os.environ.setdefault("FORETELL_CACHE", str(config.rootpath / ".foretell_cache"))
