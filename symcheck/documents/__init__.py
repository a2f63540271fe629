"""Reads the derivations in LaTeX, Markdown and notebooks, and checks them. Nothing is ever run.

text:       sources → spelling → statements → grammar → outline
context:    naming, prose, comments → page → kinds, sizes, randomness → vocabulary
meaning:    facts, customs → meaning (functions, binders, conditions) → ranges → setting
verdicts:   selection → proving → roles, ties, idioms, alternatives → doubt → steps
    the page:   questions → links → chains → walk → checks
"""

from symcheck.documents.checks import check_document, check_formula, check_text

__all__ = ["check_document", "check_formula", "check_text"]
