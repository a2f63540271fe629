"""Small edits of a step: the slips that people make, and the cuts that shrink a failure."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from random import Random

from symcheck.claim import Relation
from tests.soundness.notation import Step

_ALIKE = (
    *("x y z", "p u x v", "q p", "n r d", "k m", "i j", "a b w", "A B C", "X Y", "e g h", "U V W"),
    *("exp cosh sinh tanh", "sin cos tan", "floor ceiling", "Max Min", "erf erfc", "And Or"),
    *("gamma factorial", "Abs sign sqrt", "Sum Product", "Trace Determinant", "maximum minimum"),
    *("asinh acosh atanh atan", "log loggamma", "expectation variance"),
    "positive_definite symmetric invertible orthogonal diagonal",
)
_OPERATORS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}
_COMPARISONS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
_ORDERS = (Relation.EQ, Relation.LE, Relation.LT, Relation.GE, Relation.GT)
_DEFINED_IF = {
    **{ast.Gt: "log({0} - ({1}))", ast.Lt: "log({1} - ({0}))", ast.NotEq: "1/({0} - ({1}))"},
    **{ast.GtE: "sqrt({0} - ({1}))", ast.LtE: "sqrt({1} - ({0}))"},
}
_MENTIONS = ("Abs({})", "exp({})", "({})**2", "Determinant(({})*I)**2")
_GUARDS = (
    ("Piecewise(({}, s > 0), (0, True))", "s < 0"),
    ("Sum({}, (l, 1, r))", "r < 1"),
    ("Product({}, (l, 2, d))", "d < 2"),
    ("Sum(Piecewise(({}, l > 4), (0, True)), (l, 1, d))", "d < 4"),
)


def _others(name: str) -> list[str]:
    groups = (group.split() for group in _ALIKE)
    return [other for group in groups if name in group for other in group if other != name]


def _slips(node: ast.AST) -> Iterator[ast.expr]:
    match node:
        case ast.Constant(value) if type(value) is int:
            yield from (ast.Constant(value + 1), ast.parse(f"{value - 1}", mode="eval").body)
        case ast.Name(name):
            yield from (ast.Name(other) for other in _others(name)[:2])
            if name in "ijknr":
                yield ast.BinOp(node, ast.Add(), ast.Constant(1))
            if name in "ABC":
                yield ast.Attribute(node, "T")
        case ast.BinOp(left, operator, right):
            if type(operator) in _OPERATORS:
                yield ast.BinOp(left, _OPERATORS[type(operator)](), right)
            yield from (ast.BinOp(right, operator, left), left)
        case ast.UnaryOp(_, operand) | ast.Attribute(operand, "T" | "I"):
            yield operand
        case ast.Attribute(owner, name):
            yield from (ast.Attribute(owner, other) for other in _others(name))
        case ast.Compare(left, [operator], sides):
            others = (kind for kind in _COMPARISONS if not isinstance(operator, kind))
            yield from (ast.Compare(left, [kind()], sides) for kind in others)
        case ast.Call(ast.Name(name), [argument]) if name != "S":
            yield argument


def _replaced(tree: ast.Expression, old: ast.AST, new: ast.AST) -> str:
    for parent in ast.walk(tree):
        for field, value in ast.iter_fields(parent):
            parts = value if isinstance(value, list) else [value]
            if any(part is old for part in parts):
                edited = [new if part is old else part for part in parts]
                setattr(parent, field, edited if isinstance(value, list) else new)
                source = ast.unparse(tree)
                setattr(parent, field, value)
                return source
    raise ValueError("the node is not in the tree")


def _without(step: Step, place: int) -> Step:
    return replace(step, assumptions=step.assumptions[:place] + step.assumptions[place + 1 :])


def weakened(step: Step, random: Random) -> Step:
    """One assumption dropped, or made true at its boundary as well."""
    place = random.randrange(len(step.assumptions))
    old = step.assumptions[place]
    new = old.replace(" > ", " >= ").replace(" < ", " <= ")
    new = new.replace("Q.positive_definite", "positive_semidefinite")
    if new == old or random.random() < 0.5:
        return _without(step, place)
    return step.with_source(2 + place, new)


def _needing(assumption: str) -> str | None:
    """A scalar that is defined just where the assumption holds."""
    match ast.parse(assumption, mode="eval").body:
        case ast.Compare(left, [operator], [right]) if type(operator) in _DEFINED_IF:
            return _DEFINED_IF[type(operator)].format(*map(ast.unparse, (left, right)))
        case ast.Call(ast.Attribute(_, "invertible"), [matrix]):
            return f"Determinant(({ast.unparse(matrix)}).I)"
    return None


def hidden(step: Step, random: Random) -> Step:
    """One assumption dropped, but hinted at by a term in a place that need not be reached."""
    place = random.randrange(len(step.assumptions))
    hint, step = _needing(step.assumptions[place]), _without(step, place)
    if hint is None:
        return step
    guard, unreached = random.choice(_GUARDS)
    term = guard.format(random.choice(_MENTIONS).format(hint))
    facts = (*step.assumptions, *[unreached] * random.randrange(2))
    if step.relation in _ORDERS and random.random() < 0.5:
        return Step(f"{step.before} + {term}", step.relation, f"{step.after} + {term}", facts)
    return replace(step, assumptions=(*facts, f"{term} >= 0"))


def turned(step: Step) -> Step:
    """The two lines exchanged, with the relation as it was."""
    return replace(step, before=step.after, after=step.before)


def corrupted(step: Step, random: Random) -> Step:
    """Another relation, or one slip in a line or an assumption. It may still be true."""
    if step.relation is not Relation.EQ and random.random() < 0.3:
        if step.relation in _ORDERS:
            return replace(step, relation=random.choice(_ORDERS))
        return replace(step, relation=Relation.IFF) if step.relation == "implies" else turned(step)
    place = random.choice((1, *range(len(step.sources))))
    tree = ast.parse(step.sources[place], mode="eval")
    edits = [(node, slip) for node in ast.walk(tree) for slip in _slips(node)]
    if not edits:
        return turned(step)
    return step.with_source(place, _replaced(tree, *random.choice(edits)))


def cuts(step: Step) -> Iterator[Step]:
    """Shorter steps: an assumption dropped, or a part made plainer wherever it occurs."""
    yield from (_without(step, place) for place in range(len(step.assumptions)))
    trees = [ast.parse(source, mode="eval") for source in step.sources]
    parts = {ast.unparse(node): node for tree in trees for node in ast.walk(tree.body)}
    for text in sorted(parts, key=len, reverse=True):
        if not isinstance(old := parts[text], ast.BinOp | ast.Call | ast.UnaryOp | ast.Subscript):
            continue
        inner = old.args if isinstance(old, ast.Call) else ast.iter_child_nodes(old)
        plainer = [part for part in inner if isinstance(part, ast.expr)]
        for new in (*plainer, *map(ast.Name, ("x", "1", "A"))):
            before, after, *rest = (_everywhere(source, text, new) for source in step.sources)
            yield Step(before, step.relation, after, tuple(rest))


def _everywhere(source: str, old: str, new: ast.expr) -> str:
    class Replace(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            is_old = isinstance(node, ast.expr) and ast.unparse(node) == old
            return new if is_old else self.generic_visit(node)

    return ast.unparse(Replace().visit(ast.parse(source, mode="eval")))
