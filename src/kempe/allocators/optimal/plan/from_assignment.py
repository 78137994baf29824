"""From another allocator's assignment to a plan, by following each read back to its write."""

from kempe.allocators.optimal.flow.graph import Flow, Node, Step
from kempe.allocators.optimal.plan.plan import Plan
from kempe.model.assignment import RECOMPUTE, Assignment, gap_before, slot_location
from kempe.model.code import physical
from kempe.model.machine import NONE


class _NoPlan(Exception):
    """The assignment does something that no plan can."""


def read_plan(flow: Flow, assignment: Assignment) -> Plan | None:
    try:
        plan = _Reader(flow, assignment).plan()
    except _NoPlan:
        return None
    plan.settle(flow.steps, frozenset())
    return None if plan.hopeless else plan


class _Reader:
    def __init__(self, flow: Flow, assignment: Assignment) -> None:
        self.flow = flow
        self.assignment = assignment
        self.held: dict[Node, dict[int, None]] = {
            node: {} for step in flow.steps for node in (*step.entering, *step.leaving)
        }
        self.written: dict[Node, int] = {}
        self.result = Plan(flow)
        self.moves = self._find_moves()
        # Where each node comes from: a node, or None for a constant, by way of some edits.
        self.sources: dict[Node, list[tuple[Node | None, list[tuple[int, int]]]]] = {}

    def plan(self) -> Plan:
        needs: list[tuple[Node, int]] = []
        for step in self.flow.steps:
            needs += self._step(step)
        while needs:
            node, location = needs.pop()
            if node in self.written and location != self.written[node]:
                raise _NoPlan
            if location not in self.held[node]:
                self.held[node][location] = None
                for source, moves in self.sources.get(node, ()):
                    origin = _origin(location, moves)
                    if origin != NONE and source:
                        needs.append((source, origin))
        for node, locations in self.held.items():
            self.result.held[node] = tuple(self._renamed(node, at) for at in locations)
        for step in self.flow.steps:
            self._require_apart(step.entering, step.blocked_in)
            self._require_apart(step.leaving, step.blocked_out)
        return self.result

    def _step(self, step: Step) -> list[tuple[Node, int]]:
        needs = []
        for access in step.accesses:
            is_fixed = step.stands_for_edits or not access.operands
            location = access.registers[0]
            if not is_fixed:
                location = self.assignment.location[access.operands[0]]
            for node in filter(None, (access.reads, access.writes)):
                self.result.chosen[access] = self._renamed(node, location)
                if location != NONE:
                    needs.append((node, location))
            if access.writes:
                self.written[access.writes] = location
        for before, after in step.kept.items():
            self.sources[after] = [(before, [])]
        for gap in step.gaps_in:
            moves = [move for at in gap.span for move in self.moves.get(at, ())][::-1]
            for link in gap.links:
                for node in link.targets:
                    self.sources.setdefault(node, []).append((link.source, moves))
        return needs

    def _find_moves(self) -> dict[int, list[tuple[int, int]]]:
        """The target and the source of all that runs at each position, copies that stay too."""
        assignment, names = self.assignment, self.flow.names
        code = names.code
        moves: dict[int, list[tuple[int, int]]] = {}
        for edit in assignment.edits.items:
            is_made = assignment.edit_kind[edit] == RECOMPUTE
            move = assignment.edit_target[edit], NONE if is_made else assignment.edit_source[edit]
            moves.setdefault(assignment.edit_position[edit], []).append(move)
        for instruction in filter(code.is_plain_copy, reversed(range(code.instruction_count))):
            first = code.operand_start[instruction]
            position = gap_before(code, instruction)
            here = moves.setdefault(position, [])
            if not assignment.removed[instruction]:
                here.append((assignment.location[first], assignment.location[first + 1]))
            # A value is read out of a pinned register in the gap after the copy.
            is_taken_out = names.of[first + 1] == NONE != names.of[first]
            if is_taken_out and here and here[-1][1] == physical(code.operand_value[first + 1]):
                moves.setdefault(position + 1, []).insert(0, here.pop())
        return moves

    def _renamed(self, node: Node, location: int) -> int:
        return location if location >= NONE else self.flow.slot(node, slot_location(location))

    def _require_apart(self, nodes: list[Node], taken: int) -> None:
        slots: set[int] = set()
        for node in nodes:
            for location in self.result.held[node]:
                if location < 0:
                    clashes = location in slots
                    slots.add(location)
                else:
                    units = self.flow.names.units[location]
                    clashes = units & taken != 0 or location not in node.registers
                    taken |= units
                if clashes:
                    raise _NoPlan


def _origin(location: int, moves: list[tuple[int, int]]) -> int:
    for target, source in moves:
        if target == location:
            location = source
    return location
