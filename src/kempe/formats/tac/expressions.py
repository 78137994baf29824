"""What a statement computes, for the dataflow analyses."""

from collections.abc import Callable
from functools import cache, partial

from kempe.analysis.statements import Expression
from kempe.formats.tac.arithmetic import DIVISIONS, evaluate
from kempe.model.operand import Constant

_NEGATED = partial(evaluate, "-", 0)


def expression_of(sign: str, inputs: tuple[str | int, ...]) -> Expression | Constant:
    """With no sign, the one input is a constant. With one input, the sign negates it."""
    if not sign:
        return Constant(inputs[0])
    terms = tuple(Constant(term) if isinstance(term, int) else term for term in inputs)
    if len(inputs) == 1:
        return Expression(f"-{inputs[0]}", terms, _NEGATED)
    return Expression(f"{inputs[0]} {sign} {inputs[1]}", terms, _folder(sign))


@cache
def _folder(sign: str) -> Callable[[int, int], int | None]:
    divides = sign in DIVISIONS
    return lambda left, right: None if divides and right == 0 else evaluate(sign, left, right)
