"""``cyclust TABLE -o DIR``: from an expression table to clusters, tables and figures."""

import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from importlib.util import find_spec
from io import TextIOWrapper

from cyclust import io
from cyclust._command.analysis import analyse, summary
from cyclust._command.arguments import in_options, parser, reading
from cyclust._command.cleaning import Cleaning
from cyclust._command.report import check_folder, write_report


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    if isinstance(sys.stdout, TextIOWrapper):  # A gene's name may be beyond the locale.
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: _complain("warning", message)
        try:
            _run(options)
        except (ValueError, TypeError, OSError, MemoryError, ImportError) as error:
            _complain("error", error)
            return 1
        except KeyboardInterrupt:
            _complain("error", "interrupted")
            return 130
    return 0


def _run(options: Namespace) -> None:
    if options.output:
        check_folder(options)
    table = io.read_table(options.table, **reading(options))
    missing = table.isna().to_numpy().sum()
    print(f"Read {table.shape[0]:,} genes x {table.shape[1]:,} samples, {missing:,} cells missing.")
    names = list(map(str, table.columns))
    print("Samples:", ", ".join(names if len(names) <= 12 else [*names[:6], "...", *names[-6:]]))
    cleaning = Cleaning(table, options)
    rows = cleaning.table.T if options.samples else cleaning.table
    doing = f"Clustering {len(rows):,} {'samples' if options.samples else 'genes'}"
    print(*cleaning.steps, f"{doing} by {options.metric} distance.\n", sep="\n", flush=True)
    analysis = analyse(rows, options, sys.stderr.isatty() and find_spec("tqdm") is not None)
    print(summary(analysis), flush=True)
    if options.output:
        write_report(analysis, cleaning, options)
        print(f"\nWrote the tables and figures to {options.output}")


def _complain(kind: str, message: object) -> None:
    print(f"cyclust: {kind}: {' '.join(in_options(str(message)).split())}", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
