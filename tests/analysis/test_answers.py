"""`--answer` reads sets as people write them, and says why the first wrong one is wrong."""

import json

import pytest

from tests.support.commands import command

PROGRAM = """\
start: s = 0
    i = n
loop: t = a + b
    s = s + t
    i = i - 1
    if i goto loop
done: return s
"""


@pytest.fixture
def run(tmp_path):
    def run(*words, program=PROGRAM):
        (tmp_path / "p.tac").write_text(program)
        return command(*words, tmp_path / "p.tac")

    return run


# Each gives what is live into and out of the last block.
FORMS = [
    "IN[done] = {s}\nOUT[done] = {}",
    "IN[B3] = {s}; OUT[B3] = \N{EMPTY SET}",
    "in(7): s\nout(7):",
    "LiveIn(S7) = { s }, LiveOut(S7) = \N{LATIN CAPITAL LETTER O WITH STROKE}",
    "live_in[line 7] := [s]  live-out[line 7] := -",
    "IN_B3 = s\nOUT_B3 = \N{GREEK SMALL LETTER PHI}",
    "in 7 = s\nout 7 = empty",
    "done.in = {s}\ndone.out = {}",
    "done: in = {s} out = {}",
    "Block 3:\n  in: s\n  out: \N{EMPTY SET}",
    "7. return s   in: {s}  out: {}",
    "Homework 2\nName: A Student\n\nIN[B3] = {s}  # the result\nOUT[B3] = {} // it ends",
    "Live in:\nB3: s\nLive out:\nB3: {}",
    "LIVE IN\n(7) {s}\nLIVE OUT\n(7) {}",
    "OUT[B3] = {}\nIN[B3] = use[B3] \N{UNION} (OUT[B3] - def[B3]) = {s}",
    "- **IN[B3]** = $\\{s\\}$\n- **OUT[B3]** = $\\emptyset$",
    "| block | IN | OUT |\n|---|:-:|---|\n| B3 | s | - |",
    "| | in[n] | out[n] |\n| 7 | {s} | {} |",
    "#  statement  live in  live out\n7  return s   {s}      {}",
    "      in  out\ndone  s   {}",
    "node succ out in\n7 - {} {s}",
    'Block,IN,OUT\nB3,"s",{}\n,,',
    "B3  in {s}  out {}",
    "Live-in at line 7: s\nlive after statement 7: none",
    "IN[B\N{SUBSCRIPT THREE}] {s}, OUT[B_{3}] {}",
    "\\begin{tabular}{lll}\nn & in & out \\\\ \\hline\n7 & s & \\{\\} \\\\\n\\end{tabular}",
    "block & in & out \\\\\nB3 & $\\{s\\}$ & $\\emptyset$ \\\\",
    "sep=,\nout,in,block\n-,s,B3",
    "Block;IN;OUT\nB3;{s};{}",
    "\tIN\tOUT\nB3\ts\t-",
    '{"done": {"in": ["s"], "out": []}}',
    '{"in": {"7": ["s"]}, "out": {"7": []}}',
]


@pytest.mark.parametrize("answer", FORMS)
def test_each_form_is_read_whole(run, answer):
    status, output, errors = run("live", "--json", "--answer", answer)
    assert (status, errors) == (0, "")
    assert json.loads(output)["checked"] == 2
    other = PROGRAM.replace("return s", "return t")
    status, output, _ = run("live", "--json", "--answer", answer, program=other)
    first = json.loads(output)["first"]
    assert (status, first["missing"], first["extra"]) == (1, ["t"], ["s"])


