"""Draw the figures of the README from the yeast cell cycle of Spellman et al. (1998).

Run ``python docs/figures/draw.py``. It needs the extra ``cyclust[cli]``.
"""

from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

import cyclust
from cyclust import io, plot, preprocess

HERE = Path(__file__).parent
DATA = HERE.parents[1] / "tests" / "data"


def write_png(figure: Any, name: str) -> None:
    """A palette makes the file a third of the size."""
    picture = BytesIO()
    figure.savefig(picture, dpi=140)
    paletted = Image.open(picture).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    paletted.save(HERE / name, optimize=True)


def main() -> None:
    table = io.read_table(DATA / "spellman.tsv.gz")
    phases = pd.read_csv(DATA / "spellman.labels.tsv", sep="\t", index_col=0)["label"]

    courses = table.filter(regex="^(alpha|cdc15|cdc28|elu)")
    X = preprocess.standardize(preprocess.filter_rows(courses, max_missing=0.25))
    figure = plot.heatmap(
        X,
        cyclust.agglomerative(X, linkage="ward", metric="correlation").ordered(X),
        X.columns.str.extract("(alpha|cdc15|cdc28|elu)", expand=False),
        row_k=5,
        row_annotations={"phase": phases},
        label="z-score",
        column_names=False,
        figure=Figure((7.6, 5.2)),
    )
    write_png(figure, "heatmap.png")

    X = preprocess.standardize(preprocess.filter_rows(table.filter(like="alpha"), max_missing=0.25))
    minutes = X.columns.str.removeprefix("alpha").astype(float)
    result = cyclust.fuzzy_cmeans(X, 6, m=1.5, rng=0)
    figure = plot.profiles(X, result, x=minutes, label="z-score", figure=Figure((7.6, 3.9)))
    figure.supxlabel("minutes after release from α-factor", size=9)
    write_png(figure, "profiles.png")


if __name__ == "__main__":
    main()
