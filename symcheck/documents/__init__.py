"""Reads the derivations in LaTeX, Markdown and notebooks, and checks them. Nothing is ever run.

sources → parsing → symbols → semantics → argument → verdicts → checks
"""

from symcheck.documents.checks import check_document, check_formula, check_text

__all__ = ["check_document", "check_formula", "check_text"]
