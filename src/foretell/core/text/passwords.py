"""Passwords in URLs: where they are, and text without them."""

from __future__ import annotations

import re

HIDDEN = "***"

_HOST = r"(?:\[[^\]/]*\]|[^\s:/?@,\[\]]*)(?::\d*)?"
# What follows a URL's scheme. People paste passwords without escaping them, so a password may hold any character, and
# ends at the first @ after which the rest is well formed.
ADDRESS = re.compile(
    r"(?:(?P<user>[^:/?]*?)(?::(?P<password>.*?))?@)??"
    rf"(?P<hosts>{_HOST}(?:,{_HOST})*)(?:/(?P<database>[^?@]*))?(?:\?(?P<parameters>\w+=.*))?",
    re.DOTALL,
)
_SCHEME = re.compile(r"\w{2,}://?")  # one letter is a drive on Windows
_NO_SCHEME = re.compile(r"(?:\w+//)?[\w.-]{2,}:[^/].*@", re.DOTALL)
_MALFORMED = re.compile(r"(?!/\w:)[^:]*:(?P<password>.*)@.*", re.DOTALL)  # but for a path with a drive
_PARAMETER = re.compile(r"(?:password|passwd|pwd|secret)\s*=(?P<password>.+?)(?=&\w+=|\Z)", re.DOTALL | re.IGNORECASE)


def without_passwords(argument: str) -> str:
    """One argument, such as a URL, with stars for each password in it."""
    for start, end in reversed(_spans(argument)):
        argument = argument[:start] + HIDDEN + argument[end:]
    return argument


def without_passwords_of(argument: str, message: str) -> str:
    """A message that may quote the argument, as it is or as a path or a repr would have it, without its passwords.

    A password is known by the mark before it, since it may also be an ordinary word of the message.
    """
    for start, end in _spans(argument):
        mark = argument[start - 1]
        password = argument[start:end]
        for spelling in (password, repr(password)[1:-1], re.sub("/+", "/", password)):
            message = message.replace(mark + spelling, mark + HIDDEN)
    return message


def _spans(argument: str) -> list[tuple[int, int]]:
    """Where the passwords are, in order."""
    spans = []
    rest = 0
    login = _login(argument)
    if login and login["password"]:
        spans.append(login.span("password"))
        rest = login.end("password")
    return spans + [found.span("password") for found in _PARAMETER.finditer(argument, rest)]


def _login(argument: str) -> re.Match[str] | None:
    scheme = _SCHEME.search(argument)
    if scheme is None and not _NO_SCHEME.match(argument):
        return None
    start = scheme.end() if scheme else 0
    return ADDRESS.fullmatch(argument, start) or _MALFORMED.fullmatch(argument, start)
