"""Plain tables as people save them: the clean result, or a message that names the cause."""

import bz2
import csv
import gzip
import lzma
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cyclust import ClusteringWarning
from cyclust.io import read_table

CLEAN = "gene,a,b,c\nNA,0.5,-1.25,3\n007,,20.5,1e-3\nNA,4,5,6\n"
VALUES = [[0.5, -1.25, 3], [np.nan, 20.5, 0.001], [4, 5, 6]]
TSV = CLEAN.replace(",", "\t")
LONG = "gene,a,b\n" + "".join(f"g{i},{i}.5,1\n" for i in range(600))

SAVED = {
    "clean": CLEAN,
    "tabs": TSV,
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": TSV.replace(".", ","),
    "quoted decimal commas": 'gene,a,b,c\nNA,"0,5","-1,25",3\n007,,"20,5",1e-3\nNA,4,5,6\n',
    "spaces": '"a" "b" "c"\n"NA" 0.5 -1.25 3\n"007" NA 20.5 1e-3\n"NA" 4 5 6\n',
    "aligned": "gene    a     b    c\n  NA  0.5 -1.25    3\n 007   NA  20.5 1e-3\nNA 4 5 6 \n",
    "space after commas": CLEAN.replace(",", ", "),
    "padded cells": CLEAN.replace(",,", ",NA,").replace(",", " , "),
    "all quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN[:-1],
    "empty rows": "\n,,,\n" + CLEAN.replace("\n", "\n\n,,,\n \n"),
    "title": "Heat shock, 2019\n\n" + CLEAN,
    "padded titles": "Heat shock,,,\nYear,2019,,\n" + CLEAN,
    "title as wide as the table": "Heat, cold, salt, acid\n" + CLEAN,
    "title with numbers": "Year,2019,May\nBatch,3,4,\n" + CLEAN,
    "title over short header": "Heat shock\n" + TSV.removeprefix("gene\t"),
    "comments": "# made by hand\n" + CLEAN.replace("007", "# checked\n007") + "# end\n",
    "commented header": "#" + CLEAN,
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators in rows": CLEAN.replace("\n", ",\n").replace("c,", "c"),
    "trailing separator in header": CLEAN.replace("c\n", "c,\n"),
    "empty first column": "," + CLEAN.replace("\n", "\n,"),
    "short header": TSV.removeprefix("gene\t"),
    "short header, trailing tabs": TSV.removeprefix("gene\t").replace("\n", "\t\n"),
    "empty corner": CLEAN.replace("gene", '""'),
    "ids last": "a,b,c,gene\n0.5,-1.25,3,NA\n,20.5,1e-3,007\n4,5,6,NA\n",
    "typographic minus": CLEAN.replace("-", "−"),
    "spreadsheet's missing": CLEAN.replace(",,", ",#N/A,"),
    "total": CLEAN + "Total,4.5,24.25,9.001\n",
    "htseq tally": CLEAN + "__no_feature,1,2,3\n",
    "weights sorted into the rows": CLEAN.replace("007", "EWEIGHT,1,1,1\n007"),
}


@pytest.mark.parametrize("name", SAVED)
def test_saved_forms_read_as_the_clean_file(read, name):
    frame = read(SAVED[name])
    np.testing.assert_array_equal(frame, VALUES)
    assert (list(frame.index), list(frame.columns)) == (["NA", "007", "NA"], ["a", "b", "c"])
    assert set(frame.dtypes) == {np.dtype("float64")}


