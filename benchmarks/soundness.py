"""Sets the prover against the evaluator on generated steps, and prints counts and faults.

    python benchmarks/soundness.py --steps 100000 --log campaign.jsonl
    python benchmarks/soundness.py --shrink 4711

Each seed gives one step (see tests/soundness). Seeds that the log already holds are not run again.
To use several cores, give each a range of its own with --first and --steps, and the same log; a
last run over the whole range then prints the table.
Steps run in child processes, so a hang or a runaway costs one step and is counted as a fault.
"""

import argparse
import gc
import json
import os
import resource
import signal
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from symcheck.evaluator import Effort
from tests.soundness import trial
from tests.soundness.steps import Truth, generate

BATCH = 5_000
STEP_SECONDS = 10
MEMORY = 2 << 30
VERDICTS = ("proved", "conditional", "contradictory", "unknown", "rejected")


def record(seed: int, outcome: trial.Outcome, seconds: float) -> dict:
    case = generate(seed)
    about = {"seed": seed, "family": case.family, "truth": case.truth.name, "step": str(case.step)}
    return about | asdict(outcome) | {"seconds": round(seconds, 4)}


def work(seeds: list[int]) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    gc.set_threshold(200_000)
    for seed in seeds:
        signal.setitimer(signal.ITIMER_PROF, STEP_SECONDS)  # with no handler, it ends even flint
        start = time.process_time()
        outcome = trial.of_seed(seed)
        print(json.dumps(record(seed, outcome, time.process_time() - start)), flush=True)


def results(seeds: list[int]) -> Iterator[dict]:
    while seeds:
        batch, done = seeds[:BATCH], 0
        command = [sys.executable, __file__, "--work", *map(str, batch)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
            for row in child.stdout:
                done += 1
                yield json.loads(row)
        if child.returncode > 0:
            sys.exit("a worker failed; run the same command again to go on")
        if done < len(batch):
            fault = f"ended by {signal.Signals(-child.returncode).name}"
            yield record(batch[done], trial.Outcome("unknown", fault), STEP_SECONDS)
        seeds = seeds[min(done + 1, len(batch)) :]


def report(rows: list[dict]) -> None:
    families = defaultdict(list)
    for row in sorted(rows, key=lambda row: row["family"]):
        families[row["family"]].append(row)
    heads = ("family", "steps", *VERDICTS, "proofs checked at a point", "faults")
    print("| " + " | ".join(heads) + " |\n|---|" + "--:|" * (len(heads) - 1))
    for family, own in (*families.items(), ("all", rows)):
        verdicts = Counter(row["verdict"] for row in own)
        tested = sum(row["tested"] for row in own if row["verdict"] in VERDICTS[:2])
        faults = sum(bool(row["fault"]) for row in own)
        counts = (len(own), *(verdicts[verdict] for verdict in VERDICTS), tested, faults)
        print(f"| {family} | " + " | ".join(f"{count:,}" for count in counts) + " |")
    needles = sum(row["truth"] in (Truth.FALSE.name, Truth.PARTIAL.name) for row in rows)
    rules = {name for row in rows for name in row["rules"]}
    print(
        f"\n{needles:,} steps were flawed by construction. The proofs used {len(rules)} rules. "
        f"Processor time: {sum(row['seconds'] for row in rows):,.0f} s."
    )
    kinds = defaultdict(list)
    for row in rows:
        kinds[row["fault"]].append(row)
    for kind, own in sorted(kinds.items()):
        if kind:
            shortest = min(own, key=lambda row: len(row["step"]))
            print(f"- {kind}: {len(own)}, such as seed {shortest['seed']}: `{shortest['step']}`")


def shrink(seed: int) -> None:
    case = generate(seed)
    budget = trial.budget_of(seed, case.family)
    if fault := trial.run(case, budget, Effort.SEARCH).fault:
        case = trial.shrunk(case, lambda own: trial.run(own, budget, Effort.SEARCH).fault == fault)
    print(case.step, trial.run(case, budget, Effort.SEARCH), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--log", type=Path, help="keeps each result, so that a run can be resumed")
    parser.add_argument("--shrink", type=int, metavar="SEED", help="show one fault, made short")
    parser.add_argument("--work", type=int, nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.work:
        work(options.work)
    elif options.shrink is not None:
        shrink(options.shrink)
    else:
        seeds = range(options.first, options.first + options.steps)
        with open(options.log or os.devnull, "a+", buffering=1) as log:
            log.seek(0)
            rows = {row["seed"]: row for row in map(json.loads, log)}
            for row in results([seed for seed in seeds if seed not in rows]):
                rows[row["seed"]] = row
                print(json.dumps(row), file=log)
        report([rows[seed] for seed in seeds])
        sys.exit(any(rows[seed]["fault"] for seed in seeds))


if __name__ == "__main__":
    main()
