"""Structured statements, remarks, arrows and sigils: each read, run, allocated and checked."""

from random import Random

import pytest

import kempe
from kempe import InputError, Target, check_tac, format_tac, parse_tac, run_tac


def results(text, *arguments):
    """What it returns for each argument. Its clean and its allocated text must agree."""
    target = Target.simple(2)
    functions = parse_tac(text, target)
    allocated = "".join(format_tac(kempe.allocate(each)) for each in functions)
    check_tac(text, allocated, target)
    found = [run_tac(text, [each], steps=9999).returned for each in arguments]
    for other in allocated, "".join(map(format_tac, functions)):
        assert [run_tac(other, [each], target=target).returned for each in arguments] == found
    return found


@pytest.mark.parametrize(
    "text",
    [
        "s = 0\nwhile (n > 0) {\nif (n % 2) { s += n } else { s-- }\nn--;\n}\nreturn s",
        "s = 0\nwhile (n)\n{\n if (n % 2)\n  s += n;\n else\n  s--;\n n--;\n}\nreturn s",
        "s = 0\nwhile n > 0:\n  if n % 2:\n    s += n\n\n  else:\n    s -= 1\n  n -= 1\nreturn s",
        "s = 0;\nwhile (n > 0):\n  if (n % 2):  s = s + n;  else:  s = s - 1;\n  n--;\nreturn s",
        "s := 0; while n > 0 do if n % 2 = 1 then s := s+n else s := s-1 fi; n := n-1 od; return s",
        "s = 0\nWHILE n > 0 DO\nIF n % 2 THEN\ns += n\nELSE\ns--\nEND IF\nn--\nEND\nreturn s",
        "s := 0;\nwhile n do begin\n if n % 2\n  then s += n\n  else s--;\n n--\nend;\nreturn s",
        "[s:=0]1; while [n>0]2 do (\nif [n%2=1]^3 then [s:=s+n]⁴ else [s:=s-1]5;\n"
        "[n:=n-1]6)\nreturn s",
        "1: s = 0\n2: while n {\n3:  if n % 2 {\n4:   s += n\n5:  } else { s-- }\n"
        "6:  n--\n7: }\n8:\nreturn s",
        "fn f(n) {\ns = 0\nwhile !(n = 0) {\nif (n % 2) s += n; else s--;\nn-- }\nreturn s }",
        "s = 0\nwhile 1:\n if n == 0: goto done\n if n % 2:\n  s += n + 1\n s--; n--\ndone: ret s",
        "B0: s ← 0\n → B1\nB1: (n > 0) → B2,B5\nB2: (n % 2) -> B3, B4\nB3: s ← s + n + 1\n"
        "B4: s--; n--\n-> B1\nB5: (...)\nreturn s",
    ],
)
def test_one_loop_in_each_notation(text):
    assert results(text, 0, 1, 4, 5) == [0, 1, 2, 7]


@pytest.mark.parametrize(
    "text",
    [
        "if (n < 0) x = 1;\nelse if (n == 0) x = 2;\nelse x = 3;\nreturn x",
        "if (n < 0) {\n x = 1\n} else if (n == 0) {\n x = 2\n}\nelse {\n x = 3\n}\nreturn x",
        "if n < 0:\n x = 1\nelif n == 0:\n x = 2\nelse:\n x = 3\nreturn x",
        "if n < 0 then\n x = 1\nelsif n = 0 then\n x = 2\nelse\n x = 3\nendif\nreturn x",
        "x = 3\nif n <= 0:\n x = 2\n if n:\n  x = 1\nelse:\n skip\nreturn x",
        "if n < 0 then return 1\nif n == 0\nreturn 2\nelse return 3",
        "def f(n):\n if n > 0:\n  return 3\n return g(n)\ndef g(n):\n if n: return 1\n return 2",
    ],
)
def test_chains_of_else(text):
    assert results(text, -1, 0, 1) == [1, 2, 3]


def random_body(random, depth):
    """Lines of Python, and the same in braces."""
    python, braced = [], []
    for _ in range(random.randint(1, 3)):
        word = random.choice(["if", "while", "else", ""]) if depth else ""
        heads = {"if": ["if s % 3"], "else": ["if s % 2", "else"], "while": ["while n > s % 4"]}
        for head in heads.get(word, ()):
            inner, flat = random_body(random, depth - 1)
            step = ["n = n - 1"] * (word == "while")
            python += [f"{head}:", *(f"  {line}" for line in step + inner)]
            braced += [f"{head} {{", *step, *flat, "}"]
        if not word:
            python.append(f"s = (s * 3 + {random.randrange(9)}) % 1000")
            braced.append(python[-1])
    return python, braced


@pytest.mark.parametrize("seed", range(12))
def test_nested_bodies_run_as_python_runs_them(seed):
    python, braced = random_body(Random(seed), 3)
    names = {"n": 9, "s": 9}
    exec("\n".join(python), names)
    for lines in python, braced:
        assert results("\n".join(["s = n", *lines, "return s"]), 9) == [names["s"]]


