"""Runs the named benchmarks, or all of them, and prints one table."""

import argparse

from benchmarks import ablations, encoders, measure, tables, text, training, vision

BENCHMARKS = training.BENCHMARKS | ablations.BENCHMARKS | vision.BENCHMARKS | text.BENCHMARKS | encoders.BENCHMARKS
BENCHMARKS |= tables.BENCHMARKS


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--rounds", type=int, default=3, help="turns per contender; the median counts")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"unknown benchmark {', '.join(unknown)}; choose from {', '.join(BENCHMARKS)}")
    machine = measure.machine()
    print(f"{machine['device']}, {machine['threads']} threads, torch {machine['torch']}")
    print(f"Limit: {machine['limit'] / 1e9:,.0f} GFLOP/s, the fastest matrix product measured\n")
    print(
        "| Benchmark | Contender | Result | Ours against it | Share of the limit | Peak memory |\n" + "|---" * 6 + "|"
    )
    for name in options.names or BENCHMARKS:
        for line in BENCHMARKS[name](options.rounds):
            share = f"{line.flops / machine['limit']:.0%}" if line.flops else ""
            memory = f"{line.peak / 1e6:,.0f} MB" if line.peak else ""
            print(f"| {name} | {line.who} | {line.result} | {line.ratio} | {share} | {memory} |", flush=True)


if __name__ == "__main__":
    main()
