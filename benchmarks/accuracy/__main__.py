"""How often whymem is right, on any folders of cases.

    python benchmarks/accuracy FOLDER... [--misses] [--cross-validate]

A case is a line of a `cases.jsonl` beside its `store.jsonl`: a batch request that also carries the right result,
which is `class` (with `cause` and `culprit`, if known) or, for a sound memory, its `source` message.
"""

import argparse
import sys
from pathlib import Path

from cases import load_sets, run
from crossvalidate import cross_validate
from figures import print_figures, print_misses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the cases that came out wrong")
    parser.add_argument("--cross-validate", action="store_true", help="choose thresholds leaving one conversation out")
    arguments = parser.parse_args()
    sets = load_sets(arguments.folders)
    if not sets:
        sys.exit("found no cases.jsonl with a store.jsonl beside it in these folders")
    results = run(sets)
    print_figures(results)
    if arguments.misses:
        print_misses(results)
    if arguments.cross_validate:
        cross_validate(sets)


main()
