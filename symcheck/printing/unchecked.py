"""What was not checked in documents, with one line for each cause."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from symcheck.errors import Location
from symcheck.printing.account import place
from symcheck.printing.prose import visible
from symcheck.report import Cause, Obstacle, Report, StepResult, Verdict

_WORDS = {  # with a subject, and without
    Obstacle.NOTATION: ("cannot read {}", "other notation that could not be read"),
    Obstacle.UNSUPPORTED: ("symcheck cannot check {}", "other claims that symcheck cannot check"),
    Obstacle.SHAPES: ("", "no shapes were found that fit"),
    Obstacle.UNSAID: ("", "may rest on something that is unsaid, or that symcheck did not follow"),
    Obstacle.NO_PROOF: ("", "neither a proof nor a counterexample was found"),
    Obstacle.EARLIER_STEP: ("", "depends on an earlier step that is wrong or not proved"),
    Obstacle.LIMIT: ("", "ran past the time or memory limit"),
    Obstacle.FAULT: ("", "a fault of symcheck, not of the document"),
}
_SUBJECTS = 8  # that get a line of their own
_PLACES = 4


@dataclass(frozen=True)
class Gap:
    cause: Cause
    places: tuple[Location, ...]  # one for each step

    @property
    def words(self) -> str:
        specific, general = _WORDS[self.cause.obstacle]
        subject = visible(self.cause.subject)
        return specific.format(subject) if specific and subject else general


def cause_of(step: StepResult) -> Cause | None:
    """None unless the step is unknown or unread."""
    if step.verdict == Verdict.UNREAD:
        return step.cause or Cause(Obstacle.NOTATION)
    if step.verdict != Verdict.UNKNOWN:
        return None
    return Cause(Obstacle.FAULT) if step.fault else step.cause or Cause(Obstacle.NO_PROOF)


def gaps(reports: Sequence[Report]) -> list[Gap]:
    """The commonest cause first."""
    places: dict[Cause, list[Location]] = defaultdict(list)
    for step in (step for report in reports if report.from_document for step in report.steps):
        if cause := cause_of(step):
            places[cause].append(step.location)
    found = (Gap(cause, tuple(each)) for cause, each in places.items())
    return sorted(found, key=lambda gap: -len(gap.places))


def short_account(reports: Sequence[Report]) -> list[tuple[int, str]]:
    """Counts with their words. The rarest subjects share a line."""
    merged: dict[Cause, tuple[Location, ...]] = defaultdict(tuple)
    subjects = 0
    for gap in gaps(reports):
        subjects += bool(gap.cause.subject)
        merged[gap.cause if subjects <= _SUBJECTS else Cause(gap.cause.obstacle)] += gap.places
    return [
        (len(places), f"{Gap(cause, places).words} ({listed_places(places, reports)})")
        for cause, places in merged.items()
    ]


def listed_places(places: Sequence[Location], reports: Sequence[Report]) -> str:
    """The first; or the first few lines, if the reports are all of one file."""
    is_alone = len({report.location.file for report in reports}) == 1
    names = list(dict.fromkeys(str(each.line) if is_alone else place(each) for each in places))
    lead = f"line{'s' * (len(names) > 1)} " * is_alone
    count = _PLACES if is_alone else 1
    return lead + ", ".join(names[:count] + ["…"] * (len(names) > count))
