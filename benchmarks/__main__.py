"""Run the suites: each module of ``benchmarks.suites`` has a function ``jobs()``."""

import argparse
import os
import pkgutil
import statistics
from importlib import import_module

import cyclust
from benchmarks import harness, suites


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(names)}")
    parser.add_argument("-k", default="", metavar="TEXT", help="only jobs whose name has this")
    parser.add_argument("--seconds", type=float, default=1.0, help="to spend on each timing")
    parser.add_argument("--seed", default="0", help="of the synthetic data")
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
    print(f"\n{harness.HEADER}")
    ratios = {}
    for name in options.suites or names:
        for job in import_module(f"benchmarks.suites.{name}").jobs():
            if options.k in job.name and (job.target or not options.targets):
                row, ratio = harness.report(job, options.seconds, not options.no_peers)
                print(row, flush=True)
                if ratio:
                    ratios[job.name] = ratio
    if len(ratios) > 10:
        print(
            f"\nMedian of {len(ratios)} ratios: {statistics.median(ratios.values()):.1f}x. Weakest:"
        )
        for name in sorted(ratios, key=ratios.__getitem__)[:10]:
            print(f"{ratios[name]:5.1f}x  {name}")


if __name__ == "__main__":
    main()
