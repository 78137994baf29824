"""The textbook analyses, over a function's Statements."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from kempe.analysis.dataflow.gen_kill import GenKill
from kempe.analysis.dataflow.solver import WHOLE_BLOCK, Analysis
from kempe.analysis.dataflow.variables import variable_accesses
from kempe.analysis.statements import (
    Expression,
    Statement,
    flow_graph,
    is_value,
    parameter_values,
    phi_inputs,
)
from kempe.model.function import Function
from kempe.model.operand import Constant

Facts = Iterable[Hashable]


class Holds(NamedTuple):
    """`value` holds `content`: a number or an Expression."""

    value: Hashable
    content: Any

    def __str__(self) -> str:
        return f"{self.value} = {self.content}"


class Definition(NamedTuple):
    """The write to `value` by `statement`, which is None for a parameter."""

    value: Hashable
    statement: Statement | None

    def __str__(self) -> str:
        if self.statement is None:
            return f"{self.value}@parameter"
        return f"{self.value}@{self.statement.block}:{self.statement.number}"


class LiveValues(GenKill):
    """Values that some path reads before it writes them, under any convention for phis."""

    backward = True

    def __init__(self, function: Function, phi: str = "edge") -> None:
        self._phi = phi
        self._inputs = {} if phi == "block" else phi_inputs(function)

    def gen(self, statement: Statement) -> Facts:
        # The edge writes a phi's result, so it is live into the block.
        return statement.writes if self._on_edges(statement) else statement.reads

    def kill(self, statement: Statement) -> Facts:
        return () if self._on_edges(statement) else statement.writes

    def on_edge(self, source: Hashable, target: Hashable) -> tuple[Facts, Facts]:
        pairs = self._inputs.get((source, target), ())
        results = {result: None for result, _ in pairs}
        skipped = results if self._phi == "edge-skip-self" and source == target else {}
        return [taken for _, taken in pairs if is_value(taken) and taken not in skipped], results

    def _on_edges(self, statement: Statement) -> bool:
        return statement.instruction is None and self._phi != "block"


class ReachingDefinitions(GenKill):
    """Writes that some path has not overwritten."""

    def __init__(self, function: Function) -> None:
        self._parameters = parameter_values(function)

    def boundary(self) -> Facts:
        return [Definition(value, None) for value in self._parameters]

    def gen(self, statement: Statement) -> Facts:
        return [Definition(value, statement) for value in statement.writes]

    def depends_on(self, fact: Definition) -> Facts:
        return [fact.value]


class AvailableExpressions(GenKill):
    """Values that hold an expression's current result on every path."""

    must = True

    def gen(self, statement: Statement) -> Facts:
        expression = statement.expression
        if isinstance(expression, Expression) and statement.writes[0] not in expression.inputs:
            yield Holds(statement.writes[0], expression)

    def depends_on(self, fact: Holds) -> Facts:
        return [fact.value, *fact.content.reads]


class Constants(GenKill):
    """Values and stack variables that were last assigned the same literal on every path."""

    must = True

    def __init__(self, function: Function) -> None:
        self._stores = variable_accesses(function, "store")
        self._literals: dict[Hashable, dict[Hashable, None]] = {}
        for statement, store in self._stores.items():
            self._literals.setdefault(store.variable, {}).update(dict.fromkeys(self.gen(statement)))

    def gen(self, statement: Statement) -> Facts:
        if store := self._stores.get(statement):
            if isinstance(store.stored, Constant):
                yield Holds(store.variable, store.stored.payload)
        elif isinstance(expression := statement.expression, Constant):
            yield Holds(statement.writes[0], expression.payload)

    def kill(self, statement: Statement) -> Facts:
        store = self._stores.get(statement)
        return self._literals[store.variable] if store else ()

    def depends_on(self, fact: Holds) -> Facts:
        return [fact.value]


class VeryBusyExpressions(GenKill):
    """Expressions that every path computes before it writes one of their inputs."""

    backward = True
    must = True

    def gen(self, statement: Statement) -> Facts:
        expression = statement.expression
        if isinstance(expression, Expression):
            yield expression

    def depends_on(self, fact: Expression) -> Facts:
        return fact.reads


Known = frozenset[Holds] | None  # None until a path arrives


class FoldedConstants(Analysis[Known]):
    """Constants that are followed through copies, arithmetic, phis and stack variables.

    What a statement adds depends on what is known, so this is no gen/kill problem. Results show
    as gen and kill the facts that it added and removed at the fixed point.
    """

    def __init__(self, function: Function) -> None:
        self._graph = flow_graph(function)
        self._inputs = phi_inputs(function)
        self._loads = variable_accesses(function, "load")
        self._stores = variable_accesses(function, "store")

    def initial(self) -> Known:
        return None

    def boundary(self) -> Known:
        return frozenset()

    def meet(self, first: Known, second: Known) -> Known:
        if first is None or second is None:
            return second if first is None else first
        return first & second

    def transfer(self, statement: Statement, value: Known) -> Known:
        return self.transfer_block(statement.block, [statement], value)

    def transfer_block(self, block: Any, statements: Sequence[Statement], value: Known) -> Known:
        if value is None:
            return None
        known: dict[Hashable, Any] = dict(value)
        for statement in statements:
            if load := self._loads.get(statement):
                known[statement.writes[0]] = known.get(load.variable)
            elif store := self._stores.get(statement):
                known[store.variable] = _number(store.stored, known)
            elif not statement.is_phi:
                result = _folded(statement, known)
                known.update(dict.fromkeys(statement.writes, result))
        return _facts(known)

    def transfer_edge(self, source: Hashable, target: Hashable, value: Known) -> Known:
        if value is None or (source, target) not in self._inputs:
            return value
        known: dict[Hashable, Any] = dict(value)
        results: dict[Hashable, Any] = {}
        for result, taken in self._inputs[source, target]:
            number = _number(taken, known)
            # Twin edges may bring different inputs.
            results[result] = number if results.get(result, number) == number else None
        return _facts(known | results)

    def _gen_kill(self, block: Any, statement: Any, before: Known, after: Known) -> tuple[Any, Any]:
        statements = self._graph.statements(block) if statement is WHOLE_BLOCK else [statement]
        written = {value for each in statements if not each.is_phi for value in each.writes}
        written.update(self._stores[each].variable for each in statements if each in self._stores)
        return (
            frozenset(fact for fact in after or () if fact.value in written),
            frozenset(fact for fact in before or () if fact.value in written),
        )


def _facts(known: dict[Hashable, Any]) -> Known:
    return frozenset(Holds(*pair) for pair in known.items() if pair[1] is not None)


def _number(term: Hashable, known: dict[Hashable, Any]) -> Any:
    if isinstance(term, Constant):
        return term.payload if isinstance(term.payload, int) else None
    return known.get(term)


def _folded(statement: Statement, known: dict[Hashable, Any]) -> Any:
    expression = statement.expression
    if isinstance(expression, Constant):
        return expression.payload
    if expression is not None:
        numbers = [_number(term, known) for term in expression.inputs]
        return (
            expression.evaluate(*numbers) if expression.evaluate and None not in numbers else None
        )
    return known.get(statement.reads[0]) if statement.is_copy else None


ANALYSES: dict[str, Callable[[Function], GenKill | Analysis[Any]]] = {
    "liveness": LiveValues,
    "reaching": ReachingDefinitions,
    "available": lambda _: AvailableExpressions(),
    "constants": Constants,
    "folding": FoldedConstants,
    "busy": lambda _: VeryBusyExpressions(),
}
