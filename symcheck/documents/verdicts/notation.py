"""Gives a step the author's notation, in which its lines and messages are then printed."""

from collections.abc import Iterator
from dataclasses import replace

from symcheck.documents.parsing.spelling import latex_of
from symcheck.documents.parsing.syntax import Tree, stem_of
from symcheck.documents.parsing.typesetting import quotation_of, typeset
from symcheck.documents.symbols.declarations import Kind
from symcheck.documents.symbols.vocabulary import Vocabulary
from symcheck.documents.verdicts.checker import Checker
from symcheck.documents.verdicts.outcomes import Outcome
from symcheck.printing.authors import names_in, writing_in
from symcheck.printing.names import Quotation, rows_of
from symcheck.printing.remarks import mentioned
from symcheck.report import Notation


def in_authors_notation(checker: Checker) -> Outcome:
    def notation(names: frozenset[str]) -> Notation | None:
        setting = getattr(checker, "setting", None)  # none if the step was not read
        return setting and _notation(setting.vocabulary, names)

    with writing_in(notation):
        outcome = checker.outcome()
    own = notation(names_in(*mentioned(outcome.result)))
    return replace(outcome, result=replace(outcome.result, notation=own))


def _notation(vocabulary: Vocabulary, names: frozenset[str]) -> Notation:
    """Only of these names, as it travels with the step."""
    quoted = names & vocabulary.quoted.keys()
    quotations = {name: quotation_of(*vocabulary.quoted[name]) for name in quoted}
    quotations |= dict(_rows(vocabulary, names))
    indices = names.intersection(map(latex_of, vocabulary.indices))
    return Notation(vocabulary.origin, vocabulary.first, indices, quotations)


def _rows(vocabulary: Vocabulary, names: frozenset[str]) -> Iterator[tuple[str, Quotation]]:
    """The page's xᵢ is a row of a matrix, which the page itself may not have."""
    for key in sorted(vocabulary.keys):
        is_row = key.endswith("[1]") and vocabulary.kind(key) == Kind.VECTOR
        if is_row and vocabulary.owner_of(key) and (matrix := vocabulary.rows_name(key)) in names:
            yield rows_of(matrix), Quotation(typeset(Tree("name", stem_of(key))))
