"""A job of clang's that makes machine code, cut in two at register allocation.

The job itself runs the first half, so every flag reaches that. llc runs the second, and must be
told whatever clang keeps outside the IR: the options that `initTargetOptions` in its
BackendUtil.cpp reads. Each of those that still matters by then is passed on or refused.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from kempe.model.errors import InputError
from kempe.toolchain.llvm import NO_AARCH64_JUMP_TABLES
from kempe.toolchain.targets import LlcTarget, target_of

_ACTIONS = ("-emit-obj", "-S")
_LEVELS = {"": "1", "g": "1", "0": "0", "1": "1", "2": "2", "s": "2", "z": "2"}  # any other is 3

# A key that ends in `=` takes a value, joined to it or, if it is in _SEPARATE, as the next word.
_FOR_LLC = {
    "--crel": "-crel",
    "--gsframe": "-gsframe",
    "-I=": "-I=",  # for `.include` and `.incbin` in inline assembly
    "-debugger-tuning=": "-debugger-tune=",
    "-enable-tlsdesc": "-enable-tlsdesc",
    "-exception-model=": "-exception-model=",
    "-faddrsig": "-addrsig",
    "-falign-loops=": "-align-loops=",
    "-fbinutils-version=": "-binutils-version=",
    "-fdata-sections": "-data-sections",
    "-femulated-tls": "-emulated-tls",
    "-fforce-dwarf-frame": "-force-dwarf-frame-section",
    "-ffunction-sections": "-function-sections",
    "-fno-dwarf-directory-asm": "-dwarf-directory=false",
    "-fno-preserve-as-comments": "-preserve-as-comments=false",
    "-fno-unique-section-names": "-unique-section-names=false",
    "-fno-use-init-array": "-use-ctors",
    "-fno-verbose-asm": "-asm-verbose=false",
    "-fno-xray-function-index": "-xray-function-index=false",
    "-fno-zero-initialized-in-bss": "-nozero-initialized-in-bss",
    "-fseparate-named-sections": "-separate-named-sections",
    "-fstack-size-section": "-stack-size-section",
    "-gdwarf64": "-dwarf64",
    "-gstrict-dwarf": "-strict-dwarf",
    "-iquote=": "-I=",
    "-isystem=": "-I=",
    "-massembler-fatal-warnings": "-fatal-warnings",
    "-massembler-no-warn": "-no-warn",
    "-mcmodel=": "-code-model=",
    "-mlarge-data-threshold=": "-large-data-threshold=",
    "-mllvm=": "",
    "-mrelax-all": "-mc-relax-all",
    "-mrelax-relocations=no": "-x86-relax-relocations=false",
    "-mrelocation-model=": "-relocation-model=",
    "-msave-temp-labels": "-save-temp-labels",
    "-msse2avx": "-x86-sse2avx",
    "-mtls-size=": "-tls-size=",
    "-no-integrated-as": "-no-integrated-as",
    "-split-dwarf-file=": "-split-dwarf-file=",
    "-split-dwarf-output=": "-split-dwarf-output=",
    "-stack-protector": "-stack-symbol-ordering=false",  # or x86-64 would move arrays from it
    "-target-abi=": "-target-abi=",
    "-target-cpu=": "-mcpu=",
}
# What the user typed, for each flag that llc lacks or whose effect MIR text loses.
_REFUSED = {
    "--compress-debug-sections": "-gz",
    "-fbasic-block-address-map": "-fbasic-block-address-map",
    "-fbasic-block-sections": "-fbasic-block-sections",
    "-fcall-graph-section": "-fexperimental-call-graph-section",
    "-fexperimental-call-graph-section": "-fexperimental-call-graph-section",
    "-fpartition-static-data-sections": "-fpartition-static-data-sections",
    "-fsplit-machine-functions": "-fsplit-machine-functions",
    "-fsplit-stack": "-fsplit-stack",
    "-opt-record-file": "-fsave-optimization-record",
    "-stack-usage-file": "-fstack-usage",
}
# These have llc add functions, which it cannot do to a module that it has read as MIR.
_THUNKS = {
    "+harden-sls-blr": "-mharden-sls=blr",
    "+lvi-cfi": "-mlvi-cfi",
    "+retpoline-indirect-calls": "-mretpoline",
}
# Only functions compiled with -Oz are guarded from what the outliner does to MIR's symbols.
_OUTLINES_ALL = ("-enable-machine-outliner", "-enable-machine-outliner=always")
_SEPARATE = frozenset(
    {"-D", "-I", "-MT", "-U", "-dependency-file", "-include", "-iquote", "-isystem"}
    | {"-main-file-name", "-mllvm", "-mrelocation-model", "-o", "-split-dwarf-file"}
    | {"-split-dwarf-output", "-target-abi", "-target-cpu", "-target-feature", "-triple", "-x"}
)


def leads_to_machine_code(command: Sequence[str]) -> bool:
    """Whether registers would be allocated for it: by the job or, with -flto, by the linker."""
    return command[1:2] == ["-cc1"] and any(
        name in _ACTIONS or name.startswith("-flto=") for name, _ in _options(command)
    )


class CompileJob:
    """Raises InputError for a command whose meaning the two halves would not keep."""

    def __init__(self, command: Sequence[str]) -> None:
        self._options = list(_options(command))
        self._program = command[0]
        self._source = command[-1]
        values = dict(self._options)
        self._listed = [value or "" for name, value in self._options if name == "-target-feature"]
        self._refuse_what_would_be_lost()
        # The command lists the target's features itself.
        self.target: LlcTarget = target_of(values["-triple"] or "")._replace(flags=())
        self.output = values["-o"] or "-"
        self._is_assembly = "-S" in values
        levels = [name[2:] for name, _ in self._options if name.startswith("-O")]
        self._level = _LEVELS.get(levels[-1], "3") if levels else "0"

    def first_half(self, mir: Path, *llc_flags: str) -> list[str]:
        """The command that writes MIR over virtual registers."""
        words = [self._program]
        for name, value in self._options:
            if name in _ACTIONS:
                words.append("-S")
            elif name not in ("-o", "-split-dwarf-output"):
                words += [name] if value is None else [name, value]
        flags = [*self._pipeline(), *self.target.stop_flags, *llc_flags]
        if self.target.name == "aarch64" and self._level == "0":
            # The quick instruction selectors make MIR that llc rejects, and the pass that works
            # out a jump table's width again does not run.
            flags += ["-global-isel=false", "-fast-isel=false", NO_AARCH64_JUMP_TABLES]
        for flag in flags:
            words += ["-mllvm", flag]
        return [*words, "-o", str(mir), self._source]

    def second_half(self) -> list[str]:
        """llc's flags."""
        flags = [f"-O{self._level}", f"-filetype={'asm' if self._is_assembly else 'obj'}"]
        for name, value in self._options:
            key, sign, joined = name.partition("=")
            if value is None and name in _FOR_LLC:
                flags.append(_FOR_LLC[name])
            elif (value is not None or sign) and f"{key}=" in _FOR_LLC:
                flags.append(_FOR_LLC[f"{key}="] + (value or joined))
        return [*flags, *self._features(), *self._pipeline()]

    def _refuse_what_would_be_lost(self) -> None:
        lost = []
        for name, value in self._options:
            key, _, joined = name.partition("=")
            if value in _OUTLINES_ALL:
                lost.append("-moutline")
            if key == "-flto":
                raise InputError("-flto is not supported: the linker would allocate the registers")
            if key in _REFUSED and joined != "none":
                lost.append(_REFUSED[key])
        if "+retpoline-external-thunk" not in self._listed:
            lost += [_THUNKS[each] for each in self._listed if each in _THUNKS]
        if lost:
            raise InputError(f"{lost[0]} is not supported: llc cannot resume with it")

    def _pipeline(self) -> list[str]:
        """At -O0 LLVM would use its fast allocator, before which there is no place to stop."""
        return ["-optimize-regalloc"] if self._level == "0" else []

    def _features(self) -> list[str]:
        """Those that assembly outside functions and the object's header need.

        llc lays them over each function's own, so the absent ones are left out.
        """
        present = [each for each in self._listed if each.startswith("+")]
        return [f"-mattr={','.join(present)}"] if present and self.target.name != "x86_64" else []


def _options(command: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    """Each word between the program and the source, with the next if that is its value."""
    words = iter(command[1:-1])
    for word in words:
        yield word, next(words, "") if word in _SEPARATE else None