@pytest.mark.parametrize(
    ("analysis", "answer"),
    [
        ("liveness", "in[B2] = out[B1] = a b i s"),
        ("liveness", "in[loop] = abis"),
        ("liveness", "in[loop] = {a, b,\n    i, s}"),
        ("liveness", "in[B0] = {a; b; n}"),
        ("liveness", "out[ENTRY] = {a, b, n}; in[EXIT] = {}"),
        ("liveness", "use[B2] = {a, b, i, s}; def[B2] = {t}"),
        ("liveness", "iteration 1\nin[B3] = {}\niteration 2\nin[B3] = {s}"),
        ("liveness", "B,in,out\nB2,{a, b, i, s},{a, b, i, s}"),
        ("reaching", "out[B2] = {d3, d4, d\N{SUBSCRIPT FIVE}}"),
        ("reaching", "out[B2] = 001 11; out[B1] = [1, 1, 0, 0, 0]; in[EXIT] = 00111"),
        ("reaching", "B  IN      OUT\nB1  000 00  110 00"),
        ("reaching", "out[B2] = {3, 4, 5}"),
        ("reaching", "RDexit(1) = {(s, 1), (a, ?), (b, ?), (n, ?)}"),
        ("expressions", "out[B2] = {a+b}; e_kill[B2] = {s+t, i-1}; out[ENTRY] = {}"),
        ("busy", "in[B2] = {a+b, i\N{MINUS SIGN}1}"),
        ("busy", "in[B2] = a + b  i - 1"),
        ("available", "in[B3] = {t := a+b}"),
        ("constants", "out[B1] = {(s, 0)}"),
        ("folding", "out[B1] = {s \N{RIGHTWARDS ARROW FROM BAR} 0}"),
    ],
)
def test_members_are_read_in_their_usual_spellings(run, analysis, answer):
    status, output, errors = run("dataflow", analysis, "--answer", answer)
    assert (status, errors) == (0, ""), output


WIDE = "func f(out):\nin: " + "; ".join(f"long_name_{at} = out + {at}" for at in range(9))
TWO = PROGRAM.replace("start", "func g(a, b, n): start") + "func h(x): L: y = phi(L: x); goto L"
VIEWS = [
    *(("live", *each) for each in [(), ("--json",), ("--show=listing",), ("--show=live-out",)]),
    ("live", "--show=listing", "--json"),
    *(
        ("dataflow", analysis, *each)
        for analysis in ("liveness", "reaching", "expressions", "available", "folding")
        for each in [(), ("--statements",), ("--statements", "--json"), ("--trace",)]
    ),
    ("dataflow", "reaching", "--numbered"),
]


@pytest.mark.parametrize("words", VIEWS, ids=" ".join)
def test_kempes_own_output_is_right(run, words):
    phis = TWO.replace("L: y = phi(L: x)", "A: goto L; L: y = phi(A: x, L: z); z = y + 1")
    for program in (PROGRAM, WIDE, phis, "L: out = a + b; def = out; gen = 1; return def"):
        if "--show=live-out" in words:  # where `in:` would be a heading
            program = program.replace("in:", "L:")
        answer = run(*words, program=program)[1]
        again = words[:1] if words[0] == "live" else words[:2]
        status, output, errors = run(*again, "--answer", answer, program=program)
        assert (status, errors) == (0, ""), answer
        assert output.startswith("right: ") or "--show=live-out" in words


@pytest.mark.parametrize(
    ("analysis", "answer", "reason"),
    [
        (
            "liveness",
            "out(4) = a i s",
            "b is live there: on the path 4 -> 5 -> 6 -> 3, `t = a + b` (line 3) reads it",
        ),
        ("liveness", "in[done] = s i", "on every path from there, the function ends before"),
        ("liveness", "in[loop] = a b i s t", "from there, `t = a + b` (line 3) writes it"),
        ("liveness", "in[done] = s q", "q is in no set"),
        ("liveness", "use[loop] = a b i s t", "`t = a + b` (line 3) writes it before"),
        ("liveness", "def[start] = s", "i is killed: `i = n` (line 2) writes it"),
        ("reaching", "in[B3] = 10111", "from `s = 0` (line 1), `s = s + t` (line 4) writes s"),
        ("reaching", "in[B1] = d3", "no path leads there from `t = a + b`"),
        ("reaching", "in[B2] = 11110", "on the path B2 -> B2, `i = i - 1` (line 5) makes"),
        ("expressions", "in[loop] = a + b", "on the path start -> loop, the function starts"),
        ("expressions", "in[done] = {}", "on every path to there, `t = a + b` (line 3) computes"),
        ("expressions", "in[done] = a + b + s", "a + b + s is in no set"),
        ("busy", "out[loop] = a + b", "on the path loop -> done, the function ends"),
        ("folding", "in[loop] = s = 0", "`s = s + t` (line 4) writes s"),
    ],
)
def test_the_reason_names_the_path_and_the_statement(run, analysis, answer, reason):
    status, output, _ = run("dataflow", analysis, "--answer", answer)
    assert status == 1
    assert reason in output


