from random import Random

import pytest

from kempe import Costs, InputError, RegisterClass, Target, format_target, parse_target, read_target
from tests.support.fuzz import SAMPLES
from tests.support.generate import FEATURES
from tests.support.small_machines import M6502, Z80
from tests.support.targets import IRREGULAR, generated_target

# A file of format 1, which every later Kempe must still open.
SAMPLE = """\
format = 1
name = "z80"
callee_saved = ["bc"]
other_registers = ["sp"]

[classes]
byte = { registers = ["a", "b", "c"], size = 1 }
word = ["bc"]

[units]
bc = ["b", "c"]

[parts.low]
bc = "c"

[costs]
spill = 3.5
"""


def described(target):
    tables = (target.classes, target.units, {k: dict(v) for k, v in target.parts.items()})
    names = (target.registers, target.callee_saved, target.other_registers)
    return (
        target.name,
        [list(table.items()) for table in tables],
        names,
        target.costs,
        target.moves,
    )


@pytest.fixture
def reading(tmp_path):
    def read(text):
        (tmp_path / "t.toml").write_bytes(text.encode())
        return read_target(tmp_path / "t.toml")

    return read


@pytest.mark.parametrize(
    "text",
    [SAMPLE, "\ufeff" + SAMPLE.replace("\n", "\r\n").rstrip(), SAMPLE.replace(" ", "\xa0")],
)
def test_a_file_of_format_1_opens(reading, text):
    assert described(reading(text)) == described(
        Target(
            "z80",
            {"byte": RegisterClass(["a", "b", "c"], 1), "word": ["bc"]},
            units={"bc": ["b", "c"]},
            parts={"low": {"bc": "c"}},
            callee_saved=["bc"],
            other_registers=["sp"],
            costs=Costs(spill=3.5),
        )
    )


def test_a_written_target_reads_back_the_same(reading):
    odd = ['q"\\', "$t0", "a.b", "\x7f\n\xa0", "\N{GRINNING FACE}"]
    targets = [Target(odd[0], dict.fromkeys(odd, odd), units={odd[1]: odd[2:]})]
    targets += [generated_target(Random(seed), FEATURES) for seed in range(20)]
    for target in targets:
        assert described(reading(format_target(target))) == described(target)


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("format = 1", "", 1, "starts with `format = 1`"),
        ("format = 1", "format = 2", 1, "reads format 1, not 2"),
        ('"z80"', "z80", 2, "not valid TOML"),
        ("3.5", "[1,", 17, "not valid TOML"),
        ('"z80"', "80", 2, "the name must be a string"),
        ('"z80"', "[" * 5000, 2, "nested more than 16 deep"),
        ("callee_saved", "callee-saved", 3, "no key 'callee-saved'; its keys are"),
        ('callee_saved = ["bc"]', 'callee_saved = ["de"]', 3, "no register 'de'"),
        ('["sp"]', '"sp"', 4, "must be a list of names"),
        ("size = 1", "bits = 8", 7, "class byte has no key 'bits'"),
        ("size = 1", "size = 1.5", 7, "the size must be"),
        ('word = ["bc"]', "word = 2", 8, "class word must be a table"),
        ('word = ["bc"]', '# word = 1\n"word" = []', 9, "class word has no registers"),
        ('word = ["bc"]', '[classes.word]\nalign = 3\nregisters = ["bc"]', 9, "the alignment"),
        ('word = ["bc"]', 'word.registers = ["bc"]\nword.size = 0', 9, "the size must be"),
        ('["b", "c"]\n', '["c", "c"]\n', 11, "c is listed twice"),
        ('["b", "c"]\n', '["b", "c"]  # c = 1\nc = 1\n', 12, "the units of c must be a list"),
        ('bc = "c"', "bc = 3", 14, "no register 3"),
        ('bc = "c"', 'bc = "c"\n[parts.high]\nb = "b"\nbc = "a"', 17, "a has a unit that bc lacks"),
        ("3.5", '"high"', 17, "the cost of spill"),
        ("spill", "store", 17, "costs has no key 'store'"),
    ],
)
def test_a_bad_file_is_refused_with_its_line_and_cause(reading, old, new, line, message):
    with pytest.raises(InputError, match=message) as raised:
        reading(SAMPLE.replace(old, new))
    assert raised.value.file.endswith("t.toml")
    assert raised.value.line == line


def test_an_irregular_target_is_read_back_from_its_text():
    generated = [generated_target(Random(seed), {*FEATURES, IRREGULAR}) for seed in range(20)]
    immobile = Target("immobile", {"reg": ["r0", "r1"]}, moves={})
    for target in (M6502, Z80, immobile, *generated):
        assert described(parse_target(format_target(target))) == described(target)


def test_text_gives_what_its_file_gives(reading):
    text = "\ufeff" + SAMPLE.replace("\n", "\r\n")
    assert described(parse_target(text)) == described(reading(text))
    assert parse_target("format = 1\nclasses.reg = ['r0']", file="dir/tiny.toml").name == "tiny"
    with pytest.raises(InputError, match="must be a string"):
        parse_target(SAMPLE.encode())


@pytest.mark.parametrize(
    "old, new, line, cause",
    [
        ('cf = ["a"]', 'cf = ["q"]', 43, "no register or class 'q'"),
        ('cf = ["a"]', 'cf = "a"', 43, "moves from cf must be a list"),
        ('cf = ["a"]', "cf = []", 35, "cf has no move to a register of that class"),
        ('["half", "cf"]', '["half"]', 35, "cf has no move from a register of that class"),
        ('"cf"], size = 1, spill = "acc"', '"cf"], size = 1, spill = "ac"', 11, "is no class"),
        ('"cf"], size = 1, spill = "acc"', '"cf"], size = 1, spill = 0', 11, "true, false or"),
        ("{ move = 2 }", "{ jump = 2 }", 9, "has no cost 'jump'"),
        ("{ move = 2 }", "{ move = -2 }", 9, "move in class half must be from 0"),
        ("{ move = 2 }", "2", 9, "costs of class half must be"),
    ],
)
def test_a_fault_in_an_irregular_target_has_its_line(old, new, line, cause):
    text = (SAMPLES / "irregular.toml").read_text()
    assert text.count(old) == 1
    with pytest.raises(InputError, match=cause) as caught:
        parse_target(text.replace(old, new), file="z80.toml")
    assert (caught.value.file, caught.value.line) == ("z80.toml", line)
