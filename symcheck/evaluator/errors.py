"""The two ways in which an evaluation gives no value, and the budget that bounds it."""

TOO_MUCH_WORK = "a line that takes too much work to evaluate"


class NoValue(ArithmeticError):
    """An expression has no value that we can stand behind."""


class Undefined(NoValue):
    """The expression is certainly undefined at this point."""


class Undecided(NoValue):
    """We cannot tell: a ball is too wide, or the meaning is in doubt."""


class Unsettled(Undecided):
    """The statement is defined, but its sides are too close to tell whether it holds."""


class Exhausted(Exception):
    """One point has taken all the work that it may."""


class Meter:
    """Counts arithmetic operations, so that results repeat on a busy machine."""

    __slots__ = ("limit", "used")

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.used = 0

    def spend(self, work: int) -> None:
        if self.used + work > self.limit:
            raise Exhausted
        self.used += work
