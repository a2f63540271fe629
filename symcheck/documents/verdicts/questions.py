"""What each relation sign of a formula asks, as trees."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from symcheck.claim import Relation
from symcheck.documents.parsing import grammar
from symcheck.documents.parsing.statements import Link, Side, Statement
from symcheck.documents.parsing.syntax import (
    NOTHING,
    ZERO,
    Tree,
    free_names,
    items,
    name,
    rewritten,
    unmarked,
    walk,
)
from symcheck.documents.semantics.conditions import COMPARISONS
from symcheck.documents.semantics.facts import is_atom, is_number
from symcheck.documents.symbols.naming import Naming
from symcheck.documents.verdicts.setting import Question

RELATIONS = {
    **dict.fromkeys(("=", ":=", r"\equiv", r"\approx"), Relation.EQ),
    **{"<": Relation.LT, ">": Relation.GT, r"\le": Relation.LE, r"\ge": Relation.GE},
    r"\propto": Relation.PROPORTIONAL,
}
FACTUAL = (*COMPARISONS, r"\in", r"\succ", r"\succeq")
_CONSTANT = name("const")


def sign_of(link: Link) -> str:
    return "=" if link.relation in (":=", r"\equiv") else link.relation


def relations_of(statement: Statement) -> Iterator[Tree]:
    for link, before, after in zip(statement.links, statement.sides, statement.sides[1:]):
        for subject in items(before.tree):  # a, b > 0
            yield Tree("relation", sign_of(link), (subject, after.tree))


def asserted(statements: Sequence[Statement]) -> Iterator[Tree]:
    for statement in joined(statements):
        yield from [statement.whole] if statement.whole else relations_of(statement)


def joined(statements: Sequence[Statement]) -> list[Statement]:
    """`x = 1 or x = −1` as one statement, and `a and b` where an arrow leads to or from it."""
    found: list[Statement] = []
    arrows = any(statement.arrow for statement in statements)
    for statement in statements:
        word = statement.lead.strip(" ,")
        connects = word == "or" or word == "and" and arrows and not statement.begins_row
        if found and connects and _is_plain(statement) and _is_plain(found[-1]):
            own, other = (first_relation(each) for each in (found[-1], statement))
            parts = (*own.parts, other) if own.kind == word else (own, other)
            found[-1] = replace(found[-1], whole=Tree(word, "", parts))
        else:
            found.append(statement)
    return found


def _is_plain(statement: Statement) -> bool:
    return len(statement.links) == 1 and statement.relations[0] in COMPARISONS


def first_relation(statement: Statement) -> Tree:
    before, after = statement.sides[:2]
    return statement.whole or Tree(
        "relation", sign_of(statement.links[0]), (before.tree, after.tree)
    )


def last_relation(statement: Statement) -> Tree:
    before, after = statement.sides[-2:]
    return Tree("relation", sign_of(statement.links[-1]), (before.tree, after.tree))


def is_aside(statement: Statement, place: int) -> bool:
    """Whether an inline relation can only be a definition or a condition."""
    before, after = (side.tree for side in statement.sides[place : place + 2])
    if statement.relations.count("=") > 1:
        return False
    numbers = is_number(before) and is_number(after) and NOTHING not in (before, after)
    simple = any(
        is_atom(t) and t.kind not in ("derivative", "primed") or is_number(t)
        for t in (before, after)
    )
    return not numbers and (simple or statement.relations[place] != "=")


def has_constant(tree: Tree) -> bool:
    return _CONSTANT in walk(tree)


def _is_antiderivative(integral: Tree, value: Tree) -> bool:
    if integral.kind != "integral" or integral.parts[2:] != (NOTHING, NOTHING):
        return False
    closed = all(part.kind != "integral" for part in walk(value))
    return closed and integral.parts[1].text in free_names(value)


def _without_constant(tree: Tree, *letters: Tree) -> Tree:
    if tree.kind != "sum":
        return ZERO if tree == _CONSTANT else tree
    kept = [
        (sign, term)
        for sign, term in zip(tree.text, tree.parts)
        if term not in (_CONSTANT, *letters)
    ]
    signs, terms = zip(*kept) if kept else (("+",), (ZERO,))
    return terms[0] if signs == ("+",) else Tree("sum", "".join(signs), terms)


def of_link(
    statement: Statement,
    place: int,
    variables: tuple[Tree, ...] = (),
    cited: frozenset[str] = frozenset(),
) -> Question:
    before, after = (side.tree for side in statement.sides[place : place + 2])
    relation, head = RELATIONS.get(statement.relations[place], Relation.EQ), statement.sides[0].tree
    if relation == Relation.EQ and _is_antiderivative(before, after):
        body, variable = before.parts[:2]
        slope = Tree("derivative", "", (_without_constant(after, name("C")), variable))
        return Question(body, relation, slope, cited=cited)
    if relation == Relation.EQ and (has_constant(before) or has_constant(after)):
        relation = Relation.UP_TO_CONSTANT
    before, after = _without_constant(before), _without_constant(after)
    if relation in (Relation.PROPORTIONAL, Relation.UP_TO_CONSTANT):
        variables = variables or _variables(head, before, after)
    else:
        variables = ()
    return Question(before, relation, after, (head,) * bool(place), variables, cited)


def _variables(head: Tree, before: Tree, after: Tree) -> tuple[Tree, ...]:
    """Those of the function at the head of the chain; else every symbol that is left."""
    call = head.parts[0] if head.text == "log" else head
    if call.kind == "call":
        signature = "".join(sign for sign in call.text.rpartition("(")[2] if sign in ",;|")
        own = call.parts[: len(signature) - len(signature.lstrip(",")) + 1]
        own = tuple(part.parts[0] if part.kind == "power" else part for part in own)
        if all(part.kind == "name" for part in own):
            return own
    names = (part for part in walk(after) if part.kind == "name" and part.text in free_names(after))
    return tuple(dict.fromkeys(part for part in names if part.text not in ("pi", "e")))


def of_rows(above: Statement, row: Statement) -> Iterator[tuple[Tree, Question]]:
    """That a row follows from the one above: from its last relation, or from its two ends."""
    if not above.links or not {*above.relations, row.relations[0]} <= {*COMPARISONS, r"\in"}:
        return
    premises = [above.whole or last_relation(above)]
    if len(above.links) > 1 and {*above.relations} == {"="}:
        premises.append(Tree("relation", "=", (above.sides[0].tree, above.sides[-1].tree)))
    relation = Relation.IFF if row.arrow and row.arrow.relation == r"\iff" else Relation.IMPLIES
    conclusion = first_relation(row)
    for premise in premises:
        if NOTHING not in (*premise.parts, *conclusion.parts):
            yield premise, Question(_marked_like(premise, conclusion), relation, conclusion)


def _marked_like(premise: Tree, conclusion: Tree) -> Tree:
    """An equation in β is solved for β̂ or β*."""
    old, new = free_names(premise), free_names(conclusion)
    marks = {name(unmarked(text)): name(text) for text in new - old if unmarked(text) in old - new}
    derives = any(part.kind == "derivative" for part in walk(premise))
    return premise if derives else rewritten(premise, marks.get)


def keeps_symbols(question: Question) -> bool:
    """Whether the conclusion has the premise's symbols, give or take one that cancels."""
    old, new = (free_names(side) - {"e"} for side in question.sides)
    return new <= old and len(old - new) <= (len(new) > 1)


