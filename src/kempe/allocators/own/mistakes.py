"""Errors that name the line of the user's allocator at which it took a wrong step."""

import sys

from kempe.model.errors import CheckError

_HERE = __name__.removesuffix("mistakes")


def mistake(function: str, cause: str) -> CheckError:
    caller = sys._getframe()
    while caller.f_back and caller.f_globals.get("__name__", "").startswith(_HERE):
        caller = caller.f_back
    return CheckError(f"in {function}: {cause}", caller.f_code.co_filename, caller.f_lineno)
