"""The names of rows: which are no genes at all, and which a gene list asks for."""

import re
from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from softmeans.apps.table.prepare.base import as_ids, as_text
from softmeans.io.tables import Note, Table, read_table
from softmeans.io.tables.notes import listed

# What HTSeq, STAR and featureCounts add about the reads that no gene got, GEO's markers,
# and the rows in which Mfuzz's format gives the samples' times and labels.
_NO_GENE = (
    r"^(__.+|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)|Unassigned_\w+|!\w+|(?i:time)|LABELS?)$"
)
_ENSEMBL_VERSION = r"^(ENS[A-Z]*\d{6,})\.\d+$"
_GENE = re.compile(r"gene(?!r)|probe|transcript|ensembl|entrez|id_ref", re.IGNORECASE)
_TIME_ROW_WITHIN = 2


def name_genes(columns: Sequence[str]) -> bool:
    """Whether one of these columns, which say which row is which, says that they are genes."""
    return any(map(_GENE.search, columns))


def plain_names(column: pl.Series) -> pl.Series:
    """Ids as enrichment tools know them: on one line, and without Ensembl's version number."""
    text = as_ids(column).cast(pl.String).alias("names").fill_null("")
    return text.str.replace_all(r"\s+", " ").str.strip_chars().str.replace(_ENSEMBL_VERSION, "$1")


def keys_of(column: pl.Series) -> pl.Series:
    """The same for two spellings of one gene's name."""
    return plain_names(column).str.to_lowercase()


def are_no_genes(names: pl.Series) -> np.ndarray:
    return names.str.contains(_NO_GENE).fill_null(False).to_numpy()


def time_row(names: pl.Series, values: pl.DataFrame) -> list[float] | None:
    """The times that Mfuzz's format gives just below the header."""
    for name, row in zip(names[:_TIME_ROW_WITHIN], values.iter_rows(), strict=False):
        if (name or "").lower() == "time" and None not in row:
            return list(row)
    return None


def read_gene_list(
    source: Any, table: Table, columns: Sequence[str]
) -> tuple[str, list[str], list[Note]]:
    """Which of the table's ``columns`` a list refers to, and the list's keys.

    ``source`` holds the names, or is a file or frame in one of whose columns they stand.
    """
    if isinstance(source, str | PathLike) or hasattr(source, "columns"):
        found = read_table(source, text=True)
        # A list without a header has lost its first gene to one.
        name, lists = found.name, [[cells.name, *cells.drop_nulls()] for cells in found.values]
    else:
        name, lists = "The gene list", [["", *map(as_text, source)]]
    known = {column: set(keys_of(table.column(column))) - {""} for column in columns}
    keyed = [dict(zip(keys_of(pl.Series(cells)), cells, strict=True)) for cells in lists]
    pairs = [(column, genes) for column in columns for genes in keyed]
    column, genes = max(pairs, key=lambda pair: len(known[pair[0]] & pair[1].keys()))
    if known[column].isdisjoint(genes):
        raise ValueError(
            f"{name} names no gene of {table.name}. It has names like {listed(lists[0][1:4])}, "
            f"and the table like {listed(plain_names(table.column(column))[:3].to_list())}."
        )
    absent = [cell for key, cell in list(genes.items())[1:] if key not in known[column]]
    text = "Of the gene list, the table lacks $count name$s: $items."
    return column, sorted(genes.keys() - {""}), [Note(text, absent, len(absent))] if absent else []
