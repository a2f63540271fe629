"""The signs of quadratic forms, traces and determinants, from positive (semi)definite matrices.

The definiteness of a matrix is given as signs: POSITIVE for definite, NONNEGATIVE for
semidefinite, and ANY where neither is known. Both include symmetry.
"""

from __future__ import annotations

from functools import reduce
from typing import TYPE_CHECKING

from symcheck.prover.facts import signs as scalar
from symcheck.prover.matrices import entries, spectra
from symcheck.prover.matrices.entries import normal_matrix, table_of, words_of
from symcheck.prover.matrices.words import Combination, Word
from symcheck.prover.normal.polynomial import NIL, UNIT, Poly, read
from symcheck.prover.rules import rule
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.formulas import ANY, NONNEGATIVE, NONZERO, POSITIVE, Signs
from symcheck.terms.term import dimensions, entry_of

if TYPE_CHECKING:
    from symcheck.prover.context import Context


def signs(context: Context, atom: t.Entry | t.Trace | t.Det) -> Signs:
    """Of an entry, trace or determinant."""
    if isinstance(atom, t.Det):
        return of_matrix(context, atom.matrix)
    word, result = atom.word.letters, ANY
    if isinstance(atom, t.Trace):
        turns = [word[k:] + word[:k] for k in range(len(word))]
        result = reduce(int.__and__, (_of_trace(context, turn) for turn in turns))
        nonempty = context.has_signs(context.normal(dimensions(word[0])[0]), POSITIVE)
        result |= 0 if nonempty else f.NULL
    elif atom.row == atom.column:
        result = _of_form(context, word, read(atom.row))
    if (
        result != POSITIVE
        and (len(word) > 1 or isinstance(atom, t.Trace))
        and context.known.universals
    ):
        spelled = t.spelled_out(atom)
        summand = context.signs(context.normal(spelled.body))
        result &= scalar.of_total(context, summand, spelled.index)
    return result


def _of_trace(context: Context, word: Word) -> Signs:
    """tr(PQ) ≥ 0 for semidefinite P and Q, and > 0 for definite ones."""
    splits = ((word[:k], word[k:]) for k in range(len(word)))
    pairs = ((_of_word(context, p), _of_word(context, q)) for p, q in splits)
    return reduce(int.__and__, (scalar.multiplied(*pair) for pair in pairs))


