"""Corrupts each step of the library by one small edit. No mutant that is false may be proved.

The prover judges each mutant alone, with no re-check to catch its faults. The evaluator then
searches the mutants that it accepted for a counterexample, or a point where they are undefined.
The others get only a few points, so more of them are false than the table shows.

Usage: python benchmarks/mutation.py [MUTANTS_PER_STEP]    (all of them by default)
"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from random import Random

from sympy import Basic

from symcheck import Derivation, Verdict
from symcheck.checking.lines import Given
from symcheck.claim import Claim
from symcheck.diagnosis.edits import FIRST_RULES, LATER_RULES, candidates, usual_factors
from symcheck.diagnosis.wording import Edit
from symcheck.errors import InputError, Unsupported
from symcheck.evaluator import Effort, explore
from symcheck.language.admit import admit
from symcheck.language.build import fit
from symcheck.language.shapes import shape_of
from symcheck.prover import Proof, prove
from symcheck.prover.proof import BUDGET
from symcheck.running.python_file import load
from symcheck.running.sources import bundled_library
from symcheck.running.watchdog import Limits

FILES = sorted(bundled_library().glob("*.py"))
RULES = (*FIRST_RULES, *LATER_RULES, usual_factors)
COLUMNS = ("mutants", "accepted", "shown false", "false and accepted")


def claims(derivation: Derivation) -> Iterator[Claim]:
    cited = [source.statement for source in derivation.using if isinstance(source, Given)]
    assumptions = tuple(line.value for line in (*derivation.assumptions, *cited))
    first = before = derivation.first.value
    for step in derivation.steps:
        after = step.line.value
        ends = fit(before, after, "compare") if shape_of(before) else (before, after)
        yield Claim(ends[0], step.relation, ends[1], assumptions, (first,), step.variables)
        before = after


def steps(path: Path) -> list[tuple[str, Claim]]:
    derivations, problems = load(path, Limits())
    assert not problems, problems
    return [
        (f"{derivation.name}, step {number}", claim)
        for derivation in derivations
        for number, claim in enumerate(claims(derivation), 1)
    ]


def mutants(
    chosen: Iterable[tuple[str, Claim]], per_step: int | None
) -> Iterator[tuple[str, Claim, float]]:
    """Each with its name and its budget; the same ones on every run."""
    for name, claim in chosen:
        budget = budget_for(claim)
        for edit, line in islice(edited(claim.after, Random(name)), per_step):
            yield f"{name}: {edit.description}", replace(claim, after=line), budget


def budget_for(claim: Claim) -> float:
    """At least twice what proves the step itself. Failing to prove takes all that is granted."""
    budgets = (BUDGET / 2**halvings for halvings in range(7, 0, -1))
    enough = (b for b in budgets if prove(claim, budget=b).verdict != Verdict.UNKNOWN)
    return 2 * next(enough, BUDGET / 16)


def edited(line: Basic, generator: Random) -> Iterator[tuple[Edit, Basic]]:
    """Each well-shaped line that is one edit away, in random order."""
    edits, seen = list(candidates(line, RULES)), {line}
    generator.shuffle(edits)
    for edit in edits:
        with suppress(InputError, Unsupported):
            if (new := admit(edit.line)) not in seen:
                seen.add(new)
                yield edit, new


def outcome(claim: Claim, proof: Proof) -> Counter:
    """Conditional counts as accepted: it too says that there is no counterexample."""
    accepted = proof.verdict in (Verdict.PROVED, Verdict.CONDITIONAL)
    evidence = explore(claim, Effort.SEARCH if accepted else Effort.RECHECK, shrink=False)
    overclaimed = proof.verdict == Verdict.PROVED and evidence.undefined is not None
    false = evidence.counterexample is not None or overclaimed
    return Counter(dict(zip(COLUMNS, map(int, (True, accepted, false, false and accepted)))))


def main(per_step: int | None) -> int:
    print(f"| file | {' | '.join(COLUMNS)} |\n|---|{'---:|' * len(COLUMNS)}")
    totals: Counter = Counter()
    for path in FILES:
        counts: Counter = Counter()
        for name, claim, budget in mutants(steps(path), per_step):
            found = outcome(claim, prove(claim, budget=budget))
            counts.update(found)
            if found["false and accepted"]:
                print(f"unsound: {name}", file=sys.stderr)
        print(_row(path.name, counts), flush=True)
        totals.update(counts)
    print(_row("all", totals))
    return int(totals["false and accepted"] > 0)


def _row(name: str, counts: Counter) -> str:
    return f"| {name} | {' | '.join(str(counts[column]) for column in COLUMNS)} |"


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else None))
