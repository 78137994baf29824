"""Joins a builder's edges and phis to the blocks that they name, once all of those are known."""

# kempe: compiled

from collections.abc import Callable
from typing import Any

from kempe.model.arrays import filled
from kempe.model.code import Code
from kempe.model.errors import MAX_SENTENCE, InputError, brief
from kempe.model.machine import NONE

# Each ends with its line, which is whatever the host has set.
OpenEdge = tuple[Any, tuple[Any, ...] | None, Any]  # its target, and arguments in place of inputs
OpenPhi = tuple[dict[Any, Any], Any]  # its inputs, by predecessor


def link(
    code: Code,
    blocks: dict[Any, int],
    edges: list[OpenEdge],
    phis: list[OpenPhi],
    number_input: Callable[[Any, Any], int],
) -> None:
    """Fills in the edges' targets and inputs, seals the code, and checks its phis."""
    for edge, (target, _, line) in enumerate(edges):
        if target not in blocks:
            raise _error(code, f"there is no block {target}", line)
        code.edge_target[edge] = blocks[target]
    code.seal()
    phi_start = code.phi_start
    reachable = filled(0, 0)  # found when first needed
    for edge, (target, arguments, line) in enumerate(edges):
        block = code.edge_target[edge]
        code.input_start[edge] = len(code.input_value)
        first, end = phi_start[block], phi_start[block + 1]
        if arguments is None:
            source = code.block_keys[code.edge_source[edge]]
            for phi in range(first, end):
                inputs, phi_line = phis[phi]
                if source not in inputs:
                    if not len(reachable):
                        reachable = code.reachable()
                    if reachable[code.edge_source[edge]]:
                        raise _missing_input(code, edge, phi, phi_line)
                code.add_input(number_input(inputs.get(source), phi_line))
        elif len(arguments) == end - first:
            for argument in arguments:
                code.add_input(number_input(argument, line))
        else:
            cause = f"block {target} takes {end - first} arguments, not {len(arguments)}"
            raise _error(code, cause, line)
    code.input_start[len(edges)] = len(code.input_value)
    for each in range(code.block_count):
        if phi_start[each] < phi_start[each + 1]:
            _check_phis(code, each, phis)


def _missing_input(code: Code, edge: int, phi: int, line: Any) -> InputError:
    source = code.block_keys[code.edge_source[edge]]
    cause = f"has no input from block {source}" if edge else "cannot be in the entry block"
    return _error(code, f"{_name(code, phi)} {cause}", line)


def _check_phis(code: Code, block: int, phis: list[OpenPhi]) -> None:
    edges = code.incoming.of(block)
    sources = {code.block_keys[code.edge_source[edge]] for edge in edges}
    starts = [code.input_start[edge] for edge in edges]
    defined = set()
    for place, phi in enumerate(range(code.phi_start[block], code.phi_start[block + 1])):
        value, (inputs, line) = code.phi_value[phi], phis[phi]
        if value in defined:
            raise _error(code, f"two phis define {code.value_name(value)}", line)
        defined.add(value)
        for source in inputs:
            if source not in sources:
                cause = f"names {source}, which does not lead to {code.block_keys[block]}"
                raise _error(code, f"{_name(code, phi)} {cause}", line)
        size = code.class_of(value).size
        for taken in [code.input_value[start + place] for start in starts]:
            if taken != NONE and taken not in code.constants and code.class_of(taken).size != size:
                cause = f"takes {code.value_name(taken)}, whose class has another size"
                raise _error(code, f"{_name(code, phi)} {cause}", line)


def _name(code: Code, phi: int) -> str:
    return f"the phi for {code.value_name(code.phi_value[phi])}"


def _error(code: Code, cause: str, line: Any) -> InputError:
    return InputError(f"in {code.name}: {brief(cause, MAX_SENTENCE)}", code.file, line)