@pytest.mark.parametrize(
    ("text", "options", "index", "columns", "values"),
    [
        ("gene,0,10\nx,1,2\n", {}, ["x"], ["0", "10"], [[1, 2]]),
        (",0,10\nx,1,2\n", {}, ["x"], ["0", "10"], [[1, 2]]),
        ("0\t10\nx\t1\t2\n", {}, ["x"], ["0", "10"], [[1, 2]]),
        ("t,0,10\nx,1,2\n", {"header": True}, ["x"], ["0", "10"], [[1, 2]]),
        ("t,0,10\nx,1,2\n", {"header": False}, ["t", "x"], [0, 1], [[0, 10], [1, 2]]),
        ("0,1,2\n0.5,1.5,2.5\n", {}, [0], ["0", "1", "2"], [[0.5, 1.5, 2.5]]),
        ("0.5 1\n2.5 3\n", {"header": False}, [0, 1], [0, 1], [[0.5, 1], [2.5, 3]]),
        ("hot,cold\n0.5,1\n", {}, [0], ["hot", "cold"], [[0.5, 1]]),
        ("S1,S2\n5,1\n", {}, [0], ["S1", "S2"], [[5, 1]]),
        ("hot,cold\n5,1\n", {"ids": False}, [0], ["hot", "cold"], [[5, 1]]),
        ("hot,cold\n5,1\n", {"ids": True}, ["5"], ["cold"], [[1]]),
        ("Entrez ID,a\n7157,1\n", {}, ["7157"], ["a"], [[1]]),
        ('"",orf,a\n"1",x,2\n', {"ids": "orf"}, ["x"], ["a"], [[2]]),
        ("a\nx\t1\ny\t2\n", {}, ["x", "y"], ["a"], [[1], [2]]),
        ("gene,a,a\nx,1,2\n", {}, ["x"], ["a", "a"], [[1, 2]]),
        ("gene,start,end\nx,1,2\n", {}, ["x"], ["start", "end"], [[1, 2]]),
        ("gene,a,width\nx,1,2\n", {"keep": "width"}, ["x"], ["a", "width"], [[1, 2]]),
        ("gene,a,gc\nx,1,2\n", {"annotation_columns": ["gc"]}, ["x"], ["a"], [[1]]),
        ("gene,a\nx,1\ndose,2\n", {"annotation_rows": "dose"}, ["x"], ["a"], [[1]]),
        ("gene,a\nx,1\nTIME,2\ny,3\n", {}, ["x", "TIME", "y"], ["a"], [[1], [2], [3]]),
        ("gene,a\nTIME,1\n", {"keep": "TIME"}, ["TIME"], ["a"], [[1]]),
        ("gene,a\nAID,1\nNAME,2\n", {}, ["AID", "NAME"], ["a"], [[1], [2]]),
        ("gene,a\n#5,1\n,2\n", {}, ["#5", ""], ["a"], [[1], [2]]),
        ("gene,a\n#5,NA\nx,2\n", {}, ["#5", "x"], ["a"], [[np.nan], [2]]),
        ("gene,a,b\nx,,\ny,1,\n", {}, ["x", "y"], ["a", "b"], [[np.nan] * 2, [1, np.nan]]),
        ("gene,a,b\nx,?,-9.0\n", {"missing": ["?", "-9"]}, ["x"], ["a", "b"], [[np.nan] * 2]),
        ("gene,a,b\nx,-Inf,Inf\n", {}, ["x"], ["a", "b"], [[-np.inf, np.inf]]),
        ("gene\ta\nx\t1,234\n", {"thousands": ","}, ["x"], ["a"], [[1234]]),
        ("gene\ta\nx\t1,234\n", {"decimal": ","}, ["x"], ["a"], [[1.234]]),
        ("gene:a\nx:1\n", {"sep": ":"}, ["x"], ["a"], [[1]]),
    ],
)
def test_no_row_or_column_changes_its_role(read, text, options, index, columns, values):
    frame = read(text, **options)
    assert (list(frame.index), list(frame.columns)) == (index, columns)
    np.testing.assert_array_equal(frame, values)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gene,tissue,a\nx,liver,1\n", "text, not values, in column 'tissue'"),
        ("gene,a,b\ngroup,hot,cold\nx,1,2\n", "text, not values, in line 2, 'group'"),
        ("gene,a,b\nTIME,0.3,-1\nx,1,2\n", "do not ascend.*keep='TIME'"),
    ],
)
def test_a_guessed_annotation_is_announced(read, text, message):
    with pytest.warns(ClusteringWarning, match=message):
        assert list(read(text).index) == ["x"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no table"),
        ("gene,a,b\n", "2 samples but no rows after line 1"),
        (CLEAN.replace("20.5", "oops"), r"line 3 \(row '007'\), column 'b': 'oops' is not a"),
        (LONG + "\nz,1,#DIV/0!\n", r"line 603 \(row 'z'\), column 'b': '#DIV/0!'"),
        (LONG + 'z,"1,5",2\n', "line 602.*decimal mark is taken to be '.'"),
        (LONG + "z,1\n", "line 602, 'z', has 2 cells where the table has 3"),
        (LONG.replace(",", " ") + "z  1\n", "line 602, 'z', has 2 cells"),
        (LONG + '"z,1",2\n', "line 602, 'z,1', has 2 cells"),
        (LONG + "z,1,2,3\n", "line 602, 'z', has 4 cells"),
        (LONG + '"y,1,2\nz",1,2\n', "line 602 opens a quote"),
        (LONG + "z,1\x002,3\n", "line 602 holds NUL"),
        (LONG + LONG, "line 602.*'a' is not a number"),
        (LONG.replace("\n", ",\n") + "z,1,2,3\n", "line 602 has '3' in column 4, which has no"),
        ("gene,a,b\nx,1%,2\ny,3%,4\n", "line 2.*'1%' is not a number"),
        ("gene,a,b\nx,-,-\ny,3,4\n", "line 2.*'-' is not a number.*missing="),
        ("gene,a,b\nx,1 234,1\ny,5,2\nz,2 345,2\n", "line 2.*'1 234' is not.*thousands="),
        (LONG.replace(",1\n", ",NA\n") + "z,1,TRUE\n", "line 602.*'TRUE' is not a number"),
        ("gene,a,,c\nx,1,2,3\n", "line 1 has no name for column 3"),
        ("gene,a\nx,1,2\ny,3,4\n", "line 1 has 2 names, but the rows have 3 cells"),
        ("x,1,2\ny,3,4\n", "header=True or header=False"),
        ("x,NA,NA,NA\ny,3,4,5\nz,1,2,3\n", "header=True or header=False"),
        ("x,,,\ny,3,4,5\nz,1,2,3\n", "header=True or header=False"),
        (",1.5,2.5\n0.5,3.5,4.5\n", "header=True or header=False"),
        ("hot,cold\n5,1\n", "'hot', holds numbers.*ids=True or ids=False"),
        ("gene\ta\nx\t1,234\n", "line 2.*'1,234' could mark decimals or thousands"),
        ("gene\ta\tb\nw\t12\t0\n" + "x\t1.234\t25.100\n" * 4, "could mark decimals or thousands"),
        ("gene\nx\ny\n", "no column of values"),
    ],
)
def test_a_fault_or_a_doubt_is_named(read, text, message):
    with pytest.raises(ValueError, match=f"table.txt: .*{message}"):
        read(text)