def test_reasons_know_of_memory_phis_endless_loops_and_what_is_live_out(run):
    def reason(analysis, program, answer, *options):
        return run("dataflow", analysis, "--answer", answer, *options, program=program)[1]

    assert "may write memory" in reason("expressions", "x = a[i]; call f()", "out(2) = a[i]")
    assert "no exit" in reason("busy", "x = a + b; L: goto L", "out(1) = a + b")
    assert "a phi of L reads it" in reason("liveness", "A: goto L; L: x = phi(A: n)", "out[A]: ")
    assert "what follows the text" in reason("liveness", "x = 1", "out(1): ", "--live-out=x")


def test_the_first_wrong_set_is_the_first_that_is_written(run, tmp_path):
    (tmp_path / "a.txt").write_text("in[done] = s\nout[loop] = {}\nin[start] = {}\n")
    status, output, _ = run("live", "--answer-file", tmp_path / "a.txt")
    assert status == 1
    assert "a.txt:2: out[loop] is wrong: it lacks a, b, i, s\n" in output
    assert "wrong: 2 of 3 sets" in output
    verdict = json.loads(run("live", "--json", "--answer-file", tmp_path / "a.txt")[1])
    assert len(verdict["first"].pop("reasons")) == 3
    assert verdict == {
        "valid": False,
        "checked": 3,
        "wrong": 2,
        "unchecked": ["out[start]", "in[loop]", "out[done]"],
        "first": {
            "function": "main",
            "set": "out[loop]",
            "line": 2,
            "missing": [*"abis"],
            "extra": [],
        },
    }


def test_a_label_with_no_statement_is_not_counted_as_a_block(run):
    program = "x = n\nA:\nB: x = x - 1; if x goto A"
    answer = "in[B1] = n; out[B1] = in[B2] = out[B2] = x"
    assert run("live", "--answer", answer, program=program)[:2] == (0, "right: 4 sets\n")


def test_sets_that_are_left_out_or_blank_are_unchecked(run):
    answer = "IN[B1] =\nOUT[B1] = a b i s\n| B | in | out |\n| B3 | s | |"
    assert run("live", "--answer", answer)[:2] == (
        0,
        "right as far as it goes: 2 sets\nunchecked: in[B1], in[B2], out[B2], out[B3]\n",
    )
    two = "func f(a): return a\nfunc g(): return"
    output = run("live", "--answer", "function f\nin(1) = a; out(1) = {}", program=two)[1]
    assert output.endswith("unchecked: the function g\n")
    output = run("live", "--answer", "in(2) = a; in(3) = b", program="goto L; a = 1; L: return b")[
        1
    ]
    assert "in[2] (unreachable)" in output


@pytest.mark.parametrize(
    ("analysis", "answer", "cause"),
    [
        ("liveness", "", "has no set"),
        ("liveness", "in[B1] =", "has no set"),
        ("liveness", "in[B1] = a\nin[B9] = a", "line 2: there is no block or statement B9"),
        ("liveness", "in(8) = a", "no block or statement 8"),
        ("liveness", "B1: {a}", "cannot tell which set"),
        ("liveness", "in[B1] = a,\nb", "line 2: cannot tell"),
        ("liveness", "in[B1] = {a, b", "braces"),
        ("liveness", "in[B1] = {a, b} - {b}", "not one set"),
        ("liveness", "in[B3] = {s} as it is returned", "not one set"),
        ("liveness", "in = {a}", "names no block"),
        ("liveness", "in[B2] = out[B1]", "is a formula"),
        ("liveness", "in[B1] = 0110", "only definitions"),
        ("liveness", "B in out\nB1 a b n a b", "the header's 3 columns"),
        ("liveness", "function g\nin[B1] = a", "no function g"),
        ("liveness", '{"B1": {"in": 3}}', "a list of names"),
        ("liveness", '{"functions": 3}', "as in the JSON"),
        ("liveness", '{"B1": ', "not valid JSON"),
        ("reaching", "in[B1] = 0000", "5 definitions, but 4 bits"),
        ("reaching", "use[B1] = d1", "in, out, gen and kill alone"),
    ],
)
def test_an_answer_that_cannot_be_read_is_bad_input(run, analysis, answer, cause):
    status, output, errors = run("dataflow", analysis, "--answer", answer)
    assert (status, output) == (2, "")
    assert cause in errors
