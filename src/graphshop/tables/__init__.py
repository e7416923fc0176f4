"""A user's CSV file, workbook or data frame as columns that know their file and row."""

from graphshop.tables.cells import Cell, cell_text, name_key
from graphshop.tables.read import read_table, read_tables, table_from_frame
from graphshop.tables.table import Table

__all__ = ["Cell", "Table", "cell_text", "name_key", "read_table", "read_tables", "table_from_frame"]
