"""Trains and tests the named recipes and stores their summaries. Then it rewrites the pages from all that is stored."""

import argparse

from datamodules.storage import write_text
from records import pages, runs
from zoo.recipes import recipes


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/results", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="recipes; with none, nothing is trained")
    names = parser.parse_args().names
    if unknown := set(names) - set(recipes()):
        parser.error(f"unknown recipe {', '.join(unknown)}; `zoo list recipes` has the names")
    for name in names:
        runs.measure(name)
    for path, text in pages.written().items():
        if text != path.read_text("utf-8"):
            write_text(path, text)


if __name__ == "__main__":
    main()
