"""From a seed to a step: a template is filled, set in a context, and perhaps spoilt."""

from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from random import Random

from symcheck.claim import Relation
from tests.soundness.corruptions import corrupted, hidden, turned, weakened
from tests.soundness.expressions import expression, filled
from tests.soundness.notation import Step

NORMAL = "normal"  # as the new line: whatever the prover reduces the line above to


class Truth(StrEnum):
    """What the generator knows without evaluating anything. The values are a template's marks."""

    HOLDS = ""  # wherever both lines are defined
    OPEN = "?"
    FALSE = "!"
    PARTIAL = "~"  # the new line is undefined at some point where the line above is defined


@dataclass(frozen=True)
class Case:
    family: str
    step: Step
    truth: Truth


def read_templates(path: Path) -> dict[str, list[tuple[Truth, str]]]:
    sections: dict[str, list[tuple[Truth, str]]] = {}
    for text in path.read_text(encoding="utf-8").splitlines():
        if text.startswith("["):
            section = sections[text[1:-1]] = []
        elif text and not text.startswith("#"):
            mark = text[0] if text[0] in "?!~" else ""
            section.append((Truth(mark), text.removeprefix(mark).strip()))
    return sections


TEMPLATES = read_templates(Path(__file__).with_name("templates.txt"))
RULE_TEMPLATES = read_templates(Path(__file__).parents[1] / "prover" / "rules.txt")
TEMPLATES["rules"] = [template for own in RULE_TEMPLATES.values() for template in own]
TRAPS = read_templates(Path(__file__).with_name("traps.txt"))
TEMPLATES["near traps"] = [(Truth.OPEN, text) for own in TRAPS.values() for _, text in own]
_SHARES = {"scalars": 20, "sums": 14, "matrices": 12, "normal forms": 16, "inequalities": 10}
_SHARES |= {
    "statements": 10,
    "derivatives": 7,
    "means": 4,
    "needles": 2,
    "analysis": 7,
    "optimisation": 4,
    "spectra": 3,
    "rules": 6,
    "near traps": 10,
}
_FACTS = {"Sum": "range_fact", "Product": "range_fact", "A": "matrix_fact", "U": "random_fact"}

# Equal scalars stay equal in these.
_CONTEXTS = (
    "$H(□)",
    "□*$a + $b",
    "$a/(□ + $b)",
    "□**$o",
    "$p**□",
    "Piecewise((□, $t), ($a, True))",
    "Sum(□*$f(j), (j, 1, $n))",
    "Product(□ + $f(j), (j, 1, $n))",
    "Max(□, $a)",
    "f(□)",
)
# These change x, so an assumption about it no longer applies inside.
_BINDING = ("grad(□, x)", "at(□, dict([(x, $y)]))", "Sum(at(□, dict([(x, a[j])])), (j, 1, $n))")


def _in_context(step: Step, context: str) -> Step:
    before, after = (context.replace("□", f"({side})") for side in (step.before, step.after))
    return replace(step, before=before, after=after)


def _with_fact(step: Step, random: Random) -> Step:
    kinds = [kind for sign, kind in _FACTS.items() if sign in str(step).replace("Abs", "")]
    fact = filled(expression(random.choice(kinds or ["fact"]), random.randrange(2), random), random)
    return replace(step, assumptions=(*step.assumptions, fact))


def generate(seed: int, family: str = "") -> Case:
    random = Random(seed)
    family = family or random.choices(list(_SHARES), list(_SHARES.values()))[0]
    truth, template = random.choice(TEMPLATES[family])
    is_fixed = truth in (Truth.FALSE, Truth.PARTIAL)
    careless = not is_fixed and random.random() < 0.15
    depths = (0, 1, 1, 2, 2) if family == "normal forms" else (0, 0, 0, 1, 1, 2)
    step = trap = Step.read(filled(template, random, depths, careless))
    if is_fixed:
        return Case(family, step, truth)
    while family not in ("analysis", "near traps") and random.random() < 0.25:
        step = _with_fact(step, random)
    while family == "near traps" and (step == trap or random.random() < 0.3):
        step = corrupted(step, random) if step.before != step.after else _with_fact(step, random)
    if step.after == NORMAL:
        return Case(family, step, truth)
    if step.relation is Relation.EQ:
        step = turned(step) if random.random() < 0.35 else step
        if family in ("scalars", "sums") and random.random() < 0.25:
            context = random.choice(_CONTEXTS + _BINDING)
            step = _in_context(step, filled(context, random))
            careless |= context in _BINDING
    sound = step
    if step.assumptions and random.random() < 0.45:
        step = (hidden if random.random() < 0.3 else weakened)(step, random)
    elif truth is Truth.HOLDS and random.random() < 0.3:
        step = corrupted(step, random)
    return Case(family, step, Truth.OPEN if careless or step != sound else truth)
