"""Small files in the form of each format of the field."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cyclust.io import read_table

VALUES = [[0.5, -1.25], [np.nan, 30.0]]

SERIES = """\
!Series_title\t"Heat, cold; and salt"

!Sample_title\t"hot"\t"cold"
!Sample_characteristics_ch1\t"age: 58"\t"age: 46"
!Sample_characteristics_ch1\t"sex: f"\t"sex: m"
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"
007\t0.5\t-1.25
8\t\t30
!series_matrix_table_end
"""
GDS = """\
^DATASET = GDS1
!dataset_title = Heat
^SUBSET = GDS1_1
!subset_description = hot
!subset_sample_id = GSM2
!subset_type = stress
^SUBSET = GDS1_2
!subset_description = cold
!subset_sample_id = GSM1,GSM9
!subset_type = stress
#ID_REF = Platform reference identifier
!dataset_table_begin
ID_REF\tIDENTIFIER\tGSM1\tGSM2\tGI
007\t1\t0.5\t-1.25\t1234
8\t2\tnull\t30\t5678
!dataset_table_end
"""
OLD_GDS = GDS.replace("!dataset_table_begin\n", "").replace("!dataset_table_end\n", "")
GCT2 = "#1.2\t\t\t\n2\t2\t\t\nName\tDescription\tGSM1\tGSM2\n007\t1\t0.5\t-1.25\n8\tna\t\t30\n"
GCT3 = """\
#1.3
2\t2\t2\t2
id\tcode\tok\tGSM1\tGSM2
dose\t\t\t0\t10
line\tna\tna\tMCF7\tA549
007\t1859\tTRUE\t0.5\t-1.25
8\t6197\tFALSE\tNaN\t30
"""
PCL = """\
YORF\tNAME\tGWEIGHT\tGSM1\tGSM2
EWEIGHT\t\t\t1\t0.5
007\t  || 5' end, "odd"\t1\t0.5\t-1.25
8\t\t2\t\t30
"""
CDT = """\
GID\tgene\tNAME\tGWEIGHT\tGSM1\tGSM2
AID\t\t\t\tARRY1X\tARRY0X
EWEIGHT\t\t\t\t1.000000\t1.000000
GENE1X\t007\ta\t1.000000\t0.5\t-1.25
GENE0X\t8\tb\t1.000000\t\t30
"""
FEATURE_COUNTS = """\
# Program:featureCounts v2.0.6; Command:"featureCounts" "-a" "genes.gtf"
Geneid\tChr\tStart\tEnd\tStrand\tLength\tGSM1\tGSM2
007\t1;1;1\t10;50;70\t20;60;90\t+;+;+\t43\t0.5\t-1.25
8\t2\t5\t9\t-\t5\tNA\t30
"""
MFUZZ = "GENE.ID\tGSM1\tGSM2\nTIME\t0\t10\n007\t0.5\t-1.25\n8\t\t30\n"
R_TABLE = "GSM1\tGSM2\twidth\n007\t0.5\t-1.25\t900\n8\tNA\t30\t750\n"

FORMATS = {
    "series": (SERIES, [], ["title", "characteristics_ch1", "characteristics_ch1.1"]),
    "gds": (GDS, ["IDENTIFIER", "GI"], ["stress"]),
    "old gds": (OLD_GDS, ["IDENTIFIER", "GI"], ["stress"]),
    "gct 1.2": (GCT2, ["Description"], []),
    "gct 1.3": (GCT3, ["code", "ok"], ["dose", "line"]),
    "pcl": (PCL, ["NAME", "GWEIGHT"], ["EWEIGHT"]),
    "cdt": (CDT, ["GID", "NAME", "GWEIGHT"], ["AID", "EWEIGHT"]),
    "featureCounts": (FEATURE_COUNTS, ["Chr", "Start", "End", "Strand", "Length"], []),
    "mfuzz": (MFUZZ, [], ["TIME"]),
    "write.table": (R_TABLE, ["width"], []),
}


def through_spreadsheet(text, sep):
    """Pad all lines to one width, quote where needed, and add a BOM and CRLF."""
    rows = list(csv.reader(text.splitlines(), delimiter="\t"))
    width = max(map(len, rows))
    saved = io.StringIO()
    csv.writer(saved, delimiter=sep).writerows(row + [""] * (width - len(row)) for row in rows)
    return "\ufeff" + saved.getvalue()


@pytest.mark.parametrize(
    ("name", "sep"),
    [(name, None) for name in FORMATS]
    + [(name, sep) for name in FORMATS if name != "write.table" for sep in "\t,;"],
)
def test_values_and_annotations_are_told_apart(read, name, sep):
    text, about_genes, about_samples = FORMATS[name]
    table = read(text if sep is None else through_spreadsheet(text, sep), annotations=True)
    np.testing.assert_array_equal(table.values, VALUES)
    assert list(table.values.index) == list(table.genes.index) == ["007", "8"]
    assert list(table.values.columns) == list(table.samples.index) == ["GSM1", "GSM2"]
    assert (list(table.genes), list(table.samples)) == (about_genes, about_samples)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_letter_case_does_not_matter(read, name, case):
    np.testing.assert_array_equal(read(case(FORMATS[name][0])), VALUES)


@pytest.mark.parametrize(
    ("text", "part", "name", "expected"),
    [
        (SERIES, "samples", "characteristics_ch1.1", ["sex: f", "sex: m"]),
        (GDS, "samples", "stress", ["cold", "hot"]),
        (GCT3, "samples", "line", ["MCF7", "A549"]),
        (GCT3, "genes", "code", ["1859", "6197"]),
        (PCL, "samples", "EWEIGHT", [1, 0.5]),
        (PCL, "genes", "NAME", ['|| 5\' end, "odd"', ""]),
        (FEATURE_COUNTS, "genes", "Length", [43, 5]),
    ],
)
def test_annotations_hold_what_the_file_says(read, text, part, name, expected):
    assert getattr(read(text, annotations=True), part)[name].tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SERIES.replace("!series_matrix_table_end\n", ""), "cut short"),
        (GCT2.replace("2\t2", "3\t2"), "declares 3 rows and 2 samples.* has 2 and 2"),
        (GCT2.replace("2\t2", "2\t3"), "declares 2 rows and 3 samples"),
        (GCT2.replace("2\t2\t\t\n", ""), "line 2 must give the numbers"),
        (through_spreadsheet(R_TABLE, ","), "no name for column 4.*R wrote the header"),
        ("^SAMPLE = GSM1\nID_REF\tVALUE\n1\t0.5\n", "series matrix or GDS"),
        ("%%MatrixMarket matrix coordinate integer general\n2 2 1\n1 1 5\n", "sparse"),
    ],
)
def test_a_broken_or_foreign_format_is_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_times_are_found_when_the_ids_come_last(read):
    table = read("a,b,gene\n0,10,TIME\n0.5,1,x\n", annotations=True)
    assert (list(table.values.index), table.samples["TIME"].tolist()) == (["x"], [0, 10])


def test_weights_are_found_at_the_foot_of_a_sorted_cdt(read):
    header, aid, weights, *rows = CDT.splitlines(keepends=True)
    table = read("".join([header, aid, *rows, weights]), annotations=True)
    np.testing.assert_array_equal(table.values, VALUES)
    assert table.samples["EWEIGHT"].tolist() == [1, 1]


def test_a_series_without_rows_is_read_only_on_request(read):
    text = SERIES.replace("007\t0.5\t-1.25\n8\t\t30\n", "")
    with pytest.raises(ValueError, match="2 samples but no rows after line 7.*supplementary"):
        read(text)
    table = read(text, annotations=True, allow_empty=True)
    assert table.values.shape == (0, 2)
    assert table.samples["title"].tolist() == ["hot", "cold"]


@pytest.mark.parametrize("name", ["golub", "spellman", "mouse"])
def test_published_tables_agree_with_pandas(name):
    path = Path(__file__).parents[1] / "data" / f"{name}.tsv.gz"
    expected = pd.read_csv(path, sep="\t", index_col=0, converters={0: str}).astype(float)
    pd.testing.assert_frame_equal(read_table(path), expected)
