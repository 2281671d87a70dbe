"""Expression tables in the formats of the field. Reading needs the extra ``cyclust[pandas]``."""

from cyclust.io._read import AnnotatedTable, read_table

__all__ = ["AnnotatedTable", "read_table"]
