"""The command line."""

import argparse
import re
from pathlib import Path
from typing import Any, NoReturn

from cyclust._bindings.rows import METRICS
from cyclust._config import __version__
from cyclust._evaluation.methods import METHODS

MOST_KS = 200
ANSWERS = {"yes": True, "no": False}
# The keywords of `read_table`, and the options that stand for them.
READING = {
    **{name: name for name in ("sep", "decimal", "thousands", "encoding", "header", "ids")},
    "missing": "missing",
    "annotation_columns": "ignore",
    "annotation_rows": "ignore_row",
    "keep": "keep",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"cyclust: error: {' '.join(message.split())}\n")


def parser() -> Parser:
    main = Parser(
        prog="cyclust",
        description="Cluster a table of genes by samples: clean it, compare methods, choose k.",
    )
    main.add_argument("table", type=Path, help="TSV, CSV, GCT, GEO, PCL or featureCounts file")
    main.add_argument("-o", "--output", type=Path, metavar="DIR", help="for tables and figures")
    main.add_argument("--overwrite", action="store_true", help="replace an earlier result in DIR")
    main.add_argument("--version", action="version", version=f"cyclust {__version__}")

    add = main.add_argument_group("clustering").add_argument
    add("--samples", action="store_true", help="cluster the columns, not the genes")
    add("-k", type=_counts, metavar="KS", help="such as 5, 2-12 or 3,5,8 (default: 2-10)")
    add(
        "-m",
        "--method",
        type=_methods,
        metavar="NAMES",
        help=f"one or more, with commas, of {', '.join(METHODS)}. The first gives the clusters "
        "(default: kmeans, compared with five others)",
    )
    metrics = [name for name in METRICS if name != "precomputed"]
    add("--metric", choices=metrics, default="euclidean", metavar="NAME", help=", ".join(metrics))
    add("--seed", type=_whole, default=0, help="(default: 0)")
    add("--threads", type=_whole, metavar="N", help="(default: all that are available)")

    add = main.add_argument_group("preprocessing").add_argument
    add(
        "--log",
        choices=["auto", "none", "log2", "cpm"],
        default="auto",
        help="auto takes log-CPM of counts and log2(x + 1) of other unlogged values",
    )
    add(
        "--scale",
        choices=["standardize", "center", "none"],
        default="standardize",
        help="what is done to each gene (default: standardize)",
    )
    add("--max-missing", type=float, default=0.25, metavar="SHARE", help="(default: 0.25)")
    add("--min-count", type=_whole, default=10, metavar="N", help="reads per gene (default: 10)")
    add(
        "--top",
        type=_whole,
        default=8000,
        metavar="N",
        help="keep the N most variable genes; 0 keeps all (default: 8000)",
    )

    add = main.add_argument_group("reading").add_argument
    add("--sep", type=_separator, help="the separator, or tab, if it is not found")
    add("--decimal", metavar="MARK", help="the decimal mark, if it is not found")
    add("--thousands", metavar="MARK", help="the mark that groups digits")
    add("--encoding", default="utf-8", help="(default: utf-8)")
    add("--header", choices=ANSWERS, help="whether a line names the samples")
    add("--ids", metavar="{yes,no,COLUMN}", help="whether the first column holds ids, or which")
    several: dict[str, Any] = {"action": "append", "default": []}
    add("--missing", metavar="TEXT", help="marks a missing cell", **several)
    add("--ignore", metavar="COLUMN", help="is not a sample", **several)
    add("--ignore-row", metavar="ROW", help="is not a gene", **several)
    add("--keep", metavar="NAME", help="holds values, though named like an annotation", **several)
    return main


def reading(options: argparse.Namespace) -> dict[str, Any]:
    """The keywords for `read_table`."""
    given = {keyword: getattr(options, name) for keyword, name in READING.items()}
    return given | {key: ANSWERS.get(given[key], given[key]) for key in ("header", "ids")}


def in_options(message: str) -> str:
    """Spell the remedies of `read_table` as the command takes them."""

    def option(found: re.Match[str]) -> str:
        value = {"True": "yes", "False": "no"}.get(found[2], found[2])
        return f"--{READING[found[1]].replace('_', '-')} {value}".rstrip()

    message = re.sub(r" Pass allow_empty=True .*", "", message)
    return re.sub(rf"(?<= )({'|'.join(READING)})=(True|False|'[^']*'|)", option, message)


def _separator(text: str) -> str:
    return "\t" if text in ("tab", "\\t") else text


def _whole(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def _counts(text: str) -> list[int]:
    ks: set[int] = set()
    for part in text.split(","):
        ends = [_whole(end.strip()) for end in re.split(r"-|\.\.|:", part, maxsplit=1)]
        if not 1 <= ends[0] <= ends[-1] < ends[0] + MOST_KS:
            raise argparse.ArgumentTypeError(
                f"{part!r} must be a k from 1 up, or a rising range of at most {MOST_KS} of them"
            )
        ks.update(range(ends[0], ends[-1] + 1))
    return sorted(ks)


def _methods(text: str) -> list[str]:
    names = list(dict.fromkeys(name.strip().lower() for name in text.split(",")))
    if unknown := [name for name in names if name not in METHODS]:
        raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(METHODS)}")
    return names
