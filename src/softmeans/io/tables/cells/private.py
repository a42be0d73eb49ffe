"""Text that identifies a person: e-mail addresses, and card, account and phone numbers."""

import re

_EMAIL = r"[^\s@]{1,64}@[^\s@]{1,200}\.[^\W\d_]{2,}"
_LAST_DIGITS = r"[*xX•]{4}[ -]?\d{4}"
# Seven digits are the shortest phone number.
_DIGITS = r"(?P<digits>\d(?:[\s()./\u2010-\u2015-]{0,3}\d){6,})"
_CANDIDATES = re.compile(f"{_EMAIL}|{_LAST_DIGITS}|{_DIGITS}")

_DATE = r"(19|20)\d\d[-/.]\d\d?[-/.]\d\d?( \d\d?)?|\d\d?[-/.]\d\d?[-/.](19|20)\d\d( \d\d?)?"
_AMOUNT = r"\d+\.\d+|\d+([ .]\d{3})*[ .]?(000|999)"
_DASH = r" ?[/\u2010-\u2015-] ?"
_RANGE = (
    rf"(19|20)\d\d{_DASH}(19|20)\d\d|[\d .]*0[01]?{_DASH}[\d .]*(00|99)|\d+\.\d+{_DASH}\d+\.\d+"
)
_ENSEMBL = re.compile(r"^ENS[A-Z]{0,3}[EGPT]$")
_HARMLESS = re.compile(f"{_DATE}|{_AMOUNT}|{_RANGE}")


def is_private(text: str, prefixed: bool = False) -> bool:
    """``prefixed`` counts digits after letters too, which may be an account's, or a gene's."""
    return any(_identifies(match, prefixed) for match in _CANDIDATES.finditer(text))


def masked(text: str) -> str:
    return _CANDIDATES.sub(lambda match: "…" if _identifies(match, False) else match[0], text)


def _identifies(match: re.Match[str], prefixed: bool) -> bool:
    if (digits := match["digits"]) is None:
        return True
    before = match.string[max(match.start() - 1, 0) : match.start()]
    if _ENSEMBL.search(match.string, 0, match.start()):
        return False
    # An IBAN has two letters and then more digits than any catalogue gives.
    if not prefixed and (before.isalpha() or before == "_") and len(digits) < 12:
        return False
    return not _HARMLESS.fullmatch(digits)
