"""Reads one statement. No word is reserved: `print = 1` writes a value named print."""

import re

from kempe.tac.syntax import formula, passing, tree
from kempe.tac.syntax.arithmetic import OPERATORS
from kempe.tac.syntax.branches import BRANCH_WORDS, read_arrow, read_branch
from kempe.tac.syntax.forms import formed
from kempe.tac.syntax.formula import Node, Tree
from kempe.tac.syntax.infix import read_arguments, read_expression, read_place
from kempe.tac.syntax.invocations import INVOCATION_WORDS, read_invocation, starts_an_invocation
from kempe.tac.syntax.names import is_name
from kempe.tac.syntax.remarks import live_remark, read_live_names, read_returned_remark
from kempe.tac.syntax.tokens import END, STATEMENT_ENDS, Tokens
from kempe.tac.syntax.tree import UNMARKED, Phi, Statement, Term

_PHI = ("phi", "\N{GREEK SMALL LETTER PHI}", "\N{GREEK PHI SYMBOL}")
_IMMEDIATE = re.compile(r"#-?\d\w*+[\s;]*")
_AFTER_A_RESULT = frozenset(("=", ":=", "<", ",", "[", ":", "{"))
_READ = "read"
# The kind of statement that each word starts, or for `param` its order.
_COMMANDS = {
    **dict.fromkeys(("print", "println", "write", "output"), tree.PRINT),
    **dict.fromkeys(("return", "ret", "end"), tree.RETURN),
    **dict.fromkeys(("halt", "exit"), tree.HALT),
    **dict.fromkeys(("nop", "noop", "skip", "...", "popparams", "pop_params"), tree.NOTHING),
    **dict.fromkeys(("read", "input", "scan"), _READ),
    **dict.fromkeys(("param", "parameter", "actual"), passing.IN_ORDER),
    **dict.fromkeys(("pushparam", "push_param"), passing.IN_REVERSE),
    **{word: word for word in (*passing.IN_EITHER_ORDER, tree.SWITCH, tree.NEXT, "stop", "else")},
}

COMMAND_WORDS = frozenset((*_COMMANDS, *BRANCH_WORDS, *INVOCATION_WORDS))


def starts_with_keyword(tokens: Tokens) -> bool:
    return tokens.peek(1) not in _AFTER_A_RESULT and is_name(tokens.peek())


def read_statement(tokens: Tokens, tag: str = "") -> Statement | Phi:
    """`tag` is the number that stood before it."""
    begin_statement(tokens)
    start = tokens.at
    statement = _command(tokens) if starts_with_keyword(tokens) else _assignment(tokens)
    if isinstance(statement, Statement):
        _finish(tokens, statement, tree.STATEMENT_FLAGS)
        statement.tag = tag
        if tag or tokens.keeps_spelling or statement.formula:
            keep_spelling(tokens, statement, start)
    return statement


def keep_spelling(tokens: Tokens, statement: Statement, start: int) -> None:
    """Only if each of its names is one token of the text. In `x += 1`, two are the same."""
    names = [term for term in statement.terms if isinstance(term, str)]
    is_plain = not statement.marks and not any(name[0] == "$" for name in names)
    if is_plain and len(names) == len(tokens.named):
        statement.spelling = tokens.spelling(start)


def read_header(tokens: Tokens) -> Statement:
    """What follows `func`."""
    begin_statement(tokens)
    name = tokens.name("the function's name")
    parameters = tokens.bracketed(tokens.operand) if tokens.peek() == "(" else []
    header = Statement(tree.PARAMETERS, tuple(parameters), (), name)
    _finish(tokens, header, tree.FUNCTION_FLAGS)
    if header.clobbers:
        raise tokens.error("a header clobbers nothing")
    if not tokens.at_end() and tokens.peek() != "{":
        tokens.expect(":")
    return header


def begin_statement(tokens: Tokens) -> None:
    tokens.place = tokens.operators = 0
    tokens.keeps_spelling = False
    tokens.named.clear()
    tokens.marked.clear()


