"""Tries a counterexample on the real function. This may withdraw a refutation, never give one."""

from symcheck.claim import Claim
from symcheck.language.traced import origins_in
from symcheck.report import Counterexample


def objection(claim: Claim, example: Counterexample | None) -> str:
    """Why the point does not show that the traced code is wrong, if it does not."""
    for origin in origins_in((claim.before, claim.after)):
        if origin.replay is None or example is None:
            return f"the traced line fails at a point, but {origin.name} is not at hand to try it"
        if doubt := origin.replay.doubt(claim, example, origin.output):
            return f"the traced line fails at a point, but {origin.name} does not show it: {doubt}"
    return ""
