"""Spellings that could be read in two ways get the one that was meant, or a message with both."""

import pytest

import kempe
from kempe import InputError, Target, format_tac, parse_tac, run_tac
from tests.support.commands import as_json, command, published


def entering(text, **options):
    """For each function, what is live on entry."""
    return {
        each.name: " ".join(sorted(kempe.liveness(each)[each.blocks[0]].live_in))
        for each in parse_tac(text, **options)
    }


def warnings(text):
    found = []
    parse_tac(text, warn=found.append)
    return found


TYPED = [
    ("a: int = 1\nb: int = a + c\nreturn b", "c"),
    ("a:i32 := n; a : i32 <- a + 1; return a", "n"),
    ("done: bool = c\nif done goto done\nprint 1\ndone: return", "c"),
    ("unused: bool = c", "c"),
    ("L: n: int = 1\np: Node = q\nr: Node = p\nif n goto L", "q"),
    ("if c goto L\nx: int = 1\ngoto M\nL: x: int = 2\nM: return x", "c"),
    ("A: goto B\nB:\nx: int = phi(A: a)\ny: int = phi(A: 2)\nz = x + y", "a"),
    ("fp: ptr = t[0]\ncall fp(1)", "t"),
]
LITERALS = [
    ("a = true; b = False; c = NULL; d = nil; e = None; f = a & TRUE; g = -true", ""),
    ("x = .5; y = -.5; z = x * 2.5; w = 1e-3; v = .5e-3 + n; u = 1.5f", "n"),
    ("A: if true goto B\nB: x = phi(A: 0.5); y = phi(A: false); return null", ""),
    ("x = M[a]; M[b] = x; ... = M[c]", "a b c"),
    ("x = ...; y = x + ...; \N{HORIZONTAL ELLIPSIS} = z; call f(...)", "z"),
]
INDIRECT = [
    ("func f(g, a): x = call g(a); return x", "a g"),
    ("if g == 0 goto L; call g(); L: return", "g"),
    ("call g(); g = g[0]", "g"),
    ("g = base + 8; call g()", "base"),
    ("x = call *g(a); call (*h)(x)", "a g h"),
    ("func f(g, a): x:r0{tied 1} = call g(a:r0); return x", "a g"),
]
UNCHANGED = [
    ("L1: x = 1; return y", "y"),
    ("sum: x = 1; sum = x + y; return sum", "y"),
    ("L: i1 = 0; B2: i8 = 1", ""),
    ("top: int = 1; return int", ""),
    ("n: long = n + 1; goto n", "n"),
    ("x = true; true = 0", "true"),
    ("func f(false, .5, M): x = M[false]; y = x + .5", ".5 M false"),
    ("class reg: null\nreturn null", "null"),
    ("x = M[i]; y = a[i]", "M a i"),
    ("x = input + 1; y = input", "input"),
    ("n.addr = n; i.next = i + 1; x = y.1; y = p.x", "i n p.x y.1"),
    ("max = call max(a, b); max = call max(max, c); return max", "a b c"),
    ("x = call len(s); len = x + 1; return len", "s"),
    ('len = 0; x = call "len"(s); return len', "s"),
    ("x = call * y", "call y"),
    ("if e goto exit; return; exit: call exit(e)", "e"),
    ("x = n // a remark", "n"),
    ("x = a + b // sum", "a b"),
    ("x = n; // 2", "n"),
    ("i = 0 // 1", ""),
    ("i = m - 1 // d1\na = u // d2", "m u"),
    ("func f(n): x = n // copy\nreturn x // result", "n"),
]


@pytest.mark.parametrize(("text", "live"), TYPED + LITERALS + INDIRECT + UNCHANGED)
def test_what_is_live_on_entry_is_what_the_text_means(text, live):
    assert list(entering(text).values()) == [live]
    (function,) = parse_tac(text, Target.simple(3))
    (again,) = parse_tac(format_tac(function), Target.simple(3))
    assert format_tac(again) == format_tac(function)
    kempe.check_tac(text, format_tac(kempe.allocate(function)), Target.simple(3))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p: Node = q; return p", "may assign to p, or be a label"),
        ("h = n // 2", "may be a division or a comment"),
        ("h = n // 2  # half", "may be a division or a comment"),
        ("h = total//count", "may be a division or a comment"),
        ("q = a // b", "may be a division or a comment"),
        ("count = 3; mean = total // (count + 1)", "may be a division or a comment"),
        ("mid = lo + hi // 2", "may be a division or a comment"),
        ("return n // 2", "may be a division or a comment"),
        ("return #0", "may be a number or a comment"),
        ("max = 0; max = call max(max, a)", r"write `call \*max"),
        ("f = e - 1; x = call f(a); return f", r"write `call \*f"),
        ("g = t[0]; call g()\nfunc g(): return", r"write `call \*g"),
        ("o = t[0]; call o.m(a)", "may be a method of o"),
        ("p = t[0]; x = p.next", "may be a field of p"),
        ("p.next = q; return p", "may be a field of p"),
        ("x = undef", "may be an operation or a variable"),
        ("a = int[n]", r"`a = op int\(n\)`"),
        ("L: if ... goto L", "`...` cannot stand here"),
        ("y = x\N{SUPERSCRIPT TWO}", "nothing writes"),
        ("x = 1; return x.", "nothing writes `x.`"),
        ("x\N{SUBSCRIPT ONE} = 1; return x1", "spell them alike"),
        ("x < -1", "expected `=`"),
        ("g = 5; call f(); return\nf: print g", "g may be a global"),
        ("call f(); return g\nf: g = 1", "g may be a global"),
        ("z = call sub(x, y); return\nsub: t = y - x; return t", "in another order"),
        ("call f(); end: return; f: goto end", "f is called, so it starts a function, but"),
    ],
)
def test_where_two_readings_remain_it_says_so_and_stops(text, message):
    with pytest.raises(InputError, match=message) as raised:
        parse_tac(f"# two readings\n{text}", file="f.tac")
    assert (raised.value.file, raised.value.line) == ("f.tac", 2)


