"""Expression tables in, results out. Reading tables needs the extra ``cyclust[pandas]``."""

from cyclust.io._archive import load, save
from cyclust.io._read import AnnotatedTable, read_table
from cyclust.io._treeview import write_treeview
from cyclust.io._write import write_assignments, write_centers, write_table

__all__ = [
    "AnnotatedTable",
    "load",
    "read_table",
    "save",
    "write_assignments",
    "write_centers",
    "write_table",
    "write_treeview",
]
