"""Moves some values of a point until equations hold: exactly, or at a certified root.

One Newton step in rationals solves whatever is linear. Otherwise Newton's method finds a root,
which is either recognised as rational or enclosed in balls by Krawczyk's test.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from random import Random

from flint import arb, arb_mat, fmpq, fmpq_mat

from symcheck.evaluator.arithmetic.closed_forms import closed_forms
from symcheck.evaluator.arithmetic.functions import closed_form_near, reciprocal
from symcheck.evaluator.arithmetic.jets import Jet, new_tag, split
from symcheck.evaluator.arithmetic.ranges import Range
from symcheck.evaluator.arithmetic.reals import (
    ONE,
    ZERO,
    Number,
    enclosure,
    is_zero,
    midpoint,
    nearest_fraction,
)
from symcheck.evaluator.errors import NoValue
from symcheck.evaluator.interpreter.point import WEIGHT, Owner, Point, Slot
from symcheck.evaluator.interpreter.scope import Scope

Row = tuple[Number, dict[Slot, Number]]  # a residual and its slopes
_CONVERGED = fmpq(1, 2**140)
_GRID = 2**200
_SHARES: tuple[fmpq, ...] = (ONE, fmpq(1, 2), fmpq(1, 8), fmpq(1, 64))


@dataclass(frozen=True)
class Equation:
    residuals: Callable[[Scope], list[Number]]
    name: Hashable = None  # as in `Point.granted`


class Solver:
    """Keeps all the equations that it has met, so that solving one does not break another."""

    def __init__(self, point: Point, chance: Random) -> None:
        self.point = point
        self.chance = chance
        self.equations: list[Equation] = []
        self.uses_closed_forms = False
        self._taken: dict[Slot, None] = {}  # what the equations so far read
        self._pivots: list[Slot] = []
        self._latest: list[Number] = []  # the residuals after the latest step

    def solve(self, new: Sequence[Equation]) -> bool:
        point, before = self.point, self.equations
        names = {equation.name for equation in new} - {None}
        self.equations = [old for old in before if old.name not in names]
        point.forget_roots()
        saved = dict(point.values)
        try:
            slots = self._slots_of(new)
            self.equations += new
            if slots and self._solve(slots):
                self._taken.update(dict.fromkeys(slots))
                return True
        except NoValue:
            pass
        point.values.update(saved)
        self.equations = before
        return False

    def solve_for_all(self, equation: Equation) -> bool:
        """Solve one system for all the slots that it reads."""
        self.equations = [equation]
        slots = self._slots_of(self.equations)
        start = dict(self.point.values)
        step = self._step(self._linearised(slots), slots)
        if step and self._move(step) and self._finish(list(step)):
            return True
        self.point.values.update(start)
        return self._newton(slots)

    def _slots_of(self, equations: Sequence[Equation]) -> list[Slot]:
        """The slots that the equations read, and that may take other values."""
        point, scope = self.point, Scope(self.point)
        point.read.clear()
        for equation in equations:
            equation.residuals(scope)
        return [slot for slot in point.read if point.is_movable(slot)]

    def _solve(self, slots: list[Slot]) -> bool:
        taken = {owner for owner, _ in self._taken}
        earlier = (slot for slot in self._taken if slot in self.point.values)
        everything = list(dict.fromkeys((*slots, *filter(self.point.is_movable, earlier))))
        rows = self._linearised(everything)
        choices = [(c, self._step(rows, c)) for c in self._choices(slots, everything, taken)]
        start = {slot: self.point.values[slot] for slot in everything}
        for columns, step in choices:
            for attempt in self._shortcuts(rows, columns, step):
                if attempt is not None and self._move(attempt) and self._finish(list(attempt)):
                    return True
                self.point.values.update(start)
        curved = sorted((columns for columns, step in choices[:3] if step is not None), key=len)
        for columns in curved[:2] or [everything]:
            if self._newton([slot for slot in columns if not self._range(slot).integer]):
                return True
            self.point.values.update(start)
        return False

    def _shortcuts(
        self, rows: list[Row], columns: list[Slot], step: dict[Slot, fmpq] | None
    ) -> Iterator[dict[Slot, fmpq] | None]:
        """Steps that are exact if the equations are linear, or quadratic along the Newton step."""
        self._latest = []
        yield step
        if step:
            for (here, _), there in zip(rows, self._latest):
                if type(here) is type(there) is fmpq and here != 0 and there != 0:
                    for share in self.chance.sample(
                        roots := _roots(there, -here, here), len(roots)
                    ):
                        yield {slot: change * share for slot, change in step.items()}
                    break
        yield self._stretch(rows, columns)

    def _range(self, slot: Slot) -> Range:
        return self.point.variables[slot[0]].range

    def _choices(
        self, slots: list[Slot], everything: list[Slot], taken: set[Owner]
    ) -> Iterator[list[Slot]]:
        """Which slots to solve for: those of one owner, and at last all."""
        by_owner: dict[Owner, list[Slot]] = {}
        for slot in self.chance.sample(slots, len(slots)):
            by_owner.setdefault(slot[0], []).append(slot)
        owners = self.chance.sample(list(by_owner), len(by_owner))
        owners.sort(key=lambda owner: (owner is WEIGHT, owner in taken))
        earlier = [slot for slot in self._pivots if slot in everything]
        for owner in owners[:8]:
            yield list(dict.fromkeys(by_owner[owner] + earlier))
        if len(everything) > len(by_owner[owners[0]]):
            ordered = [slot for owner in owners for slot in by_owner[owner]]
            yield sorted(dict.fromkeys(ordered + everything), key=lambda slot: slot[0] is WEIGHT)

    def _residuals(self) -> list[Number]:
        scope = Scope(self.point)
        return [value for equation in self.equations for value in equation.residuals(scope)]

    def _linearised(self, slots: Sequence[Slot]) -> list[Row]:
        values, tag = self.point.values, new_tag()
        saved = {slot: values[slot] for slot in slots}
        values.update({slot: Jet(tag, saved[slot], {k: ONE}) for k, slot in enumerate(slots)})
        scope = Scope(self.point)
        scope.cost = 2 + len(slots) // 4
        try:
            pairs = [split(value, tag) for e in self.equations for value in e.residuals(scope)]
        finally:
            values.update(saved)
        return [(value, {slots[k]: s for k, s in slopes.items()}) for value, slopes in pairs]

    def _system(self, rows: list[Row], columns: Sequence[Slot]) -> list[list[fmpq]]:
        self.point.meter.spend(len(rows) * len(columns) * (2 + min(len(rows), len(columns)) // 4))
        return [
            [*(midpoint(slopes.get(slot, ZERO)) for slot in columns), -midpoint(value)]
            for value, slopes in rows
        ]

    def _step(self, rows: list[Row], columns: list[Slot]) -> dict[Slot, fmpq] | None:
        """The Newton step that moves the fewest and earliest columns, if there is one."""
        reduced, rank = fmpq_mat(self._system(rows, columns)).rref()
        step = {}
        for row in reduced.tolist()[:rank]:
            place = next(place for place, entry in enumerate(row) if entry != 0)
            if place == len(columns):
                return None
            step[columns[place]] = row[-1]
        return step

    def _stretch(self, rows: list[Row], columns: list[Slot]) -> dict[Slot, fmpq] | None:
        """The step that scales all the columns alike, as in normalising probabilities."""
        owned = [slot for slot in columns if slot[0] == columns[0][0]]
        if len(owned) == 1:
            return None
        values = [self.point.values[slot] for slot in owned]
        for *slopes, gap in self._system([row for row in rows if not is_zero(row[0])][:1], owned):
            rate = sum((slope * value for slope, value in zip(slopes, values)), ZERO)
            if rate != 0 and gap.height_bits() < 100:
                return {slot: value * gap / rate for slot, value in zip(owned, values)}
        return None

    def _move(self, step: dict[Slot, fmpq]) -> bool:
        values = self.point.values
        for slot, change in step.items():
            values[slot] += change
            if values[slot].height_bits() > 400:
                values[slot] = fmpq((values[slot] * _GRID).round(), _GRID)
        return all(self._range(slot).contains(values[slot]) for slot in step)

    def _error(self) -> fmpq | None:
        try:
            return _size(self._residuals())
        except NoValue:
            return None

    def _newton(self, columns: list[Slot]) -> bool:
        """Approach the solutions along all columns, then keep simple values in the spare ones."""
        if not columns or not self._descend(columns, fmpq(1, 10**4)):
            return False
        rows = self._linearised(columns)
        steepest = sorted(columns, key=lambda slot: -_size([s.get(slot, ZERO) for _, s in rows]))
        pivots = list(self._step([(ZERO, slopes) for _, slopes in rows], steepest) or ())
        values = self.point.values
        for slot in columns:
            if slot not in pivots:
                simple = (nearest_fraction(values[slot], limit) for limit in (8, 100, 10**6))
                values[slot] = next(filter(self._range(slot).contains, simple), values[slot])
        return self._snap(columns, 12) or (
            self._descend(pivots, _CONVERGED) and self._finish(pivots)
        )

    def _descend(self, columns: list[Slot], goal: fmpq) -> bool:
        """Damped Gauss–Newton steps of least length."""
        values, slow, shares = self.point.values, 0, _SHARES
        for _ in range(40 if columns else 0):
            rows = self._linearised(columns)
            if (error := _size([value for value, _ in rows])) <= goal:
                return True
            system = self._system(rows, columns)
            slopes, gaps = fmpq_mat([r[:-1] for r in system]), fmpq_mat([r[-1:] for r in system])
            normal = slopes.transpose() * slopes
            damping = sum((normal[k, k] for k in range(len(columns))), ZERO) / 2**100
            if damping == 0:
                return False
            for k in range(len(columns)):
                normal[k, k] += damping
            self.point.meter.spend(len(columns) ** 3)
            step = normal.solve(slopes.transpose() * gaps).entries()
            start = {slot: values[slot] for slot in columns}
            for share in shares:
                values.update(start)
                moved = self._move({slot: change * share for slot, change in zip(columns, step)})
                if moved and (new := self._error()) is not None and new < error:
                    break
            else:
                return False
            slow += new * 8 > error
            # At a double root each step leaves a quarter of the error, and twice the step is right.
            is_double = share == 2 or abs(new * 4 - error) * 20 < error
            shares = (fmpq(2), *_SHARES) if is_double else _SHARES
            if slow > (12 if goal > _CONVERGED else 4):
                return self._snap(columns, 100)  # a multiple root is approached slowly
        return False

    def _snap(self, slots: list[Slot], largest_denominator: int) -> bool:
        """Whether nearby fractions solve the equations exactly. If so, they stay."""
        values = self.point.values
        start = {slot: values[slot] for slot in slots}
        near = {s: nearest_fraction(v, largest_denominator) - v for s, v in start.items()}
        try:
            if self._move(near) and all(map(is_zero, self._residuals())):
                return True
        except NoValue:
            pass
        values.update(start)
        return False

    def _finish(self, pivots: list[Slot]) -> bool:
        try:
            residuals = self._latest = self._residuals()
            solved = all(map(is_zero, residuals)) or (
                _size(residuals) <= _CONVERGED * 2**40 and self._certify(pivots)
            )
        except NoValue:
            return False
        if solved:
            self._pivots = list(dict.fromkeys(pivots + self._pivots))
        return solved

    def _certify(self, pivots: list[Slot]) -> bool:
        values, irrational = self.point.values, []
        start = {slot: values[slot] for slot in pivots}
        for slot in pivots:
            near = nearest_fraction(values[slot], 10**6)
            if abs(near - values[slot]) < _CONVERGED * 2**80 and self._range(slot).contains(near):
                values[slot] = near
            else:
                irrational.append(slot)
        if all(map(is_zero, self._residuals())):
            return True
        if irrational and (self._recognise(irrational) or self._enclose(irrational)):
            return True
        values.update(start)
        return len(irrational) < len(pivots) and self._enclose(pivots)

    def _recognise(self, pivots: list[Slot]) -> bool:
        """Whether closed forms, such as √2 or 1/e, solve the equations exactly."""
        values = self.point.values
        if not self.uses_closed_forms:
            return False
        start = {slot: values[slot] for slot in pivots}
        with closed_forms():
            for guess in (self._guessed, self._isolated):
                with suppress(NoValue):
                    values.update(guess(pivots))
                    self.point.read.clear()
                    self.point.meter.spend(500)
                    is_allowed = all(self._range(slot).contains(values[slot]) for slot in pivots)
                    if is_allowed and all(map(is_zero, self._residuals())):
                        self._grant()
                        return True
                values.update(start)
        return False

    def _guessed(self, pivots: list[Slot]) -> dict[Slot, Number]:
        return {slot: closed_form_near(self.point.values[slot]) for slot in pivots}

    def _isolated(self, pivots: list[Slot]) -> dict[Slot, Number]:
        """Right if each pivot has an equation that is linear in it, as in y = exp(x)."""
        self.point.values.update(dict.fromkeys(pivots, ONE))
        rows = (row for row in self._linearised(pivots) if len(row[1]) == 1)
        return {
            s: 1 - value * reciprocal(rate) for value, slopes in rows for s, rate in slopes.items()
        }

    def _grant(self) -> None:
        inputs = frozenset(self.point.read)
        self.point.granted.update({e.name: inputs for e in self.equations if e.name is not None})

    def _enclose(self, pivots: list[Slot]) -> bool:
        """Krawczyk's test: if m − C·f(m) + (I − C·f′(X))·(X − m) lies inside X, X holds a root."""
        values, size = self.point.values, len(pivots)
        centre = [values[slot] for slot in pivots]

        def jacobian(rows: list[Row]) -> list[list[Number]]:
            return [[enclosure(slopes.get(slot, ZERO)) for slot in pivots] for _, slopes in rows]

        rows = self._linearised(pivots)
        live = [k for k, (value, slopes) in enumerate(rows) if slopes or not is_zero(value)]
        if len(live) != size:
            return False
        rows = [rows[k] for k in live]
        middle = fmpq_mat([list(map(midpoint, row)) for row in jacobian(rows)])
        if middle.det() == 0:
            return False
        self.point.meter.spend(3 * size**3)
        inverse = arb_mat(middle.inv()).mid()
        shift = inverse * arb_mat([[arb(enclosure(value))] for value, _ in rows])
        reach = max(4 * entry.abs_upper() for entry in shift.entries())
        radius = (reach + arb(_CONVERGED) * (1 + max(map(abs, centre)))).upper()
        box = [arb(value) + arb(0, radius) for value in centre]
        values.update(zip(pivots, box))
        self.point.read.clear()
        try:
            wide = self._linearised(pivots)
        finally:
            values.update(zip(pivots, centre))
        if not all(is_zero(value) for k, (value, _) in enumerate(wide) if k not in live):
            return False
        slopes = arb_mat([list(map(arb, row)) for row in jacobian([wide[k] for k in live])])
        unit = arb_mat([[int(i == j) for j in range(size)] for i in range(size)])
        image = (unit - inverse * slopes) * arb_mat([[arb(0, radius)]] * size) - shift
        if not all(abs(entry) < radius / 2 for entry in image.entries()):
            return False
        if not all(self._range(slot).contains(ball) for slot, ball in zip(pivots, box)):
            return False
        values.update(zip(pivots, box))
        self._grant()
        return True


def _roots(a: fmpq, b: fmpq, c: fmpq) -> list[fmpq]:
    """Those of at² + bt + c, if they are rational."""
    square = b * b - 4 * a * c
    if square < 0 or (root := fmpq(square.p.isqrt(), square.q.isqrt())) ** 2 != square:
        return []
    return [(side * root - b) / (2 * a) for side in (1, -1)]


def _size(residuals: Sequence[Number]) -> fmpq:
    return sum((abs(midpoint(value)) for value in residuals), ZERO)
