"""What courses call the sets of a dataflow problem, and their places."""

import re

from kempe.model.errors import InputError

MAX_PLACE_LENGTH = 1000  # one name may stand for many sets, and each looks it up

_ANALYSIS = r"(?:(?:live|lv|rd|ae|vb|avail|reach(?:es|ing)?|busy|e)[-_ ]?)?"
_SPELLINGS = {
    "in": rf"{_ANALYSIS}(?:in|before)|(?:live|lv|rd|ae|vb)[-_ ]?entry",
    "out": rf"{_ANALYSIS}(?:out|after)|(?:live|lv|rd|ae|vb)[-_ ]?exit",
    "gen": rf"{_ANALYSIS}gen|deexpr|dedef",
    "kill": rf"{_ANALYSIS}kill|exprkill|defkill",
    "ue_var": "uses?|ue[-_ ]?var",
    "var_kill": "defs?|var[-_ ]?kill",
    "phi_defs": "phi_?defs",
    "phi_uses": "phi_?uses",
}
KIND = f"(?:{'|'.join(_SPELLINGS.values())})"  # a pattern for any of them, in lower case
NOUN = "(?:block|line|statement|stmt|node)"  # which may stand before a place's number


def kind_of(name: str) -> str:
    """Kempe's own name for the set, or nothing if it names none."""
    found = (kind for kind, each in _SPELLINGS.items() if re.fullmatch(each, name, re.IGNORECASE))
    return next(found, "")


def checked_place(name: str) -> str:
    if len(name) > MAX_PLACE_LENGTH:
        raise InputError(f"the name of a block is longer than {MAX_PLACE_LENGTH:,} characters")
    return name