def _of_form(context: Context, word: Word, i: Poly) -> Signs:
    """A diagonal entry of HᵀMH is positive, for definite M, if that of HᵀH is."""
    result = _of_word(context, word, whole=False)
    for k in range(1, (len(word) + 1) // 2) if result == NONNEGATIVE else ():
        if word[:k] == context.relations.transposed(word[-k:]):
            length = entries.entry(context, word[:k] + word[-k:], i, i)
            if _of_word(context, word[k:-k]) == POSITIVE == context.signs(length):
                return POSITIVE
    return result


def _of_word(context: Context, word: Word, whole: bool = True) -> Signs:
    if not word:
        return POSITIVE
    if word != context.relations.transposed(word):
        return ANY
    return context.cache.answer(
        ("word", word, whole), lambda: _of_palindrome(context, word, whole), ANY
    )


@rule("HᵀMH is semidefinite", notable=False)
def _of_palindrome(context: Context, word: Word, whole: bool) -> Signs:
    """HᵀMH is semidefinite where M is, and so is M⁻¹. An invertible one is definite."""
    size = context.normal(dimensions(word[0])[0])
    result = _assumed(context, {word: UNIT}) if size != UNIT else ANY
    if len(word) == 1 and isinstance(word[0], t.Inverse):
        result &= POSITIVE if f.within(of_matrix(context, word[0].matrix), NONNEGATIVE) else ANY
    elif len(word) == 1 and isinstance(word[0], t.Root):
        result &= NONNEGATIVE & of_matrix(context, word[0].matrix)
    elif len(word) == 1 and isinstance(word[0], t.Matrix):
        result &= of_matrix(context, word[0])
    elif len(word) > 1 and f.within(inner := _of_word(context, word[1:-1]), NONNEGATIVE):
        result &= NONNEGATIVE
        if whole and inner == POSITIVE and len(word) > 2 and size != UNIT:
            result &= _of_word(context, (word[0], word[-1]))
    if result == NONNEGATIVE and (whole or len(word) == 1):
        table = table_of(context, {word: UNIT}, size.term)
        result &= NONZERO if context.has_signs(context.normal(t.Det(table)), NONZERO) else ANY
    return result


def _assumed(context: Context, words: Combination) -> Signs:
    """M = c·A for a positive c and an A that a fact speaks of."""
    result = ANY
    for fact, source in context.known.stated(t.Definite):
        known = words_of(context, normal_matrix(context, fact.matrix))
        if not known or set(known) != set(words):
            continue
        first = min(words)
        a, b = words[first], known[first]
        parallel = (context.product(words[w], b) - context.product(known[w], a) for w in words)
        if all(map(context.is_zero, parallel)) and context.signs(context.product(a, b)) == POSITIVE:
            context.trace.used(source)
            result &= POSITIVE if fact.is_strict else NONNEGATIVE
    return result


def of_words(context: Context, words: Combination) -> Signs:
    """A sum of semidefinite matrices is one, and definite if one of them is.

    A symmetric M is MᵀM + (M − M²), and so semidefinite if M − M² is, as for a projection.
    """
    relations = context.relations
    result = _termwise(context, words)
    if result != POSITIVE and len(words) > 1:
        result &= _assumed(context, words)
    if result == ANY and relations.rules and relations.reduced(relations.transpose(words)) == words:
        square = ((word, -scale) for word, scale in relations.product(words, words).items())
        rest = relations.combined([*words.items(), *square])
        # Only beside I, or a word's powers would be asked about for ever.
        if not rest or (() in words and _termwise(context, rest) != ANY):
            return NONNEGATIVE
    return result


def _termwise(context: Context, words: Combination) -> Signs:
    terms = (scalar.multiplied(context.signs(s), _of_word(context, w)) for w, s in words.items())
    result = reduce(scalar.added, terms, f.NULL)
    return result if result == POSITIVE else NONNEGATIVE if f.within(result, NONNEGATIVE) else ANY


def of_matrix(context: Context, table: t.Matrix) -> Signs:
    table = normal_matrix(context, table)
    return context.cache.answer(("definite", table), lambda: _of_matrix(context, table), ANY)


def _of_matrix(context: Context, table: t.Matrix) -> Signs:
    for fact, source in context.known.stated(t.Definite):
        if normal_matrix(context, fact.matrix) == table and fact.is_strict:
            context.trace.used(source)
            return POSITIVE
    if (words := words_of(context, table)) is not None:
        return of_words(context, words)
    if found := spectra.spectrum(context, table):
        own = context.signs(context.normal(found.value))
        if f.within(own, NONNEGATIVE):
            return POSITIVE if own == POSITIVE else NONNEGATIVE
    return _by_quadratic_form(context, table) or ANY


@rule("a matrix with a positive quadratic form")
def _by_quadratic_form(context: Context, table: t.Matrix) -> Signs | None:
    """A symmetric M is semidefinite if vᵀMv ≥ 0 for any v; definite if a part c·vᵀv is, c > 0."""
    if not entries.is_symmetric(context, table):
        return None
    size = dimensions(table)[0]
    v = t.Letter(context.fresh(t.Var(None), table), size, t.ONE)
    i, j = t.fresh_index(size, v), t.fresh_index(size, v, v)
    term = t.mul(t.entry(v, i, t.ZERO), entry_of(table, i, j), t.entry(v, j, t.ZERO))
    form = context.normal(t.total(term, i, j))
    length = entries.entry(context, (t.Transposed(v), v), NIL, NIL).term
    ridge = form.collect(lambda atom: atom == length).get(((length, 1),), NIL)
    if not f.within(scalar.termwise(context, form), NONNEGATIVE):
        return None
    return POSITIVE if context.signs(ridge) == POSITIVE else NONNEGATIVE
