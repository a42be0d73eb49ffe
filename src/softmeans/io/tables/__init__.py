"""Reading tables as people save them.

A format's reader gives a `Grid` of cells. `layout` finds the header and the data rows in it,
`columns` decides what each column holds, and `summaries` spots the totals among the rows.
"""

from softmeans.io.tables.options import ReadOptions
from softmeans.io.tables.reading import read_table
from softmeans.io.tables.table import Table
from softmeans.io.tables.words import fold

__all__ = ["ReadOptions", "Table", "fold", "read_table"]
