"""Rows that are about the table and not of it: totals, averages and footnotes."""

import numpy as np
import polars as pl

from softmeans.io.tables.layout import ROW
from softmeans.io.tables.words import trim

_TOTAL = (
    r"(grand |sub-? ?)?totals?|totale|totaal|sum|summe|gesamt(summe)?|somme|suma|razem|итого|всего"
    r"|合计|总计|小计|合計|总和|합계"
)
_STATISTIC = r"mean|average|avg|median|std|sd|stdev|min|max|count|mittelwert|moyenne|平均值?"
_LABEL = rf"(?i)^\W*(({_TOTAL})\b.{{0,30}}|.{{0,30}} totals?|({_STATISTIC})\W*)$"
_FOOTNOTE = (
    r"(?i)^([*#©†`(]|(source|notes?|quelle|generated|exported|created|end of)\b|注|数据来源)"
)
_TAIL = 30
_COLUMNS_EXAMINED = 40


def summary_rows(cells: pl.DataFrame, values: pl.DataFrame) -> list[tuple[int, str]]:
    """The number and the label of each such row, given the table's cells and its typed values."""
    keys = values.columns[:_COLUMNS_EXAMINED]
    text = [trim(cells[key]) for key in keys if cells[key].dtype == pl.String]
    numbers = values[[key for key in keys if values[key].dtype == pl.Float64]]
    found = _footnotes(cells[ROW], text, values[keys], numbers)
    end = cells.height - len(found)
    if numbers.width:
        found |= _labelled(text[:3], values[keys].head(end), numbers.head(end))
        if end - 1 not in found and _sums_the_rest(values[keys].head(end), numbers.head(end)):
            found[end - 1] = "the sums of the columns"
    return [(cells[ROW][position], label) for position, label in sorted(found.items())]


def _footnotes(
    rows: pl.Series, text: list[pl.Series], values: pl.DataFrame, numbers: pl.DataFrame
) -> dict[int, str]:
    """Last rows with a remark and next to nothing else. A name with no values is still data."""
    remarks: dict[int, str] = {}
    found: dict[int, str] = {}
    for position in range(len(rows) - 1, max(0, len(rows) - _TAIL), -1):
        written = [column for column in text if column[position] is not None]
        filled = sum(value is not None for value in values.row(position))
        measured = sum(column[position] is not None for column in numbers)
        if (
            not written
            or filled > min(2, values.width / 2)
            or 2 * measured >= max(1, numbers.width)
        ):
            break
        column = written[0]
        remarks[position] = column[position]
        if (
            rows[position] > rows[position - 1] + 1
            or values[column.name][position] is None
            or column[position : position + 1].str.contains(f"{_FOOTNOTE}|{_LABEL}").any()
        ):
            found = dict(remarks)
    return found if values.width > 1 else {}


def _labelled(text: list[pl.Series], values: pl.DataFrame, numbers: pl.DataFrame) -> dict[int, str]:
    """Rows with a label like Total that also behave like one: Total may be a company's name."""
    labels: dict[int, str] = {}
    for column in text:
        positions = column.head(values.height).str.contains(_LABEL).arg_true()
        if len(positions) <= max(6, values.height / 3):
            labels |= zip(positions, column.gather(positions), strict=True)
    if not labels or len(labels) == values.height:
        return {}
    positions = np.array(sorted(labels))
    is_data = np.ones(values.height, bool)
    is_data[positions] = False
    # Leaving blank what every other row fills gives it away, and so does adding up.
    complete = [column for column in values if not column.filter(is_data).has_nulls()]
    blank = np.any([column.gather(positions).is_null() for column in complete], axis=0)
    agree = np.zeros(len(positions))
    for column in numbers:
        agree += _restates(column.to_numpy(), positions, is_data)
    adds_up = 2 * agree >= numbers.width + (numbers.width > 1)
    rare = np.array([list(labels.values()).count(labels[at]) == 1 for at in positions[-_TAIL:]])
    sure = adds_up | (blank & (2 * agree > 0))
    # Under a summary at the foot of the table, every further labelled row is one too.
    foot = (positions >= values.height - len(positions) + np.arange(len(positions)))[-_TAIL:]
    if (foot & rare & (sure | blank)[-_TAIL:]).any():
        sure[-_TAIL:] |= foot & rare
    return {int(position): labels[position] for position in positions[sure]}


def _restates(column: np.ndarray, positions: np.ndarray, is_data: np.ndarray) -> np.ndarray:
    """Whether each of the cells is the column's sum or mean, or the sum since the last label."""
    data = np.where(is_data, column, np.nan)
    sums = np.nancumsum(data)
    sections = np.diff(sums[positions], prepend=0)
    own = column[positions]
    mean = sums[-1] / max(1, np.count_nonzero(~np.isnan(data)))
    close = [np.isclose(own, target, rtol=2e-3) for target in (sums[-1], sections)]
    return (close[0] | close[1] | (np.abs(own - mean) <= 0.005 * abs(mean))) & (own != 0)


def _sums_the_rest(values: pl.DataFrame, numbers: pl.DataFrame) -> bool:
    """Whether the last row has no label, and each of its numbers is the sum of its column."""
    last = np.array(numbers.row(-1), float)
    given = ~np.isnan(last)
    if values.height < 5 or sum(cell is not None for cell in values.row(-1)) > given.sum():
        return False
    rest = numbers.head(-1)
    sums, largest = np.array(rest.sum().row(0), float), np.array(rest.max().row(0), float)
    exact = np.isclose(last, sums, rtol=1e-6)[given].all() and (last > 2 * largest).any()
    return bool(exact and (given.sum() > 1 or values.width > 1 or values.height > 20))
