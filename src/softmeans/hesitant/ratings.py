"""Every accepted form of hesitant data, as one array of objects by attributes by ratings."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from softmeans._validation import check_choice
from softmeans.hesitant.cells import decimal_mark, parse_cell

# Padding multiplies the longest element by every cell. This many values take 2.1 GB.
MAX_PADDED_VALUES = 1 << 28

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


class Ratings(NamedTuple):
    """``values`` is objects by attributes by ratings, padded with NaN, in the input's units.

    ``owners`` holds the object that each row of the input went into.
    """

    values: np.ndarray
    owners: np.ndarray


def check_scale(scale: Any) -> tuple[float, float]:
    """The lowest and highest possible rating."""
    try:
        low, high = np.asarray_chkfinite((0, 1) if scale is None else scale, float).tolist()
        if low < high:
            return low, high
    except (ValueError, TypeError):
        pass
    raise ValueError(f"scale must be the lowest and highest rating, such as (1, 5), not {scale!r}.")


def read_ratings(
    table: Any,
    *,
    scale: tuple[float, float] | None = None,
    objects: Iterable[Any] | None = None,
    decimal: str | None = None,
) -> Ratings:
    """Hesitant elements from nested lists, a padded array, or a pandas or Polars frame.

    Parameters
    ----------
    table
        A row per object and a column per attribute. A cell holds a number, a collection of
        numbers, or text such as ``0.3 0.5``, ``{0.3, 0.5}`` or ``0.3;0.5``.
    scale : (low, high), default=None
        The possible ratings. None stands for degrees from 0 to 1.
    objects : one key per row, default=None
        For a table with a row per object and rater. Rows with equal keys pool their ratings,
        and objects come in the order of their first rows.
    decimal : {".", ","}, default=None
        Settles whether ``3,4`` is two ratings or one, where the table itself does not.
    """
    low, high = check_scale(scale)
    names = list(getattr(table, "columns", ()))
    cells = _numbers(table)
    if cells is None:
        rows = _rows(table)
        shape = len(rows), len(rows[0])
        elements = _elements(list(chain.from_iterable(rows)), shape, names, low, high, decimal)
        cells = _padded(*_flattened(elements), shape)
    if (
        not low
        <= np.fmin.reduce(cells, None, initial=low)
        <= np.fmax.reduce(cells, None, initial=high)
        <= high
    ):
        row, column, position = np.argwhere((cells < low) | (cells > high))[0]
        raise ValueError(
            f"{_place(row, column, names)} has the rating {cells[row, column, position]:g}, "
            f"outside the scale {low:g} to {high:g}. Give the scale that the ratings are on."
        )

    owners = np.arange(len(cells)) if objects is None else _owners(objects, len(cells))
    values = cells if objects is None else _pooled(cells, owners)
    # Nearly always the first position settles it, which saves a slow scan along a short axis.
    doubtful = np.argwhere(np.isnan(values[:, :, 0]))
    for owner, column in doubtful[np.isnan(values[*doubtful.T]).all(axis=1)][:1]:
        raise ValueError(
            f"{_place(np.argmax(owners == owner), column, names)} is empty: its object has no "
            "rating there. Each needs at least one for every attribute; add one or drop the row."
        )
    return Ratings(values, owners)


def _place(row: Any, column: int, names: Sequence[Any]) -> str:
    if names:
        return f"Row {row + 1}, column {names[column]!r},"
    return f"X[{row}][{column}]"


def _numbers(table: Any) -> np.ndarray | None:
    """The table as it stands, if it is a numeric array or frame."""
    if isinstance(table, list | tuple):
        return None
    array = np.asanyarray(table)
    if array.dtype.kind not in "biuf" and array.ndim:
        return None
    if array.ndim not in (2, 3) or not array.size:
        raise _shape_error()
    return np.atleast_3d(np.ma.filled(array.astype(np.float64, copy=False), np.nan))


def _rows(table: Any) -> Sequence[Collection[Any]]:
    if hasattr(table, "iter_rows"):
        table = table.iter_rows()
    elif hasattr(table, "notna"):
        table = table.to_numpy(object, na_value=None)
    rows = list(table)
    if not (
        rows and all(issubclass(kind, list | tuple | np.ndarray) for kind in {*map(type, rows)})
    ):
        raise _shape_error()
    if len(widths := set(map(len, rows))) > 1:
        raise ValueError(
            f"Every object needs the same attributes, but some have {min(widths)} and some "
            f"{max(widths)}."
        )
    if widths == {0}:
        raise _shape_error()
    return rows


def _shape_error() -> ValueError:
    return ValueError(
        "The ratings must have a row per object and a column per attribute, and at least one of "
        "each, as in [[[0.3, 0.5], [0.9]], [[0.1], [0.2, 0.4]]]."
    )


def _elements(
    cells: list[Any],
    shape: tuple[int, int],
    names: Sequence[Any],
    low: float,
    high: float,
    decimal: str | None,
) -> list[Any]:
    """A collection of ratings for each cell."""
    if set(map(type, cells)) <= set(_COLLECTIONS):
        return cells
    texts = {cell for cell in cells if isinstance(cell, str)}
    mark = check_choice("decimal", decimal, (None, ".", ",")) or decimal_mark(texts, low, high)
    parsed = {text: parse_cell(text, mark) for text in texts}

    def element(position: int, cell: Any) -> Any:
        if isinstance(cell, str):
            if (ratings := parsed[cell]) is not None:
                return ratings
        elif isinstance(cell, _COLLECTIONS):
            return cell
        elif cell is None or isinstance(cell, Real):
            return (cell,)
        raise ValueError(
            f"{_place(*divmod(position, shape[1]), names)} holds {str(cell)[:40]!r}, which is not "
            "a list of ratings. Write them as 0.3 0.5, {0.3, 0.5} or 0.3;0.5."
        )

    return [element(position, cell) for position, cell in enumerate(cells)]


def _flattened(elements: list[Any]) -> tuple[np.ndarray, np.ndarray]:
    try:
        lengths = np.fromiter(map(len, elements), np.intp, len(elements))
        return np.fromiter(chain.from_iterable(elements), np.float64, lengths.sum()), lengths
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"An element must be a flat collection of numbers. ({error})") from error


def _padded(flat: np.ndarray, lengths: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    longest = max(lengths.max(), 1)
    if len(lengths) * longest > MAX_PADDED_VALUES:
        raise ValueError(
            f"One element has {longest:,} ratings, and padding all {len(lengths):,} to that length "
            f"would pass the limit of {MAX_PADDED_VALUES:,} values. Keep fewer of its ratings."
        )
    values = np.full((len(lengths), longest), np.nan)
    values[np.arange(longest) < lengths[:, None]] = flat
    return values.reshape(*shape, longest)


def _owners(objects: Iterable[Any], n_rows: int) -> np.ndarray:
    numbers: dict[Any, int] = {}
    owners = np.array([numbers.setdefault(key, len(numbers)) for key in objects])
    if len(owners) != n_rows:
        raise ValueError(f"objects has {len(owners)} keys, but the table has {n_rows} rows.")
    for key, owner in numbers.items():
        if key is None or key != key:
            raise ValueError(f"Row {np.argmax(owners == owner) + 1} does not name its object.")
    return owners


def _pooled(cells: np.ndarray, owners: np.ndarray) -> np.ndarray:
    shape = owners.max() + 1, cells.shape[1]
    given = ~np.isnan(cells)
    rows, columns, _ = np.nonzero(given)
    targets = owners[rows] * shape[1] + columns
    lengths = np.bincount(targets, minlength=shape[0] * shape[1])
    return _padded(cells[given][np.argsort(targets, kind="stable")], lengths, shape)
