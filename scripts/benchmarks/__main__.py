"""Runs the named benchmarks, or all of them, and prints one table."""

import argparse

from benchmarks import ablations, commands, encoders, measure, scaling, switches, tables, text, training, vision
from records import store
from records.speed import HEADER, table_rows

MODULES = (training, ablations, vision, text, encoders, tables, commands, scaling, switches)
BENCHMARKS = {name: benchmark for module in MODULES for name, benchmark in module.BENCHMARKS.items()}
ONE_ROUND = {"sweep", "commands", "large-text", "long-attention", "gat-million", *scaling.BENCHMARKS}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--rounds", type=int, default=3, help="turns per contender; the median counts")
    parser.add_argument("--record", action="store_true", help="store the figures for scripts/results")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"unknown benchmark {', '.join(unknown)}; choose from {', '.join(BENCHMARKS)}")
    machine = measure.machine()
    print(f"{machine['device']}, {machine['threads']} threads, torch {machine['torch']}\n\n{HEADER}")
    for name in options.names or BENCHMARKS:
        rounds = 1 if name in ONE_ROUND else options.rounds
        commit, lines = store.commit(), list(BENCHMARKS[name](rounds))
        if any(line.flops for line in lines):  # a shared machine's speed drifts, and a limit is the best that it does
            machine["limit"] = max(machine["limit"], measure.machine()["limit"])
        figures = {key: machine[key] for key in ("device", "threads", "torch", "limit")}
        figures |= {"rounds": rounds, "commit": commit, "lines": [line._asdict() for line in lines]}
        print(*table_rows({"name": name} | figures), sep="\n", flush=True)
        if options.record:
            store.save("benchmarks", name, machine["gpu"], figures)


if __name__ == "__main__":
    main()
