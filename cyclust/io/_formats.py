"""What GEO and GCT files declare above their tables."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from cyclust.io._dialect import split
from cyclust.io._source import Line, TableError

_GCT_VERSION = re.compile(r'"?#1\.([23])[\s",;|]*')


@dataclass(frozen=True)
class Gct:
    """The two opening lines of a GCT file."""

    n_rows: int
    n_samples: int
    n_annotation_columns: int
    n_annotation_rows: int


@dataclass
class Preamble:
    """The lines above a table that are not part of it."""

    comments: list[Line] = field(default_factory=list)
    gct: Gct | None = None

    def has(self, *starts: str) -> bool:
        """Whether a line begins with one of these lower-case words."""
        return any(text.lstrip('"').lower().startswith(starts) for _, text in self.comments)

    @property
    def is_geo_dataset(self) -> bool:
        return self.has("^dataset")

    @property
    def is_geo_series(self) -> bool:
        return self.has("!series_matrix_table_begin")

    @property
    def fixes_header(self) -> bool:
        """Whether the format says that a header comes next, and that ids come first."""
        return self.gct is not None or self.is_geo_dataset or self.is_geo_series

    @property
    def promises_end(self) -> bool:
        """Whether a line has to close the table."""
        return self.has("!series_matrix_table_begin", "!dataset_table_begin")

    @property
    def awaits_gct_size(self) -> bool:
        last = self.comments[-1][1] if self.comments else ""
        return self.gct is None and _GCT_VERSION.fullmatch(last) is not None

    def read_gct_size(self, line: Line) -> None:
        """Take in the second line: two counts in GCT 1.2 and four in 1.3."""
        counts = re.findall(r'[^\s",;|]+', line[1])
        if len(counts) not in (2, 4) or not all(map(str.isdecimal, counts)):
            raise TableError(f"line {line[0]} must give the numbers of rows and samples of a GCT")
        if len(counts) == 2:
            counts += ["1", "0"] if "1.2" in self.comments[-1][1] else ["0", "0"]
        self.gct = Gct(*map(int, counts))

    def refuse_other_formats(self) -> None:
        if self.has("^sample", "^platform", "^series") and not self.is_geo_dataset:
            raise TableError(
                "this SOFT file has a table for each sample or platform, not one matrix. "
                "Read the study's series matrix or GDS file"
            )

    def sample_annotations(self, samples: Sequence[str], sep: str) -> list[tuple[str, list[str]]]:
        """What GEO says about each sample, as (name, cells) pairs."""
        if self.is_geo_series:
            return _series_annotations(self.comments, len(samples), sep)
        if self.is_geo_dataset:
            return _dataset_annotations(self.comments, samples, sep)
        return []


def closes_table(text: str) -> bool:
    """Whether this is the line with which GEO ends a table."""
    return text.lstrip('"').lower().startswith(("!series_matrix_table_end", "!dataset_table_end"))


def _series_annotations(lines: list[Line], n_samples: int, sep: str) -> list[tuple[str, list[str]]]:
    """One annotation for each ``!Sample_`` line. Repeated names get ``.1``, ``.2``, ..."""
    annotations = []
    seen: Counter[str] = Counter()
    for number, text in lines:
        if text.lstrip('"').lower().startswith("!sample_"):
            try:
                row = split((number, text), sep)
            except TableError:  # Submitters' free text may hold a lone quote.
                row = split((number, text.replace('"', "")), sep)
            name = row.cells[0][len("!sample_") :]
            cells = [row.cell(j + 1) for j in range(n_samples)]
            annotations.append((f"{name}.{seen[name]}" if seen[name] else name, cells))
            seen[name] += 1
    return annotations


def _dataset_annotations(
    lines: list[Line], samples: Sequence[str], sep: str
) -> list[tuple[str, list[str]]]:
    """One annotation for each type of ``^SUBSET``, holding the description of a sample's subset."""
    subsets: list[dict[str, str]] = []
    for _, text in lines:
        label, _, value = (part.strip(f'\n "{sep}') for part in text.partition("="))
        if label.lower() == "^subset":
            subsets.append({})
        elif subsets and label.lower().startswith("!subset_"):
            subsets[-1][label.lower().removeprefix("!subset_")] = value
    groups: dict[str, dict[str, str]] = {}
    for subset in subsets:
        members = re.findall(r"\w+", subset.get("sample_id", ""))
        group = groups.setdefault(subset.get("type", "subset"), {})
        group.update(dict.fromkeys(members, subset.get("description", "")))
    return [(name, [group.get(s, "") for s in samples]) for name, group in groups.items()]
