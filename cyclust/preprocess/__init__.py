"""Filter, transform and complete a table of genes by samples before clustering.

A pandas frame gives a frame with the same names, and anything else gives an array. float32 stays
float32 and other numbers become float64. NaN, ``pd.NA`` and masked cells are missing, and come
back as NaN. The input is never changed.
"""

from cyclust.preprocess._filters import filter_rows, rows_to_keep
from cyclust.preprocess._imputation import impute
from cyclust.preprocess._transforms import center, log, log_cpm, standardize

__all__ = ["center", "filter_rows", "impute", "log", "log_cpm", "rows_to_keep", "standardize"]