def test_a_long_table_is_read_whole_and_its_lines_are_counted(read):
    text = LONG + "".join(f'é{i}, "{i}", NA\n' for i in range(30_000))
    frame = read(text)
    assert frame.index[600:].tolist() == [f"é{i}" for i in range(30_000)]
    np.testing.assert_array_equal(frame[600:], np.c_[:30_000, np.full(30_000, np.nan)])
    with pytest.raises(ValueError, match="line 30602, 'z', has 2 cells"):
        read(text + "z,1\n")


@pytest.mark.parametrize(
    "options",
    [
        {"sep": "::"},
        {"decimal": ";"},
        {"decimal": ",", "thousands": ","},
        {"header": 0},
        {"ids": 0},
        {"ids": "absent"},
        {"annotation_columns": "absent"},
        {"annotation_rows": "absent"},
    ],
)
def test_a_bad_option_is_named(read, options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        read(CLEAN, **options)


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compressed_files(read, suffix, module):
    packed = module.compress(CLEAN.encode())
    np.testing.assert_array_equal(read(packed, f"t.{suffix}"), VALUES)
    with pytest.raises(ValueError, match="damaged"):
        read(module.compress(LONG.encode())[:-20], f"t.{suffix}")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_given(read, encoding):
    content = (LONG + "g,1,2\n" * 3000 + "µ,1,2\n").encode(encoding)
    with pytest.raises(ValueError, match="not utf-8 text. Pass encoding="):
        read(content)
    assert read(content, encoding=encoding).index[-1] == "µ"


def test_only_local_files_are_read(tmp_path):
    path = tmp_path / "table.csv"
    with pytest.raises(FileNotFoundError):
        read_table(path)
    path.write_text(CLEAN)
    with pytest.raises(ValueError, match="only local files"):
        read_table(path.as_uri())
    with pytest.raises(ValueError, match="folder"):
        read_table(tmp_path)


def test_importing_does_not_load_pandas():
    code = "import sys, cyclust.io; print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


ids = st.text("ab07 ,;|\"'#!µ.-", min_size=1, max_size=5).filter(lambda s: s == s.strip())
cells = st.one_of(st.just(np.nan), st.integers(-9999, 9999).map(lambda n: n / 4))


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    rows=st.lists(st.tuples(ids, cells, cells, cells), min_size=1, max_size=6),
    marks=st.sampled_from(["\t.", "\t,", ",.", ",,", ";,", ";.", " ."]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    corner=st.sampled_from([["gene"], []]),
)
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, rows, marks, quoting, corner):
    sep, decimal = marks
    rows = [("first", 0.5, 1.5, 2.5), *rows]
    path = tmp_path_factory.getbasetemp() / "round_trip.txt"
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter=sep, quoting=quoting)
        writer.writerow([*corner, "a", "b", "c"])
        writer.writerows([row[0], *(str(x).replace(".", decimal) for x in row[1:])] for row in rows)
    frame = read_table(path)
    assert (list(frame.index), list(frame.columns)) == ([row[0] for row in rows], ["a", "b", "c"])
    np.testing.assert_array_equal(frame, [row[1:] for row in rows])


def test_statistics_beside_samples_are_annotations(read):
    text = "gene,baseMean,a,SDS,log2FoldChange,padj\ng,10.5,1,2,-1.5,NA\nh,3,4,5,0.25,0.5\n"
    with pytest.warns(ClusteringWarning, match="a statistic, not a sample, in column 'baseMean'"):
        table = read(text, annotations=True)
    assert table.values.to_dict("list") == {"a": [1, 4], "SDS": [2, 5]}
    np.testing.assert_array_equal(table.genes, [[10.5, -1.5, np.nan], [3, 0.25, 0.5]])
    kept = read(text, keep="padj", annotation_columns=["baseMean", "log2FoldChange"])
    assert list(kept) == ["a", "SDS", "padj"]


def test_a_table_of_statistics_alone_is_read(read):
    assert list(read("gene,logFC,FDR\ng,1.5,0.5\nh,2,0.25\n")) == ["logFC", "FDR"]
