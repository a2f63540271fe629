"""What a check of a user's code found."""

from dataclasses import dataclass
from enum import StrEnum

SHOWN = 5  # components in a message


class Agreement(StrEnum):
    AGREES = "agrees"
    DIFFERS = "differs"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True, repr=False)
class Outcome:
    """True only if it agrees, so that `assert check_gradient(...)` means what it seems to."""

    verdict: Agreement

    def __bool__(self) -> bool:
        return self.verdict == Agreement.AGREES

    def __repr__(self) -> str:
        return str(self)


@dataclass(frozen=True)
class Component:
    name: str  # such as x[3] or x['W'][0, 1]
    claimed: float
    measured: float
    error: float  # a bound on the error of the measurement

    def __str__(self) -> str:
        close = abs(self.claimed - self.measured) < 1e-4 * abs(self.measured)
        claimed, measured = (f"{v:.{14 if close else 6}g}" for v in (self.claimed, self.measured))
        slope = f"{measured} ± {self.error:.1g}"
        return f"{self.name}: grad gives {claimed}, but the slope of f is {slope}"


@dataclass(frozen=True, repr=False)
class GradientCheck(Outcome):
    summary: str
    components: tuple[Component, ...] = ()  # those found to differ, the worst first
    slip: str = ""
    error: float = 0.0  # the largest relative difference among the slopes that were measured

    def __str__(self) -> str:
        lines = [str(component) for component in self.components[:SHOWN]]
        if len(self.components) > SHOWN:
            lines.append(f"and {len(self.components) - SHOWN} more")
        if self.slip:
            lines.append(f"likely slip: {self.slip}")
        return "\n  ".join([f"{self.verdict}: {self.summary}", *lines])
