import random

import numpy as np
import pandas as pd
import polars as pl
import pytest

from softmeans.hesitant import format_element, holds_ratings, read_ratings


def elements(table, **options):
    return [
        [format_element(np.sort(x)) for x in row] for row in read_ratings(table, **options).values
    ]


@pytest.mark.parametrize(
    "cell",
    [
        *["0.3 0.5", "{0.3, 0.5}", "0.3;0.5", "0.3,0.5", "[.5|3e-1]", " (0.3;\t0.5;) ", "0.3\n0.5"],
        *["0,3;0,5", "0,3 0,5", "{0,3, 0,5}", "0.3, NA, 0.5"],
        "\uff5b0.3\uff0c\uff10.5\uff5d",
        "0.3、0.5",
    ],
)
def test_spellings(cell):
    assert elements([[cell], [0.25], ["1"]]) == [["{0.3, 0.5}"], ["{0.25}"], ["{1}"]]


@pytest.mark.parametrize(
    ("cells", "options", "first"),
    [
        (["3,4", "1,2,5"], {}, "{3, 4}"),
        (["{3,4}", "2"], {}, "{3, 4}"),
        (["3,4", "2,5;3"], {}, "{3.4}"),
        (["3,4", "2,7"], {}, "{3.4}"),
        (["3,4", "5,4"], {}, "{3, 4}"),
        (["3,4"], {"decimal": ","}, "{3.4}"),
        (["3,4"], {"decimal": "."}, "{3, 4}"),
    ],
)
def test_the_table_settles_what_a_comma_means(cells, options, first):
    assert elements([[cell] for cell in cells], scale=(1, 5), **options)[0] == [first]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_raters_are_pooled(frame):
    table = frame({"price": [1, 5, None, 2], "taste": ["2", "4", "3 3", None]})
    assert elements(table, scale=(1, 5), objects="baab") == [
        ["{1, 2}", "{2}"],
        ["{5}", "{3, 3, 4}"],
    ]
    assert read_ratings(table, scale=(1, 5), objects="baab").owners.tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (pl.DataFrame({"q": ["0.1", "0.2 4"]}), {}, "Row 2, column 'q', has the rating 4, outside"),
        (pl.DataFrame({"q": ["0.1", "good"]}), {}, "Row 2, column 'q', holds 'good'"),
        (pl.DataFrame({"q": ["0.1", "{}"]}), {}, "Row 2, column 'q', is empty"),
        ([[[0.1], []]], {}, r"X\[0\]\[1\] is empty"),
        (np.array([[np.inf]]), {}, "outside the scale"),
        ([["3,4"]], {"scale": (1, 5)}, "decimal mark"),
        ([["3/4"]], {"scale": (1, 5)}, "not a list of ratings"),
        ([["3-4"]], {"scale": (1, 5)}, "not a list of ratings"),
        ([[0.1], [0.1, 0.2]], {}, "same attributes"),
        ([0.1, 0.2], {}, "row per object"),
        ([[[[0.1, 0.2]]]], {}, "flat collection"),
        (np.array([[[10**400]]]), {}, "flat collection"),
        ([[0.1]], {"scale": (5, 1)}, "lowest and highest"),
        ([[0.1], [0.2]], {"objects": ["a", None]}, "Row 2 does not name"),
        ([[[0.5] * 20_000]] + [[[0.5]]] * 20_000, {}, "limit"),
    ],
)
def test_refusals(table, options, message):
    with pytest.raises(ValueError, match=message):
        read_ratings(table, **options)


def test_holds_ratings():
    assert holds_ratings(["1 2", None, "{3}", "oops"])
    assert not holds_ratings(["Ann", "Bob", "7"])
    assert not holds_ratings([None])


def test_any_text_gives_ratings_in_range_or_a_value_error():
    rng, n_read = random.Random(0), 0
    pieces = [*"0011359..,,; {}[]-+e|/\n\0²٣\uff0c", "nan", "inf", "0.5", "1e999", "0,5"]
    for _ in range(6000):
        table = [["".join(rng.choices(pieces, k=rng.randint(1, 4)))] for _ in range(2)]
        try:
            values = read_ratings(table, scale=(0, 10)).values
        except ValueError:
            continue
        n_read += 1
        assert 0 <= np.nanmin(values) <= np.nanmax(values) <= 10
    assert n_read > 100
