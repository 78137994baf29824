"""How many registers the live values would need at each row, and how many there are."""

from kempe.analysis.live_sets import LiveSets
from kempe.model.code import READ, WRITE, Code
from kempe.model.machine import NONE
from kempe.report.rows import INSTRUCTION, Listing


class Bank:
    """Classes that compete for registers. It counts in those of its largest class."""

    def __init__(self, name: str, registers: dict[int, set[int]]) -> None:
        self.name = name
        self.registers = registers  # the units of each
        self.units: set[int] = set().union(*registers.values())
        self.live: list[int] = []  # by row
        self.available: list[int] = []


class Pressure:
    """Where an instruction clobbers, it counts what lives across it and what that leaves."""

    def __init__(self, listing: Listing) -> None:
        self._listing = listing
        self._code = code = listing.code
        self.banks: list[Bank] = []
        self.bank_of: dict[int, Bank] = {}  # by class
        self._width: dict[int, int] = {}  # how many of its bank's registers a class's can take
        self._find_banks(code)
        for bank in self.banks:
            bank.live = [0] * len(listing.rows)
            bank.available = [len(bank.registers)] * len(listing.rows)
        self._live: set[int] = set()
        self._counts: dict[Bank, int] = {}
        leaving = LiveSets(code).live_out()
        for block in listing.block_rows:
            self._count(block, list(leaving.of(block)))

    def _find_banks(self, code: Code) -> None:
        apart = {number: _disjoint(code, number) for number in sorted(set(code.value_class))}
        for number in sorted(apart, key=lambda n: (-len(apart[n]), -code.classes[n].size)):
            own = Bank(code.classes[number].name, apart[number])
            bank = next((each for each in self.banks if each.units & own.units), own)
            if bank is own:
                self.banks.append(bank)
            self.bank_of[number] = bank
            sample = next(iter(own.registers.values()))
            self._width[number] = sum(bool(sample & each) for each in bank.registers.values()) or 1

    def _count(self, block: int, leaving: list[int]) -> None:
        listing, code = self._listing, self._code
        self._live = set()
        self._counts = dict.fromkeys(self.banks, 0)
        self._change(leaving, True)
        for edge in listing.edges(block):
            for at in listing.edge_rows.get(edge, ()):
                self._note(at)
        for at in reversed(listing.block_rows[block]):
            row = listing.rows[at]
            if row.kind != INSTRUCTION:
                self._note(at)
                continue
            written = self._values(row.number, WRITE)
            clobbers = code.instruction_clobbers[row.number]
            if clobbers == NONE:
                self._change(written, True)
                self._note(at)
            self._change(written, False)
            if clobbers != NONE:
                self._note(at)
                destroyed = set(code.clobber_sets[clobbers])
                for bank in self.banks:
                    bank.available[at] = sum(map(destroyed.isdisjoint, bank.registers.values()))
            self._change(self._values(row.number, READ), True)

    def _values(self, instruction: int, flag: int) -> list[int]:
        code = self._code
        operands = self._listing.operands(instruction)
        return [code.operand_value[at] for at in operands if code.operand_flags[at] & flag]

    def _change(self, values: list[int], is_live: bool) -> None:
        for value in values:
            if value >= 0 and (value in self._live) != is_live:
                self._live.symmetric_difference_update([value])
                number = self._code.value_class[value]
                self._counts[self.bank_of[number]] += self._width[number] * (1 if is_live else -1)

    def _note(self, row: int) -> None:
        for bank, count in self._counts.items():
            bank.live[row] = count


def _disjoint(code: Code, register_class: int) -> dict[int, set[int]]:
    """Registers of the class that can all be in use at once, with their units."""
    taken: set[int] = set()
    found = {}
    for register in code.classes[register_class].order:
        units = set(code.machine.units_of(register))
        if taken.isdisjoint(units):
            found[register] = units
            taken |= units
    return found
