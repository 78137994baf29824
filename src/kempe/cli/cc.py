"""`kempe cc`: what clang would build, with Kempe's allocation."""

import argparse

from kempe.cli import allocator_options, options
from kempe.cli.status import BAD_INPUT
from kempe.toolchain.driver import Driver
from kempe.toolchain.llvm import find_llvm

TAKES_UNKNOWN = True


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--allocator NAME] [--effort N] [--fallback] CLANG-ARGUMENT..."
    parser.epilog = "All other arguments are clang's. KEMPE_LLVM=19 or 22 picks the LLVM."
    allocator_options.add_allocator(parser)
    parser.add_argument(
        "--fallback",
        action="store_true",
        help="hand a file that Kempe cannot handle to clang, and say so",
    )


def run(arguments: argparse.Namespace) -> int:
    on_fallback = options.warn if arguments.fallback else None
    driver = Driver(find_llvm(), arguments.allocator, on_fallback, arguments.effort)
    return 0 if driver.run(arguments.unknown) else BAD_INPUT
