"""The summary of a run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from symcheck.errors import Location
from symcheck.printing.account import place
from symcheck.report import Premise, Report, StepResult, Verdict

_PLURALS = {Premise.EQUATION: "equations to solve"}
_CHECKED = (Verdict.PROVED, Verdict.CONDITIONAL, Verdict.SUSPECT, Verdict.REFUTED)


def standing(step: StepResult) -> Verdict:
    """The verdict as a run counts it: an erratum that holds passes, and a failed check fails."""
    if step.expected:
        corrected = map(standing, step.correction.results if step.correction else ())
        holds = step.erratum_holds and Verdict.REFUTED not in corrected
        return Verdict.PROVED if holds else Verdict.REFUTED
    if step.kernel_check and not step.kernel_check.passed:
        return Verdict.REFUTED
    return step.verdict


def badge(report: Report) -> tuple[str, Verdict]:
    """A word for a whole derivation, and the verdict whose colour it takes."""
    worst = max(map(standing, report.results), key=list(Verdict).index, default=Verdict.UNKNOWN)
    if not report.results:
        return "no steps", worst
    if worst == Verdict.REFUTED != report.verdict:
        return "fails", worst
    if worst == Verdict.PROVED and any(step.expected for step in report.results):
        return "erratum", Verdict.GIVEN
    if worst == Verdict.PROVED and any(step.leans_on for step in report.results):
        return "proved from givens", worst
    return worst.value, worst


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


@dataclass(frozen=True)
class Tally:
    derivations: int
    verdicts: Counter[Verdict]  # of steps and goals, without the errata that hold
    errata: int
    cited: int
    leaning: int  # proofs that rest on something given
    kernel_checks: int
    largest_gradient_error: float | None
    failures: int
    unchecked_files: tuple[str, ...]
    premises: Counter[Premise]
    has_documents: bool

    @property
    def checked(self) -> int:
        return self.errata + sum(self.verdicts[verdict] for verdict in _CHECKED)

    @property
    def unchecked(self) -> int:
        """The claims; a given step is none."""
        return self.verdicts[Verdict.UNKNOWN] + self.verdicts[Verdict.UNREAD]

    @property
    def coverage(self) -> list[str]:
        """The first words about documents."""
        checked = counted(self.checked, "claim was", "claims were")
        left = counted(self.unchecked, "was", "were")
        return [f"{checked} checked, and {left} not."] * self.has_documents

    @property
    def key(self) -> str:
        counting = ", and entries of vectors and matrices count from 0" * (not self.has_documents)
        return (
            "Each verdict is about one step, from the line above, under the assumptions shown. "
            f"Values are real{counting}."
        )

    @property
    def heading(self) -> str:
        steps = counted(self.verdicts.total() + self.errata, "step")
        return f"{counted(self.derivations, 'derivation')}, {steps}"

    @property
    def counts(self) -> list[tuple[str, Verdict]]:
        found = [(f"{self.verdicts[v]} {v}", v) for v in Verdict if self.verdicts[v]]
        errata = f"{counted(self.errata, 'erratum', 'errata')} as declared"
        return found + [(errata, Verdict.GIVEN)] * bool(self.errata)

    @property
    def sentence(self) -> str:
        counts = ", ".join(count for count, _ in self.counts)
        return f"{self.heading}{': ' * bool(counts)}{counts}."

    @property
    def details(self) -> list[str]:
        kinds = (
            counted(self.premises[kind], kind, _PLURALS.get(kind, ""))
            for kind in Premise
            if self.premises[kind]
        )
        found = [f"Given: {', '.join(kinds)}"] * bool(self.premises)
        if self.cited or self.leaning:
            cited = f"{counted(self.cited, 'theorem')} cited as given; " * bool(self.cited)
            found.append(f"{cited}{counted(self.leaning, 'proof leans', 'proofs lean')} on a given")
        if self.kernel_checks:
            error = self.largest_gradient_error
            largest = "" if error is None else f"; largest finite-difference error {error:.0e}"
            found.append(counted(self.kernel_checks, "kernel check") + largest)
        return found

    @property
    def outcome(self) -> list[tuple[str, Verdict]]:
        """The last word. It has the colour of a proof only if nothing is left open."""
        if not self.errata and not any(self.verdicts[v] for v in _CHECKED) and not self.failures:
            return [("Nothing was checked: no step was proved or refuted.", Verdict.UNKNOWN)]
        found = [(f"Nothing was checked in {f}.", Verdict.UNKNOWN) for f in self.unchecked_files]
        given = self.verdicts[Verdict.GIVEN]
        unsettled = self.verdicts.total() - self.verdicts[Verdict.PROVED] - given
        if self.failures:
            return [*found, (counted(self.failures, "step fails.", "steps fail."), Verdict.REFUTED)]
        if suspect := self.verdicts[Verdict.SUSPECT]:
            doubted = counted(suspect, "step is suspect.", "steps are suspect.")
            return [*found, (doubted, Verdict.SUSPECT)]
        if unsettled:
            left = counted(unsettled, "step is", "steps are")
            return [*found, (f"Nothing is refuted, but {left} not proved.", Verdict.UNKNOWN)]
        apart = [f"the {given} given"] * bool(given) + ["the declared errata"] * bool(self.errata)
        rest = f", apart from {' and '.join(apart)}" if apart else ""
        return found or [(f"Every step is proved{rest}.", Verdict.PROVED)]


def tally(reports: Sequence[Report]) -> Tally:
    steps = [step for report in reports for step in report.results]
    checks = [step.kernel_check for step in steps if step.kernel_check]
    errors = [check.gradient_error for check in checks if check.gradient_error is not None]
    files = dict.fromkeys(report.location.file for report in reports)
    checked = {r.location.file for r in reports if any(s.verdict in _CHECKED for s in r.results)}
    return Tally(
        derivations=len(reports),
        verdicts=Counter(step.verdict for step in steps if not step.erratum_holds),
        errata=sum(step.erratum_holds for step in steps),
        cited=len({theorem for report in reports for theorem in report.cited}),
        leaning=sum(bool(step.leans_on) and step.verdict in _CHECKED[:2] for step in steps),
        kernel_checks=len(checks),
        largest_gradient_error=max(errors, default=None),
        failures=sum(standing(step) == Verdict.REFUTED for step in steps),
        unchecked_files=tuple(place(Location(file)) for file in files if file not in checked),
        premises=Counter(step.premise for step in steps if step.premise),
        has_documents=any(report.from_document for report in reports),
    )