def test_results_have_only_the_statements_that_were_written():
    (function,) = parse_tac("i = 0\nwhile (i < n):\n  if (i == 2): n = 0\n  i = i + 1\nreturn i")
    written = [str(each) for each in function._source.statements()]
    assert written == ["i = 0", "while (i < n)", "if (i == 2)", "n = 0", "i = i + 1", "return i"]


@pytest.mark.parametrize(
    ("text", "returned"),
    [
        ("-- doubles n; or so\nx = n + n -- twice\nreturn x; -- that is all", 10),
        ("x = n * 2 -- the double of it\nreturn x", 10),
        ("x = n -- n\nn --\nreturn x -- n", 14),
        ("x = n + 1\nreturn (x, n live out)", 6),
        ("live-in: n\nx := n + 1\nlive-out: x n", 6),
        ("live in: {n}\nL: n = n - 2\nif n > 0 goto L\nlive out: {n}", -1),
        ("live = n; live -= 1; live_in: return live", 4),
        ("%1 = %n % 3\n%eax <- %1 * %1\nreturn %eax", 4),
        ("x = n %3\nreturn x %n", 2),
        ("$t1 = n + 1\nreturn $t1", 6),
        ("global @g\nt = @g + 1\nreturn t", 6),
        ("x = n + 1 y := x * 2 if y > 0 goto L y = 0 L: return y", 12),
        ("d1: x = n  d2: y = x + 1\nd3: x = y  d4: y = x * 2\nreturn y", 12),
        ("goto Step 3\nStep 2: n = 0\nStep 3: return n", 5),
        ("while n { if n == 2 goto L; n-- } L: return n", 2),
        ("1: while n {\n2: if n == 2 goto 5\n3: n--\n4: }\n5:\nreturn n", 2),
        ("func f(n)\n{\n if (n) return 1 }\nfunc g() {\n}", 1),
        ("x = n ; then: the first\nreturn x ; last: the result", 5),
        ("a = n; b = 1; c = 2\nlive-out: a b c", 5),
        ("while = n; while += 0; elif = while; do = elif; return do", 5),
    ],
)
def test_remarks_sigils_and_statements_that_run_together(text, returned):
    assert results(text, 5) == [returned]


def test_live_in_gives_the_order_of_the_parameters():
    assert run_tac("live-in: k j\nd = j - k\nlive-out: d", [1, 10]).returned == 9


def test_centred_dots_stand_for_what_is_left_out():
    assert "op ...()" in format_tac(parse_tac("a ← ···\nreturn a")[0])


@pytest.mark.parametrize(
    ("text", "warning"),
    [("-- a remark\nx = y -- z", "`--` after a space"), ("\n$t = 1", "$t is taken for")],
)
def test_a_doubt_gets_a_warning(text, warning):
    warnings = []
    parse_tac(text, warn=warnings.append)
    assert len(warnings) == 1 and warning in warnings[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nwhile (x) {\nx = 1", "lacks its `}`"),
        ("\nwhile (x);\nx = 1", "has no body"),
        ("\nif x > 0", "no `goto` and no body"),
        ("\nif x > 0\nx = 1\ny = 2", "where its body ends"),
        ("\nif (x)\n  x = 1;\n  y = 2;", "where its body ends"),
        ("\nwhile x do x := 1; y := 2", "where its body ends"),
        ("if (a)\n  if (b) x = 1;\nelse x = 2;", "indented less"),
        ("\nL: if (a) if (b) goto L; else x = 2", "either `if`"),
        ("while x:\n  x = 1\n y = 2", "not indented like"),
        ("L: if a: if b goto L\n  else goto L", "either `if`"),
        ("\nelif x: y = 1", "follows no `if`"),
        ("a = 1    c = 3\nb = 2    d = 4", "across or in columns"),
        ("\nfunc f() {\nreturn", "f lacks its `}`"),
        ("L: x = 1\n(x) -> L", "a condition and two"),
        ("live-out: x\nx = 1", "nothing may follow"),
        ("return x\nlive-out: x", "after a jump or a return"),
        ("x = 1\nlive-in: x", "before any statement"),
        ("x = 1\n%x = 2", "one name or two"),
        ("x = 1\n@g = x", "a global that is written"),
        ("$r0 = x\n$t1 = x", "no register 't1'"),
        ("x = 1\n$r99 = x", "no register 'r99'"),
        ("x = 1\nif x goto _", "left blank"),
        ("x = 1\ndo {\nx = x - 1\n} while (x)", "`do` is not read; write the loop"),
        ("x = 1\nfor (i = 0; i < x; i++) x = i", "`for` is not read; write the loop"),
        ("x = 1\nif x goto L2", "write `L2:` where"),
    ],
)
def test_text_with_two_readings_or_a_missing_part_is_refused(text, message):
    with pytest.raises(InputError, match=message) as raised:
        parse_tac(text)
    assert raised.value.line == (3 if message == "not indented like" else 2)


def test_a_percent_name_that_the_machine_has_is_not_guessed():
    with pytest.raises(InputError, match="may be a register or a variable"):
        parse_tac("%eax = 1", Target("x", {"reg": ["eax", "ebx"]}))
