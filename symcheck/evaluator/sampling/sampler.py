"""Finds a point that meets conditions: draw, see what fails, repair it, and check all again."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random

import sympy
from flint import fmpq
from sympy import Basic, Q
from sympy.assumptions import AppliedPredicate
from sympy.core.relational import Relational

from symcheck.evaluator.arithmetic import matrices
from symcheck.evaluator.arithmetic.jets import Jet
from symcheck.evaluator.arithmetic.reals import HALF, ONE, Number, midpoint
from symcheck.evaluator.errors import Meter, NoValue, Undecided
from symcheck.evaluator.interpreter.extrema import optimiser
from symcheck.evaluator.interpreter.for_all import Unrefuted, integer_instances, is_over_integers
from symcheck.evaluator.interpreter.inventory import inventory
from symcheck.evaluator.interpreter.point import Outcome, Point, Slot
from symcheck.evaluator.interpreter.root_finding import Equation, Solver
from symcheck.evaluator.interpreter.scope import Scope
from symcheck.evaluator.interpreter.statements import (
    SIGNS,
    holds,
    instance,
    side,
    spelled_out,
    truth,
)
from symcheck.evaluator.sampling.functions import tangency
from symcheck.evaluator.sampling.problem import Problem
from symcheck.evaluator.sampling.quantifiers import Condition
from symcheck.evaluator.sampling.random_values import Drawer, Style
from symcheck.evaluator.sampling.structured_matrices import stated_properties
from symcheck.language import build, nodes
from symcheck.language.tree import free_symbols, raw

_MAX_WINDOW = 1200


@dataclass(frozen=True)
class Demand:
    """One plain statement that should be true, or false, in one place."""

    statement: Basic
    wanted: bool
    bindings: Mapping[Basic, Number]
    outcome: Outcome | None

    def place(self, scope: Scope) -> Scope:
        inner = scope.binding(self.bindings) if self.bindings else scope
        return inner if self.outcome is None else inner.in_outcome(dict(self.outcome))

    def is_met(self, scope: Scope) -> bool:
        try:
            return truth(self.place(scope), self.statement) == self.wanted
        except NoValue:
            return False

    @property
    def signs(self) -> tuple[int, ...]:
        """Those that left − right may have."""
        if not isinstance(self.statement, Relational):
            return ()
        listed = SIGNS[self.statement.rel_op]
        return tuple(sign for sign in (-1, 0, 1) if (sign in listed) == self.wanted)


class Sampler:
    """One point, and the means to change it."""

    def __init__(self, problem: Problem, style: Style, seed: int) -> None:
        self.problem = problem
        self.style = style
        self.chance = Random(seed)
        self.drawer = Drawer(style, self.chance, problem)
        self.point = Point(problem.variables, self.drawer, Meter(style.work))
        self.point.outcomes = style.outcomes
        self.point.is_partial = problem.is_partial
        self.point.is_iid = style.is_iid and problem.has_moments
        self.point.shares_values = (style.is_iid or style.are_alike) and problem.has_moments
        self.point.optimising_work = style.optimising_work
        self.point.fineness = style.fineness
        self.solver = Solver(self.point, self.chance)
        self.doubt = ""  # the latest reason why a condition could not be evaluated

    def start(self) -> bool:
        """Settle the sizes, and then meet the assumptions."""
        point, problem = self.point, self.problem
        for size in problem.sizes:
            point.at((size, ()))
        if problem.on_integers and not self._meet(problem.on_integers, rounds=25):
            return False
        if any(allowed.near(ONE, self.chance) is None for allowed in problem.bounds):
            return False
        point.fixed.update((size, ()) for size in problem.sizes)
        self.solver.equations.clear()
        if problem.ends and not point.has_window:
            self._place_window()
        if self.style.at_bounds:
            self._tighten()
        return self.meet()

    def meet(self, *aims: Condition) -> bool:
        """The assumptions and these aims certainly hold, as far as `Point.assumed` allows."""
        conditions = (*self.problem.on_integers, *self.problem.conditions, *aims)
        return self._meet(sorted(conditions, key=_cost), rounds=3 + 2 * len(conditions))

    def _place_window(self) -> None:
        """Any window is sound; one that covers the subscripts in use is the most general."""
        scope, reach, spread = Scope(self.point), [1], 0
        for end in self.problem.ends:
            if free_symbols(end).issubset(self.problem.sizes) and not end.is_infinite:
                reach.append(scope.integer(end, "a subscript"))
            elif end.is_Add:
                spread = 1
        if not self.problem.sizes or len(reach) == 1:
            reach.append(3)
        low = max(min(reach) - spread, -_MAX_WINDOW)
        self.point.window = low, min(max(reach) + spread, _MAX_WINDOW)
        self.point.has_window = True

    def _tighten(self) -> None:
        for condition in self.problem.conditions:
            if isinstance(condition.statement, sympy.Le | sympy.Ge) and self.chance.random() < 0.7:
                equality = raw(sympy.Eq, *condition.statement.args)
                for inner in condition.instances(Scope(self.point)):
                    self._repair(list(self._demands(inner, equality, True)))
                    break

    def _meet(self, conditions: Sequence[Condition], rounds: int) -> bool:
        for _ in range(rounds):
            scope = Scope(self.point)
            for condition in conditions:
                statement = condition.statement
                broken = [i for i in condition.instances(scope) if not self._holds(i, statement)]
                if broken:
                    demands = [d for i in broken for d in self._demands(i, statement, True)]
                    if not self._repair(demands):
                        return False
                    break
            else:
                self.point.checked = scope
                return True
        return False

    def _holds(self, scope: Scope, statement: Basic) -> bool:
        try:
            return holds(scope, statement)
        except Unrefuted:
            is_universal = isinstance(statement, nodes.ForAll)
            self.point.is_partial |= not isinstance(statement, nodes.Consequence)
            return is_universal
        except Undecided as error:
            self.doubt = str(error)
            return bool(self.point.assumed and inventory(statement).unsampled)
        except NoValue:
            return False

    def _demands(self, scope: Scope, statement: Basic, wanted: bool) -> Iterator[Demand]:
        """Plain statements which, if met, settle this one. Among alternatives, one is picked."""
        free = free_symbols(statement)
        if scope.outcome is None and any(map(nodes.is_random, free)):
            for inner in scope.outcomes():
                yield from self._demands(inner, statement, wanted)
        elif nodes.PLUS_MINUS in free and nodes.PLUS_MINUS not in scope.bindings:
            for sign in [self.chance.choice((ONE, -ONE))] if wanted else (ONE, -ONE):
                yield from self._demands(scope.binding({nodes.PLUS_MINUS: sign}), statement, wanted)
        elif isinstance(statement, sympy.Not):
            yield from self._demands(scope, statement.args[0], not wanted)
        elif isinstance(statement, sympy.And | sympy.Or):
            needs_all = isinstance(statement, sympy.And) == wanted
            for part in statement.args if needs_all else [self._pick(statement.args)]:
                yield from self._demands(scope, part, wanted)
        elif wanted and isinstance(statement, nodes.ForAll) and is_over_integers(statement):
            for inner in integer_instances(scope, statement)[0]:
                yield from self._demands(inner, statement.statement, wanted)
        elif wanted and (level := tangency(scope, statement)) is not None:
            yield from self._demands(scope, level, wanted)
        elif (plainer := _plainer(statement, wanted)) is not None:
            yield from self._demands(scope, plainer, wanted)
        else:
            try:
                is_met = truth(scope, statement) == wanted  # this also fills in the outcome
            except NoValue:
                is_met = False
            if not is_met:
                yield Demand(statement, wanted, scope.bindings, scope.outcome)

    def _pick(self, alternatives: Sequence[Basic]) -> Basic:
        """One that can change, if any: in i = j or Cov = 0, the indices are given."""
        about = self.point.variables
        live = [
            part
            for part in alternatives
            if not all(about[o].is_index or about[o].is_size for o in inventory(part).owners)
        ]
        return self.chance.choice(live or alternatives)

    def _repair(self, demands: list[Demand]) -> bool:
        """Try to meet the demands. False means that another try is pointless."""
        if any(map(self._move_to_optimum, demands)):
            return True
        if any(d.wanted and d.statement in self.problem.function_facts for d in demands):
            return self._another_function(demands[0])
        if shaped := list(filter(None, map(self._with_properties, demands))):
            return self.solver.solve(shaped)
        exact = [demand for demand in demands if demand.signs == (0,)]
        # Among a few small values, luck finds solutions that no smooth path leads to.
        if (
            self.style.is_lattice
            and len(exact) == 1
            and self.chance.random() < 0.5
            and self._redraw(exact[0])
        ):
            return True
        if exact and self.solver.solve([self._equation(demand) for demand in exact]):
            return True
        if exact and not any(map(self._is_discrete, self._inputs(exact[0]))):
            return False
        for demand in demands:
            if not self._redraw(demand) and demand.signs not in ((), (0,)):
                direction = self.chance.choice([sign for sign in demand.signs if sign])
                for gap in (HALF, fmpq(1, 1000)):
                    if self.solver.solve([self._equation(demand, direction * gap)]):
                        break
                else:
                    return bool(self._inputs(demand))
        return True

    def _another_function(self, demand: Demand) -> bool:
        """Its coefficients are drawn anew, and now and then a constant of the fact too."""
        point = self.point
        inputs = self._inputs(demand)
        point.forget_roots()
        for slot in inputs:
            if point.variables[slot[0]].is_quadratic or not slot[1] and self.chance.random() < 0.2:
                self.drawer.redraw(point, slot)
        return True

    def _with_properties(self, demand: Demand) -> Equation | None:
        """For a property such as positive definite: an equation with a matrix that has it."""
        if not demand.wanted or not (stated := stated_properties(demand.statement)):
            return None
        matrix, properties = stated
        if matrix in self.point.variables:
            properties = properties | self.point.variables[matrix].properties
        now = demand.place(Scope(self.point)).matrix(matrix)
        goal = self.drawer.matrix(self.point, properties, len(now), len(now[0]))

        def residuals(scope: Scope) -> list[Number]:
            return [a - b for a, b in matrices.paired(demand.place(scope).matrix(matrix), goal)]

        return Equation(residuals, (demand.statement, "by an example"))

    def _move_to_optimum(self, demand: Demand) -> bool:
        """For w ∈ argmin or w = argmin: give w that value."""
        sides = sorted(demand.statement.args, key=lambda arg: isinstance(arg, nodes.ArgExtremum))
        if not demand.wanted or not sides or not isinstance(sides[-1], nodes.ArgExtremum):
            return False
        point = self.point
        point.forget_roots()
        point.read.clear()
        optimiser(demand.place(Scope(point)), sides[0])
        owners = sides[0].args if isinstance(sides[0], sympy.Tuple) else sides[:1]
        slots = [slot for slot in point.read if slot[0] in owners and point.is_movable(slot)]
        (place,) = optimiser(demand.place(Scope(point)), sides[-1])
        for slot, value in zip(slots, map(midpoint, place)):
            if point.variables[slot[0]].range.contains(value):
                point.values[slot] = value
        return bool(slots)

    def _is_discrete(self, slot: Slot) -> bool:
        return self.point.variables[slot[0]].range.is_discrete

    def _inputs(self, demand: Demand) -> list[Slot]:
        self.point.read.clear()
        demand.is_met(Scope(self.point))
        return [slot for slot in self.point.read if slot not in self.point.fixed]

    def _redraw(self, demand: Demand) -> bool:
        for _ in range(6):
            if demand.is_met(Scope(self.point)):
                return True
            if not (inputs := self._inputs(demand)):
                return False
            self.point.forget_roots()
            for slot in self.chance.sample(inputs, (len(inputs) + 1) // 2):
                self.drawer.redraw(self.point, slot)
        return demand.is_met(Scope(self.point))

    def _equation(self, demand: Demand, gap: fmpq | None = None) -> Equation:
        def residuals(scope: Scope) -> list[Number]:
            sides = [side(demand.place(scope), arg) for arg in demand.statement.args]
            if float in map(type, sides):
                raise Undecided("an equation with infinity")
            differences = [a - b for a, b in matrices.paired(*sides)]
            return differences if gap is None else [differences[0] - gap]

        name = instance(demand.place(Scope(self.point)), demand.statement)
        return Equation(residuals, name if gap is None else (name, "with a gap"))

    def edges(self, lines: Sequence[Basic], scope: Scope) -> list[Number]:
        """The quantities that vanish at the lines' kinks and poles, as far as they are defined."""
        found: list[Number] = []
        newest = max((v.tag for v in self.point.values.values() if type(v) is Jet), default=-1)
        self.point.edges = found
        try:
            inner = next(scope.outcomes()) if self.problem.is_random else scope
            for line in lines:
                if isinstance(line, sympy.Expr):
                    side(inner, line)
                else:
                    holds(inner, line)
        except NoValue:
            pass
        finally:
            self.point.edges = None
        for place, edge in enumerate(found):
            while type(edge) is Jet and edge.tag > newest:
                found[place] = edge = edge.value
        return found

    def move_edge(self, lines: Sequence[Basic], place: int, goal: fmpq) -> bool:
        """Give one of those quantities a value."""

        def residuals(scope: Scope) -> list[Number]:
            fresh = Scope(self.point)  # what is already known would leave no trace
            fresh.cost = scope.cost
            found = self.edges(lines, fresh)
            if place >= len(found):
                raise Undecided("a part that is not reached")
            return [found[place] - goal]

        return self.solver.solve([Equation(residuals)])


def _plainer(statement: Basic, wanted: bool) -> Basic | None:
    """A statement that is easier to repair, and goes with this one."""
    if isinstance(statement, sympy.Contains):
        if isinstance(statement.args[1], nodes.ArgExtremum):
            return None
        return spelled_out(statement)
    if (
        isinstance(statement, AppliedPredicate)
        and statement.function == Q.invertible
        and not wanted
    ):
        return raw(sympy.Ne, build.determinant(statement.arguments[0]), sympy.S.Zero)
    if isinstance(statement, AppliedPredicate) and statement.function == Q.symmetric:
        return raw(sympy.Eq, statement.arguments[0], build.transpose(statement.arguments[0]))
    return None


def _cost(condition: Condition) -> int:
    """A function is chosen once its constants are, and is tested at all points last."""
    fact = condition.statement
    if isinstance(fact, nodes.FunctionProperty):
        return 2 if fact.args[1].name in nodes.FunctionProperty.AT_A_POINT else 1
    return 3 * (isinstance(fact, nodes.ForAll) and not is_over_integers(fact))