def _finish(tokens: Tokens, statement: Statement, flags: tuple[str, ...]) -> None:
    statement.line = tokens.line
    if tokens.accept("with"):
        _read_with(tokens, statement, flags)
        if statement.kind == tree.NEXT:
            raise tokens.error("`next` and `stop` are not instructions, and take no `with`")
        if "terminator" in statement.flags and statement.kind != tree.OPAQUE:
            raise tokens.error("only an `op` can be marked as a terminator")
    if tokens.marked:
        marks = tuple(tokens.marked.get(at, UNMARKED) for at in range(tokens.place))
        statement.marks = tokens.mark_lists.setdefault(marks, marks)
        inputs = range(len(statement.results), tokens.place)
        if statement.kind != tree.OPAQUE and any(map(statement.writes, inputs)):
            raise tokens.error("only an `op` can write one of its arguments")
        for flag in "swappable", "swapped":
            places = statement.places_marked(flag)
            if places and (len(places) != 2 or any(map(statement.writes, places))):
                raise tokens.error(f"`{flag}` must mark two inputs, and nothing else")


def _read_with(tokens: Tokens, statement: Statement, flags: tuple[str, ...]) -> None:
    found, clobbers = list(statement.flags), list(statement.clobbers)
    maps: list[list[str]] = []
    while True:
        if tokens.accept("clobbers"):
            clobbers += tokens.bracketed(tokens.register)
        else:
            found.append(tokens.choice(flags, ", clobbers"))
            if found[-1] == tree.SAFEPOINT and tokens.peek() == "(":
                maps.append(tokens.bracketed(tokens.location))
        if not tokens.accept(","):
            break
    statement.flags = tuple(found)
    statement.clobbers = tokens.clobber_lists.setdefault(tuple(clobbers), tuple(clobbers))
    if maps:
        statement.stack_map = tuple(root for roots in maps for root in roots)


def _command(tokens: Tokens) -> Statement | Phi:
    word = tokens.peek().lower()
    if word == "live" and live_remark(tokens)[0] == "out":
        tokens.keeps_spelling = True
        return formed(tree.RETURN, read_live_names(tokens))
    if word not in COMMAND_WORDS or is_update(tokens, 1):
        return _assignment(tokens)
    if word in BRANCH_WORDS:
        return read_branch(tokens)
    if word in INVOCATION_WORDS:
        return read_invocation(tokens, ())
    kind = _COMMANDS[word]
    if kind == tree.HALT and tokens.peek(1) == "(":
        return _assignment(tokens)  # a call of `exit`
    tokens.at += 1
    tokens.keeps_spelling = word != kind or kind == passing.IN_REVERSE
    if kind == tree.PRINT:
        return formed(kind, _values(tokens))
    if kind == tree.RETURN:
        return formed(kind, [] if word == "end" else _returned(tokens))
    if kind == tree.SWITCH:
        switch = formed(kind, [read_expression(tokens)])
        tokens.expect("goto")
        switch.jumps = tuple(tokens.separated(tokens.jump))
        return switch
    if kind in (tree.NEXT, "stop"):
        return Statement(tree.NEXT, jumps=(tokens.jump(),) if kind == tree.NEXT else ())
    if kind == "else":  # on the line after its `if`
        tokens.expect("goto")
        tokens.keeps_spelling = True
        return Statement(tree.GOTO, jumps=(tokens.jump(),))
    if kind == _READ:
        is_bracketed = tokens.peek() == "("
        read = (tokens.bracketed if is_bracketed else tokens.separated)(tokens.operand)
        tokens.keeps_spelling = True
        return Statement(tree.OPAQUE, tuple(read), (), _READ)
    if kind in (tree.HALT, tree.NOTHING):
        tokens.at += word.startswith("pop") and tokens.peek().isdecimal()
        return Statement(kind)
    param = formed(tree.PARAM, [read_expression(tokens)])
    param.operator = kind
    return param


def _returned(tokens: Tokens) -> list[Tree]:
    if tokens.peek() == END and _IMMEDIATE.fullmatch(tokens.comment):
        raise tokens.error(
            f"`{tokens.comment.strip()[:40]}` may be a number or a comment:"
            " leave out the `#`, or put a space after it"
        )
    if names := read_returned_remark(tokens):
        return [*names]
    is_bare = tokens.at_end() or (tokens.peek() == "with" and is_name(tokens.peek(1)))
    return [] if is_bare else _values(tokens)


def _values(tokens: Tokens) -> list[Tree]:
    """`a, b` or `(a, b)`."""
    depth = at = 0
    while tokens.peek() == "(" and (token := tokens.peek(at)) not in STATEMENT_ENDS:
        depth += (token in "([") - (token in ")]")
        if token == "," and depth == 1:
            return read_arguments(tokens)
        if not depth:
            break
        at += 1
    return tokens.separated(lambda: read_expression(tokens))


