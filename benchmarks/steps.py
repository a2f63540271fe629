"""Labelled steps, checked by symcheck and by plain SymPy; and how the cost grows with a step.

Usage: python benchmarks/steps.py CASES.py

The file defines CASES, a list of dicts with the keys lhs, rel, rhs, assume and truth ("true",
"conditional" or "false"). Each side runs in a new process of its own, and imports are not timed.
"""

import multiprocessing
import runpy
import signal
import sys
import time
from collections import Counter

import sympy
from sympy import Add, Derivative, IndexedBase, MatrixSymbol, Sum, Trace, exp, log, symbols

EXPECTED = {"true": "proved", "conditional": "conditional", "false": "refuted"}
UNSOUND = {
    *(("false", "proved"), ("false", "conditional"), ("true", "refuted")),
    *(("conditional", "proved"), ("conditional", "refuted")),
}
SYMPY_SECONDS = 10
RELATIONS = {"le": sympy.Le, "lt": sympy.Lt, "ge": sympy.Ge, "gt": sympy.Gt}


def by_symcheck(case):
    from symcheck import Derivation

    chain = Derivation("step", assume=case.get("assume", ())).start(case["lhs"])
    (step,) = getattr(chain, case["rel"])(case["rhs"]).check().steps
    if step.fault:
        raise RuntimeError(step.reason)
    return str(step.verdict)


def by_sympy(case):
    """`simplify` of the difference, or of the relation. It can only prove."""
    lhs, rel, rhs = case["lhs"].doit(), case["rel"], case["rhs"].doit()
    if rel == "eq":
        gap = sympy.simplify(lhs - rhs)
        is_zero = gap == 0 or getattr(gap, "is_ZeroMatrix", False)
        return "proved" if is_zero else "unknown"
    join = RELATIONS.get(rel) or {"implies": sympy.Implies, "iff": sympy.Equivalent}[rel]
    return "proved" if sympy.simplify(join(lhs, rhs)) is sympy.true else "unknown"


def give_up(*_):
    raise TimeoutError


def timed(check, cases):
    """(verdict, CPU seconds) of each case. An error, or passing the limit, gives "unknown"."""
    import symcheck.checking.chain  # noqa: F401

    signal.signal(signal.SIGVTALRM, give_up)
    for case in cases:
        started = time.process_time()
        signal.setitimer(signal.ITIMER_VIRTUAL, SYMPY_SECONDS if check is by_sympy else 0)
        try:
            verdict = check(case)
        except Exception:
            if check is by_symcheck:
                raise
            verdict = "unknown"
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        yield verdict, time.process_time() - started


def on_file(check, path):
    cases = runpy.run_path(path)["CASES"]
    return [(case["truth"], *result) for case, result in zip(cases, timed(check, cases))]


def growing(terms):
    """Steps with this many terms."""
    n, i = sympy.Symbol("n", integer=True, positive=True), sympy.Symbol("i", integer=True)
    a, x = symbols(f"a:{terms}", real=True), IndexedBase("x", real=True)
    u, tables = MatrixSymbol("u", n, 1), [MatrixSymbol(f"A{k}", n, n) for k in range(terms)]

    def over(term):
        return Sum(term, (i, 1, n))

    return {
        "sigmoids": (
            Add(*(1 - 1 / (1 + exp(-z)) for z in a)),
            Add(*(1 / (1 + exp(z)) for z in a)),
        ),
        "softplus terms": (
            Add(*(log(1 + exp(z)) - z for z in a)),
            Add(*(log(1 + exp(-z)) for z in a)),
        ),
        "sums of squares": (
            Add(*(over((x[i] - z) ** 2) for z in a)),
            terms * over(x[i] ** 2) + Add(*(n * z**2 - 2 * z * over(x[i]) for z in a)),
        ),
        "gradients of quadratic forms": (
            Derivative(Add(*(Trace(u.T * table * u) for table in tables)), u),
            sympy.MatAdd(*((table + table.T) * u for table in tables)),
        ),
    }


def on_growing(check, terms):
    steps = growing(terms)
    cases = [{"lhs": lhs, "rel": "eq", "rhs": rhs} for lhs, rhs in steps.values()]
    list(timed(check, [{"lhs": lhs, "rel": "eq", "rhs": rhs} for lhs, rhs in growing(2).values()]))
    return dict(zip(steps, timed(check, cases)))


def main(path):
    checkers = {"symcheck": by_symcheck, "plain SymPy": by_sympy}
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        print(
            "| | true, proved | conditional | false, refuted | unsound | CPU seconds | median ms |"
        )
        print("|---|--:|--:|--:|--:|--:|--:|")
        for name, check in checkers.items():
            results = pool.apply(on_file, (check, path))
            total = Counter(truth for truth, _, _ in results)
            right = Counter(truth for truth, verdict, _ in results if verdict == EXPECTED[truth])
            shares = " | ".join(f"{right[truth]}/{total[truth]}" for truth in EXPECTED)
            unsound = sum((truth, verdict) in UNSOUND for truth, verdict, _ in results)
            times = sorted(seconds for _, _, seconds in results)
            middle = 1000 * times[len(times) // 2]
            print(
                f"| {name} | {shares} | {unsound} | {sum(times):.1f} | {middle:.0f} |", flush=True
            )
        print("\n| step | checker | ms at 4 terms | ms at 40 terms | ratio | verdict at 40 |")
        print("|---|---|--:|--:|--:|---|")
        for name, check in checkers.items():
            small, large = (pool.apply(on_growing, (check, terms)) for terms in (4, 40))
            for step, (verdict, seconds) in large.items():
                first = small[step][1]
                figures = f"{1000 * first:.0f} | {1000 * seconds:.0f} | {seconds / first:.0f}"
                print(f"| {step} | {name} | {figures} | {verdict} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
