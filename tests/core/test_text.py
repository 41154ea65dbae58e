import pytest

from foretell.core.text import printable


@pytest.mark.parametrize(
    ("text", "on_page", "on_terminal"),
    [
        ("北京 <b>", "北京 <b>", "北京 <b>"),
        ("a\x1b[2J\n", "a [2J ", r"a\x1b[2J\n"),
        ("a\u202eb", "a\u202eb", r"a\u202eb"),
        ("caf\udcc3\udca9 \udcff", "caf    ", r"café \udcff"),
    ],
)
def test_what_cannot_be_shown_is_a_space_on_a_page_and_an_escape_on_a_terminal(text, on_page, on_terminal):
    assert printable(text) == on_page
    assert printable(text, terminal=True) == on_terminal
