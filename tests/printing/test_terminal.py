from dataclasses import replace
from io import StringIO

import pytest
from rich.cells import cell_len
from rich.console import Console

from symcheck.printing import terminal
from symcheck.printing.breaking import wrap
from symcheck.report import Verdict


def shown(*reports, width=80, verbose=False, **options):
    console = Console(file=StringIO(), width=width, **options)
    terminal.Table(console, verbose).show(reports)
    return console.file.getvalue()


def test_a_refuted_step_says_where_what_and_what_to_try(specimens):
    assert """
       ∂σ(t)/∂t
   1 = σ(t)(1 + σ(t))                                      ✗ refuted
       notes.py:11  step 1 of "Derivative of the sigmoid" is refuted
       at t = 0: the line above is 1/4, this line is 3/4
       likely slip: the sign of σ(t)
       proved if it reads: σ(t)(1 − σ(t))
""" in shown(specimens.slip)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gradient", ["X ∈ ℝⁿˣᵈ", "n, d positive integers", "product rule", "proved        3e-11"]),
        ("normal", ["! conditional", "holds if: XᵀX is invertible", "1 step is not proved"]),
        (
            "likelihood",
            ["uses: yᵢ ∈ {0, 1}; log of a product", "zᵢ = βᵀxᵢ + b", "xᵢ is row i of X"],
        ),
        ("likelihood", ["not checked", "leans on the given: Gibbs", "1 theorem cited as given"]),
        ("erratum", ["if you assume: a ≥ 0", "corrected:\n     = |a|", "1 erratum as declared"]),
        ("page", ["left after cancelling: b − 1", "samples agree", "guessed: a is a scalar"]),
        ("page", ["\n         % symcheck: b free\n", "goal   a ≥ b", "notes.md:12"]),
        ("wrong_kernel", ["fails its kernel check", "1 step fails."]),
    ],
)
def test_the_table_shows_what_was_found(specimens, name, expected):
    table = shown(getattr(specimens, name), verbose=True)
    assert [part for part in expected if part not in table] == []


def test_a_step_after_a_constant_was_dropped_starts_from_the_line_without_it(specimens):
    assert "\n       at − b\n   3 = −b + at" in shown(specimens.page, verbose=True)


def test_one_constant_may_follow_another(specimens):
    first = specimens.page.steps[1]
    second = replace(first, before=first.after, after=first.before)
    assert "\n       at − b\n" not in shown(replace(specimens.page, steps=(first, second)))


def test_verbose_shows_each_line_beside_its_source(specimens):
    source = r"read from line 11: \exp(at - t^2/2)"
    assert source in shown(specimens.page, verbose=True)
    assert source not in shown(specimens.page)


@pytest.mark.parametrize("width", [60, 80, 120])
def test_no_line_passes_the_margin(specimens, width):
    reports = [report for report in specimens.EVERY if report is not specimens.awkward]
    lines = shown(*reports, width=width).splitlines()
    assert max(map(cell_len, lines)) <= width
    assert all(line == line.rstrip() for line in lines)


def test_words_stay_text(specimens):
    table = shown(specimens.awkward, width=110)
    assert "[bold]x[/]" in table and r"\x1b[2J" in table and "\x1b" not in table


def test_colour_only_repeats_the_words(specimens):
    assert "\x1b[32m✓ proved" in shown(specimens.gradient, force_terminal=True, no_color=False)
    assert "\x1b[32m" not in shown(specimens.gradient, force_terminal=True, no_color=True)


def test_where_nothing_was_checked_nothing_passes(specimens):
    trusted = replace(specimens.likelihood, steps=specimens.likelihood.steps[1:2])
    for reports in ([], [specimens.scan], [trusted], [specimens.gradient, specimens.scan]):
        table = shown(*reports)
        assert "Nothing was checked" in table and "Every step" not in table
    assert shown(specimens.gradient).endswith("Every step is proved.\n")


def test_an_erratum_that_turns_out_true_fails(specimens):
    step = replace(specimens.gradient.steps[1], expected=Verdict.REFUTED)
    table = shown(replace(specimens.gradient, steps=(step,)))
    assert "declared refuted, but it is proved" in table and "1 step fails." in table


def test_one_step_is_explained_on_its_own(specimens):
    lines = terminal.explain(specimens.slip, specimens.slip.steps[0]).splitlines()
    assert lines[0] == 'notes.py:11  step 1 of "Derivative of the sigmoid" is refuted'
    assert lines[-1] == "  where: σ(t) = 1/(1 + exp(−t))"


def test_quiet_keeps_what_needs_attention_and_the_summary(specimens):
    console = Console(file=StringIO(), width=80)
    terminal.Table(console, quiet=True).show([specimens.gradient, specimens.slip])
    table = console.file.getvalue()
    assert "OLS gradient" not in table and "likely slip" in table and "2 derivations" in table


def test_a_line_breaks_outside_its_brackets_where_it_can():
    line = "1/(1 + exp(ωᵀx + b)) + exp(ωᵀx + b)/(1 + exp(ωᵀx + b))"
    assert wrap(line, 50) == ["1/(1 + exp(ωᵀx + b))", "+ exp(ωᵀx + b)/(1 + exp(ωᵀx + b))"]


def test_a_list_of_facts_is_not_repeated_under_the_next_step(specimens):
    step = specimens.likelihood.steps[0]
    table = shown(replace(specimens.likelihood, steps=(step, step)))
    assert table.count("log of a product") == table.count("uses: the same") == 1
