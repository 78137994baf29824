"""Outside sources, fetched by name and version with pip and apt."""

import os
import sys
import tempfile
from pathlib import Path

from bench.cache import cache_folder, cached
from bench.process import run


def python_source(name: str, version: str, folder: str) -> Path:
    """One folder of a package's source distribution."""
    release = f"{name}-{version}"
    sources = cache_folder() / "sources"

    def download(archive: Path) -> None:
        # pip runs setup.py, and lupa's would spend minutes compiling LuaJIT.
        os.environ["LUPA_NO_LUAJIT"] = "true"
        with tempfile.TemporaryDirectory(dir=sources) as scratch:
            options = ["--no-deps", "--no-binary", name, "--dest", scratch]
            run(sys.executable, "-m", "pip", "download", *options, f"{name}=={version}")
            next(Path(scratch).iterdir()).rename(archive)

    def unpack(unpacked: Path) -> None:
        archive = cached(sources / f"{release}.tar.gz", download)
        unpacked.mkdir()
        run("tar", "--extract", "-f", archive, "-C", unpacked, f"{release}/{folder}")

    return cached(sources / release, unpack) / release / folder


def debian_source(name: str, version: str | None, folder: str) -> Path:
    """One folder of a Debian package, which need not be installed; by default of its newest."""
    sources = cache_folder() / "sources"
    wanted = f"{name}={version}" if version else name

    def unpack(unpacked: Path) -> None:
        with tempfile.TemporaryDirectory(dir=sources) as scratch:
            run("env", "-C", scratch, "apt-get", "download", wanted)
            run("dpkg-deb", "--extract", next(Path(scratch).iterdir()), unpacked)

    return cached(sources / wanted.replace("=", "-"), unpack) / folder


def debian_upstream(name: str, version: str) -> Path:
    """A project as its makers released it, from the source package that Debian builds."""
    sources = cache_folder() / "sources"

    def unpack(unpacked: Path) -> None:
        with tempfile.TemporaryDirectory(dir=sources) as scratch:
            # Few machines list source packages, so apt gets lists of its own, from the same places.
            places = run(
                "apt-get", "indextargets", "--format", "$(REPO_URI) $(RELEASE) main"
            ).stdout
            lines = {f"deb-src {line}\n" for line in places.splitlines() if "-security" not in line}
            Path(scratch, "sources.list").write_text("".join(sorted(lines)))
            Path(scratch, "lists", "partial").mkdir(parents=True)
            settings = {"Etc::SourceList": "sources.list", "Etc::SourceParts": "none"}
            settings |= {"State::Lists": "lists", "Cache": "lists"}
            apt = ["env", "-C", scratch, "apt-get"]
            apt += [f"-oDir::{key}={scratch}/{value}" for key, value in settings.items()]
            run(*apt, "update")
            run(*apt, "source", "--download-only", name)  # Debian's own revision may change
            unpacked.mkdir()
            archive = next(Path(scratch).glob(f"{name}_{version}*.orig.tar.*z"))
            run("tar", "--extract", "--strip-components=1", "-f", archive, "-C", unpacked)

    return cached(sources / f"{name}-{version}", unpack)