def starts_over(row: Statement) -> bool:
    """A row such as 0 = … after a solution begins another derivation."""
    return any(side.tree == ZERO or side.tree.kind == "derivative" for side in row.sides[:2])


def solves(above: Statement, row: Statement) -> bool:
    """Whether f(x) = a is followed by x = b, with no x in a."""
    left, right, subject = above.sides[0].tree, above.sides[-1].tree, row.sides[0].tree
    alone = free_names(left) == free_names(subject) and subject not in walk(right)
    return alone and is_atom(subject) and left != subject and subject in walk(left)


def turns_extremum(question: Question) -> Question | None:
    """For max f = min g: that g is −f."""
    a, b = question.sides
    if {a.text, b.text} != {"max", "min"} or a.kind != "big" or a.parts[1:] != b.parts[1:]:
        return None
    bound = frozenset().union(*map(free_names, items(a.parts[1])))
    return Question(Tree("sum", "-", a.parts[:1]), Relation.EQ, b.parts[0], bound=bound)


def other_readings(
    question: Question, before: Side, after: Side, naming: Naming
) -> Iterator[tuple[Question, str]]:
    """The step with one of its lines, or both, read another way."""
    raw = [grammar.parse(side.words) for side in (before, after)]
    found: list[list[tuple[Tree, str]]] = []
    for side, tree in zip((before, after), raw):
        others = [*grammar.other_readings(side.words)][:12]
        found.append([(naming.resolve(other, raw), how) for other, how in others])
        if naming.is_doubtful(tree):
            found[-1].append((naming.resolve(tree, raw, flipped=True), "whether f(…) is a product"))
    yield from ((replace(question, before=tree), how) for tree, how in found[0])
    yield from ((replace(question, after=tree), how) for tree, how in found[1])
    for first, how in found[0]:
        seconds = (tree for tree, other in found[1] if other == how)
        yield from (((replace(question, before=first, after=tree)), how) for tree in seconds)
