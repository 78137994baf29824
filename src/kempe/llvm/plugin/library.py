"""Compiles `pass/` for one LLVM on first use, into the user's own cache."""

import os
import sys
import zlib

from kempe.llvm.plugin.installation import Llvm, MissingToolError
from kempe.model.errors import KempeError

SOURCES = os.path.join(os.path.dirname(__file__), "pass")
# LLVM may be built without type information, as rustc's is. The library must survive `dlclose`,
# since LLVM keeps pointers into it.
FLAGS = ("-std=c++17", "-fno-rtti", "-fno-exceptions", "-DNDEBUG", "-fPIC")
_LINK_FLAGS = ("-O1", "-shared", "-Wl,-z,nodelete")


def library_for(llvm: Llvm, with_llvm: bool = False) -> str:
    """The path of the plugin. Only one `with_llvm` can be loaded by a program that has no LLVM."""
    config = os.path.join(llvm.prefix, "include", "llvm", "Config", "llvm-config.h")
    config = config if os.path.exists(config) else _missing_headers(llvm)
    digest = 0
    for path in (config, *sorted(entry.path for entry in os.scandir(SOURCES))):
        with open(path, "rb") as file:
            digest = zlib.crc32(file.read(), digest)
    place = zlib.crc32(os.fsencode(f"{llvm.prefix} {os.uname().machine} {FLAGS} {_LINK_FLAGS}"))
    name = f"llvm{llvm.version}-{digest:08x}{place:08x}{'-linked' * with_llvm}.so"
    library = os.path.join(_cache(), name)
    if not os.path.exists(library):
        _build(llvm, library, with_llvm)
    return library


def _missing_headers(llvm: Llvm) -> str:
    raise MissingToolError(
        f"Kempe runs inside LLVM {llvm.version}, and needs its headers to compile itself for that;"
        f" on Debian, install llvm-{llvm.version}-dev"
    )


def _cache() -> str:
    home = os.environ.get("XDG_CACHE_HOME", "")
    return os.path.join(home if os.path.isabs(home) else os.path.expanduser("~/.cache"), "kempe")


def _build(llvm: Llvm, library: str, with_llvm: bool) -> None:
    """Under `make -j` one process builds and the others wait. None sees half a file."""
    import fcntl
    import subprocess

    try:
        os.makedirs(os.path.dirname(library), mode=0o700, exist_ok=True)
        lock = open(f"{library}.lock", "wb")  # noqa: SIM115
    except OSError as error:
        cause = (
            f"{error.strerror}; set XDG_CACHE_HOME to a folder in which Kempe may keep its plugin"
        )
        raise MissingToolError(cause, error.filename) from None
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if os.path.exists(library):
            return
        if sys.stderr.isatty():  # `configure` takes any message for a failure
            print(f"kempe: compiling the plugin for LLVM {llvm.version}, once", file=sys.stderr)
        draft = f"{library}.draft"
        command = [llvm.tool("clang++"), *FLAGS, *_LINK_FLAGS, f"-I{llvm.prefix}/include"]
        command += [os.path.join(SOURCES, "plugin.cpp"), "-o", draft]
        if with_llvm:
            command += [f"-L{llvm.prefix}/lib", f"-Wl,-rpath,{llvm.prefix}/lib", "-lLLVM"]
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
        if done.returncode:
            cause = f"cannot compile Kempe's plugin for LLVM {llvm.version}"
            raise KempeError(f"{cause}:\n{done.stderr.strip()}")
        os.replace(draft, library)
