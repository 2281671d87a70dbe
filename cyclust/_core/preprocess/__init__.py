"""Statistics of rows or columns, transforms of cells, and imputation."""
