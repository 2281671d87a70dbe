"""Run the suites: each module of ``benchmarks.suites`` has a function ``jobs()``."""

import argparse
import os
import pkgutil
import re
from importlib import import_module

import cyclust
from benchmarks import harness, suites
from benchmarks.summary import summarise

# With ``grid``, these time every public computation through each interface.
WIDE = ("variants", "results", "measures", "preprocess", "selection", "files")
WIDE += ("capi", "estimators", "command", "real")


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(names)}")
    parser.add_argument("-k", default="", metavar="REGEX", help="only jobs whose name has this")
    parser.add_argument("--wide", action="store_true", help=f"run {', '.join(WIDE)}")
    parser.add_argument("--seconds", type=float, default=1.0, help="to spend on each timing")
    parser.add_argument("--seed", default="0", help="of the synthetic data and the drawn cells")
    parser.add_argument("--data", help="a folder with more data sets, as NAME.tsv.gz")
    parser.add_argument("--targets", action="store_true", help="only jobs that have a target")
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(names):
        parser.error(f"there is no suite {', '.join(unknown)}")
    os.environ["BENCHMARK_SEED"] = options.seed
    if options.data:
        os.environ["BENCHMARK_DATA"] = options.data
    # These pin OpenBLAS to older kernels, which would slow the peers.
    if pinned := {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"} & set(os.environ):
        print(f"Note: {' and '.join(sorted(pinned))} may slow the peers.")
    cyclust.show_config()
    print(f"\n{harness.header('job', 'cyclust', 'fastest peer', 'ratio', 'target', 'as good')}")
    outcomes = []
    for name in [*options.suites, *WIDE * options.wide] or names:
        for job in import_module(f"benchmarks.suites.{name}").jobs():
            if re.search(options.k, job.name) and (job.target or not options.targets):
                outcomes.append(harness.run(job, options.seconds, not options.no_peers))
                print(outcomes[-1].row(), flush=True)
    summarise([outcome for outcome in outcomes if outcome.ratio])


if __name__ == "__main__":
    main()
