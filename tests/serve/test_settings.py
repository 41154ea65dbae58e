"""What is refused before anything listens."""

import pytest

import foretell as ft
from foretell.serve import serve
from foretell.serve.listening import bound
from foretell.serve.settings import Settings


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "localhost.example.test"])
def test_any_host_but_loopback_needs_a_token(host, monkeypatch):
    monkeypatch.delattr("socket.socket")
    with pytest.raises(ft.OptionError, match="needs a token"), bound(host, 0, has_token=False):
        pass


@pytest.mark.parametrize("token", ["", " ", "two words", "é"])
def test_a_token_that_no_header_could_carry_is_refused(token):
    with pytest.raises(ft.OptionError, match="The token must be"):
        Settings.of({"token": token}, 1)


def test_the_models_own_horizon_is_always_allowed_by_default():
    assert [Settings.of({}, trained).horizon for trained in (12, 5000)] == [1000, 5000]


def test_without_the_extra_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr("foretell.core.runtime.extras.find_spec", lambda name: None)
    with pytest.raises(ft.OptionError, match=r"pip install '\.\[serve\]'"):
        serve(ft.fit([1, 2, 3], 1, model="naive", calibrate=False))