def is_update(tokens: Tokens, ahead: int) -> bool:
    """Whether `+= y` or `++` stands there."""
    sign, second = tokens.peek(ahead), tokens.peek(ahead + 1)
    if sign not in OPERATORS or sign in formula.COMPARISONS:
        return False
    return second == "=" or (sign == second in "+-" and tokens.peek(ahead + 2) in STATEMENT_ENDS)


def _assignment(tokens: Tokens) -> Statement | Phi:
    start, first = tokens.at, tokens.peek()
    if is_name(first) and is_update(tokens, 1):
        return _update(tokens)
    if not is_name(first) and (branch := read_arrow(tokens)):
        return branch
    if first == "(" and _accept_remark(tokens):
        return Statement(tree.NOTHING)
    if not (is_name(first) or first[0] in "$@-*([" or first[0].isdecimal()):
        raise tokens.unexpected("a statement")
    place = read_place(tokens)
    if isinstance(place, Node) and place.sign in formula.READS_MEMORY:
        _assignment_sign(tokens)
        return formed(tree.STORE_THROUGH, [place, read_expression(tokens)])
    if isinstance(place, Node) and place.sign == formula.RESULT_OF and tokens.at_end():
        return formed(tree.COMPUTE, [place])
    is_a_word = is_name(first) and (is_name(tokens.peek()) or tokens.at_end())
    if not isinstance(place, str) or is_a_word or first == "(":
        tokens.at = start
        raise tokens.unexpected("a statement")
    if tokens.accept(","):
        results = (place, *tokens.separated(tokens.operand))
        _assignment_sign(tokens)
        if tokens.peek().lower() != tree.OPAQUE:
            raise tokens.error("only an `op` has several results")
        return read_invocation(tokens, results)
    _assignment_sign(tokens)
    if tokens.peek(1) == "(" and tokens.peek().lower() in _PHI:
        return _phi(tokens, place)
    if starts_an_invocation(tokens):
        return read_invocation(tokens, (place,))
    return formed(tree.COMPUTE, [read_expression(tokens)], (place,))


def _accept_remark(tokens: Tokens) -> bool:
    """`(next statement)` holds the place of code that is not shown."""
    at = 1
    while tokens.peek(at).isalpha() or tokens.peek(at) == "...":
        at += 1
    is_remark = at > 1 and tokens.peek(at) == ")" and tokens.peek(at + 1) in STATEMENT_ENDS
    if is_remark and tokens.peek(1).lower() not in COMMAND_WORDS - {"next", "end", "exit", "..."}:
        tokens.at += at + 1
        tokens.keeps_spelling = True
        return True
    return False


def _update(tokens: Tokens) -> Statement:
    name = tokens.operand()
    sign, is_step = tokens.peek(), tokens.peek(1) != "="
    tokens.at += 2
    tokens.place += 1
    return formed(
        tree.COMPUTE, [Node(sign, (name, 1 if is_step else read_expression(tokens)))], (name,)
    )


def _assignment_sign(tokens: Tokens) -> None:
    sign = tokens.peek()
    if sign == "=" or sign == ":=":
        tokens.at += 1
    elif sign == "<" and tokens.peek(1) == "-" and tokens.has_arrow:
        tokens.at += 2
    else:
        raise tokens.unexpected("`=`")


def _phi(tokens: Tokens, result: str) -> Phi:
    if tokens.marked or not is_name(result):
        raise tokens.error("a phi's result is a value with no marks")
    tokens.at += 1
    inputs: dict[str, Term | None] = {}
    if tokens.peek(1) != ")" and tokens.peek(2) != ":":
        return Phi(result, inputs, tokens.line, tuple(tokens.bracketed(tokens.phi_input)))

    def add_input() -> None:
        if tokens.peek(1) != ":":
            raise tokens.error("give each input of a phi its block, as in `phi(L1: a, L2: b)`")
        label = tokens.name("a label")
        tokens.at += 1
        term = tokens.phi_input()
        if inputs.setdefault(label, term) != term:
            raise tokens.error(f"the phi for {result} has two inputs from {label}")

    tokens.bracketed(add_input)
    return Phi(result, inputs, tokens.line)
