"""Input that is within the limits, but awkward in size, is read in about linear time.

No test asserts a time. Some count the lines of Python that run, and some are of a size at which
quadratic work would take many minutes.
"""

import json
import re
import sys

import pytest

import kempe
from kempe.formats.answers import parse_answer
from kempe.formats.nesting import check_json, check_toml
from kempe.tac.syntax.parser import parse_routines
from tests.support.commands import command

READERS = {
    "tac": kempe.read_tac,
    "syntax": lambda path: parse_routines(path.read_text()),
    "csv": kempe.read_ranges,
    "txt": lambda path: parse_answer(path.read_text()),
}


def expanded(pattern, count):
    """Repeats each `<<part>>`, with its number for `?` and the count for `^`."""

    def repeated(found):
        part = found[1].replace("^", str(count))
        return "".join(part.replace("?", str(at)) for at in range(1, count + 1))

    return re.sub("<<(.*?)>>", repeated, pattern, flags=re.DOTALL)


def lines_run(read, path):
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        read(path)
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize(
    "kind, pattern",
    [
        ("tac", "<<if a: >>x = 1"),
        ("tac", "<<if (a) { >>x = 1<< }>>"),
        ("tac", "if a then x = 1 <<else if a then x = 1 >>fi"),
        ("tac", "while a do\n<<if a:\n>><<end\n>>"),
        ("tac", "<<L?:\nlive-in: a?\n>>return"),
        ("tac", "a = 1\n<<L?:\n>>switch a goto <<M?, >>E\n<<M?: goto E\n>>E: y = phi(a, a)"),
        ("syntax", "switch a goto <<L?, >>E\n<<L?: goto E\n>>E:\n<<x? = phi(L1: a)\n>>"),
        ("tac", "<<f? = a\nL?: call f?()\nif a goto L1\n>>"),
        ("tac", "<<class reg: a?\n>><<call f?()\n>>return\n<<f?: b?: int = 1\nreturn\n>>"),
        ("tac", "<<print x?\ncall f()\n>>return\nf: return"),
        ("csv", "id,begin,end\n<<a?,1,10\n>><<sum,^,^0\n>>"),
        ("txt", "block <<| note >>| in | x\n<<1 | a\n>>1 <<| a >>| a"),
    ],
)
def test_the_work_grows_as_the_input_does(tmp_path, kind, pattern):
    def read(path):
        try:
            READERS[kind](path)
        except kempe.InputError as error:
            assert error.line

    path = tmp_path / f"input.{kind}"
    counts = []
    for count in (3, 100, 400):  # the first loads what the reader imports
        path.write_text(expanded(pattern, count))
        counts.append(lines_run(read, path))
    assert counts[2] < 4.4 * counts[1]


def test_a_long_list_of_clobbers_is_read_whole():
    text = expanded("x = op f() with <<clobbers(r1), safepoint(a), >>clobbers(r2)\nreturn", 3000)
    statement = next(parse_routines(text)[0].statements())
    assert statement.clobbers == ("r1",) * 3000 + ("r2",)
    assert statement.stack_map == ("a",) * 3000


def test_the_largest_number_of_a_statement_is_read_back(tmp_path):
    path, allocated = tmp_path / "f.tac", tmp_path / "allocated.tac"
    path.write_text(f"{'9' * 18}: if x goto {'9' * 18}")
    assert command("alloc", path, "-k3", "-o", allocated)[0] == 0
    assert command("check", path, allocated, "-k3")[0] == 0


def test_a_register_of_iloc_may_have_any_number_of_zeros(tmp_path):
    path = tmp_path / "f.iloc"
    zeros = "0" * 500_000
    path.write_text(f"loadI 1 => r{zeros}x\nloadI 1 => r{zeros}\nadd r0, r{zeros}x => r1")
    assert not kempe.read_iloc(path).parameters


def test_blocks_do_not_repeat_an_enormous_label():
    (function,) = kempe.parse_tac("a" * 10_000 + ":\n" + "if x goto E\n" * 50 + "E:")
    assert sum(len(block) > 1000 for block in function.blocks) == 1


def test_a_shadow_does_not_repeat_an_enormous_name(tmp_path):
    names = ["^" * 10_000, "^x", "^s1^x"]
    steps = [{"op": "const", "dest": name, "value": 1} for name in names]
    steps += [{"op": "set", "args": ["x", "^x"]}, {"op": "get", "dest": "x"}]
    path = tmp_path / "f.json"
    path.write_text(json.dumps({"functions": [{"name": "main", "instrs": steps}]}))
    assert set(kempe.read_bril(path)[0].values) == {*names, "x", "^s2^x"}


@pytest.mark.parametrize(
    "line, cause",
    [
        ("moves.r" + ".a" * 2000 + " = 1", "a key has more than 16 parts"),
        ("moves.r" + '."a"' * 2000 + " = 1", "a key has more than 16 parts"),
        ("moves.r = " + "{a = " * 2000, "nested more than 16 deep"),
        ("costs.move = 0x" + "f" * 5000, "more than 400 digits"),
        ("costs.move = " + "9_" * 5000 + "9", "more than 400 digits"),
        ("costs.move = " + "9" * 400, "the cost of move"),
        ("name = " + ("{" + "a." * 15 + "a = ") * 16 + "1" + "}" * 16, "must be a string"),
    ],
    ids=lambda text: text[:20],
)
def test_a_deep_or_huge_value_in_a_target_gets_its_line(line, cause):
    with pytest.raises(kempe.InputError, match=f"line 3: .*{cause}"):
        kempe.parse_target(f'format = 1\nclasses.a = ["r"]\n{line}')


def test_strings_and_comments_do_not_count_towards_a_limit():
    noise = "[." * 300 + "9" * 500
    check_json(json.dumps([f'\\"{noise}', "\\", *[[1.5]] * 3000, *range(3000)]), None)
    check_toml(
        f'a = "\\"{noise}" # {noise}\nb = \'{noise}\'\nc = """\n"{noise}""\n{noise}""""\n'
        f"d = '''\n'{noise}''\n{noise}''''\ne{'9' * 500} = [{'1.5, ' * 50}]",
        None,
    )


@pytest.mark.parametrize("quotes", ['"', '"""', "'", "'''"])
def test_what_follows_a_string_counts(quotes):
    with pytest.raises(kempe.InputError, match="line 2: brackets"):
        check_toml(f"\na = [{quotes}x{quotes}, {'[' * 16}", None)


@pytest.mark.parametrize(
    "statement",
    [
        "x = " + "(" * 100 + "a" + ")" * 100,
        "x = " + "~" * 50 + "a",  # allocated text adds a bracket to each
        "x = a" + " ** a" * 50,
        "x = a" + " + a" * 100,
        "x = " + "abs(" * 100 + "a" + ")" * 100,
        "x = " + "m[" * 100 + "a" + "]" * 100,
    ],
    ids=lambda text: text[:10],
)
def test_every_command_takes_the_deepest_statement(tmp_path, statement):
    path, allocated = tmp_path / "f.tac", tmp_path / "allocated.tac"
    path.write_text(f"a = 3\n{statement}\nreturn x")
    assert command("alloc", path, "-k3", "-o", allocated)[0] == 0
    assert command("check", path, allocated, "-k3")[0] == 0
    for analysis in ("constants", "expressions"):
        assert command("dataflow", analysis, path)[0] == 0
    command("run", path)  # a message will do, for an array or a function that is not there