def test_a_call_through_a_variable_keeps_it_live():
    text = "func f(table):\nfp = table[0]\nt = 7\nx = call fp(t)\nreturn x"
    (function,) = parse_tac(text, Target.simple(2))
    assert kempe.interference(function).has_edge("fp", "t")
    wrong = "func f(r0):\nr0 = r0[0]\nr0 = 7\nr0 = call r0(r0)\nreturn r0"
    with pytest.raises(kempe.CheckError, match="does not hold fp"):
        kempe.check_tac(text, wrong, Target.simple(2))
    with pytest.raises(InputError, match="cannot be run"):
        run_tac(text, [0])


def test_a_function_named_like_a_register_is_still_called_after_allocation():
    text = "func main(a): x = call r0(a); return x\nfunc r0(b): c = b + 1; return c"
    allocated = "".join(
        format_tac(kempe.allocate(each)) for each in parse_tac(text, Target.simple(1))
    )
    assert run_tac(allocated, [4], target=Target.simple(1)).returned == 5
    kempe.check_tac(text, allocated.replace('"', ""), Target.simple(1))


def test_words_run_as_numbers_and_decimals_are_not_run_or_folded():
    assert run_tac("print true; x = false; y = x - true; return y") == ((1,), -1)
    assert str(run_tac("M[3] = true; x = M[3]; print x").printed) == "(1,)"
    for text in ("x = 1.0; y = x / 2", "x: float = 1; y: float = x / 2"):
        with pytest.raises(InputError, match="floating-point"):
            run_tac(text)
        facts = kempe.dataflow(parse_tac(text)[0], "folding")["entry"].after
        assert list(map(str, facts)) == ["x = 1.0"]


def test_a_type_that_names_a_class_gives_the_class():
    target = Target("two", {"int": ["r0"], "float": ["f0"]})
    (function,) = parse_tac("n: int = 1; x: float = 0.5; y: bool = n; return x", target)
    assert [function.register_class(each) for each in "nxy"] == ["int", "float", "int"]


SQUARE = "square: y = n * n; return y\n"
MAIN = "main: x = call square(3); print x\n"


@pytest.mark.parametrize(
    "text",
    [
        MAIN + SQUARE,
        MAIN + "return\n" + SQUARE,
        SQUARE + MAIN,
        "goto main\n" + SQUARE + MAIN,
        "func main():\n" + MAIN + "return\n" + SQUARE,
        MAIN + "if 0 goto main\n" + SQUARE,
        "p = square; x = call p(3); print x; return\n" + SQUARE,
        "goto L; L: p = phi(entry: square); x = call p(3); print x\nfunc square(n): " + SQUARE[7:],
    ],
)
def test_a_label_that_is_called_starts_a_function(text):
    assert entering(text) == {"main": "", "square": "n"}
    assert warnings(text) == []
    target = Target.simple(2)
    allocated = "".join(format_tac(kempe.allocate(each)) for each in parse_tac(text, target))
    kempe.check_tac(text, allocated, target)
    assert run_tac(text).printed == run_tac(allocated, target=target).printed == (9,)


@pytest.mark.parametrize(
    "body",
    [
        "if n goto more; return 1\nmore: m = n - 1; t = call fact(m); u = t * n; return u",
        "if n == 0 goto base; m = n - 1; t = call fact(m); u = t * n; return u\nbase: return 1",
    ],
)
def test_a_procedure_may_call_itself(body):
    assert run_tac(f"fact: {body}", [5]).returned == 120
    assert run_tac(f"x = call fact(4); return x\nfact: {body}").returned == 24


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("x = 1\ngoto 4\nx = 2\nreturn x", "line 3: 3 is unreachable, so it is left out"),
        ("return a\ncube: y = n * n\nreturn y", "line 2: cube is unreachable, so it is left out"),
        ("return a\nprint a", "line 2: this code is unreachable"),
        ("call add(1, 2); return\nadd: c = b + a", "line 2: add has no header, so it is taken as"),
        ("mean = total // count", "line 1: `// count` is taken for a comment"),
        ("Sum = 1\nreturn sum", "line 2: nothing writes sum and nothing reads Sum"),
        ("x = M[a]", "line 1: M is taken for the memory"),
        ("x = input\ny = input", "line 1: input is taken for an operation"),
        ("if c goto exit\nprint c", "line 1: there is no label exit, so it is taken for the end"),
        ("x = 1\ny = 2 ; a remark", "line 2: a `;` after a space is taken to start a comment"),
    ],
)
def test_what_is_left_out_or_assumed_is_said(text, warning):
    (found,) = warnings(text)
    assert found.startswith(warning)


def test_a_jump_after_a_return_is_no_loss():
    assert warnings("if c goto L; return 1; goto M; L: return 2; M: return") == []


def test_the_published_cases():
    cases = published("cases/ordinary")
    assert as_json("live", cases / "typed.tac")["functions"][0]["blocks"]["entry"]["live_in"] == []
    assert "{fp, t}" in command("live", cases / "indirect-call.tac", "--show", "listing")[1]
    assert "literals.tac:2: `// 2` may be a division" in command("live", cases / "literals.tac")[2]
    assert "func square(r0):" in command("alloc", cases / "procedures.tac", "-k2")[1]


def test_a_remark_on_another_line_does_not_hide_a_division():
    with pytest.raises(kempe.InputError, match="may be a division or a comment"):
        kempe.parse_tac("q = a // b\nreturn q // the quotient")
