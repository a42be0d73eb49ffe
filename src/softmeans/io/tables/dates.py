"""Dates as people write them: 2024-02-01, 1/2/24, 1 Feb 2024, each with or without a time."""

import polars as pl

from softmeans.io.tables.options import DateOrder

DATE_TYPE = pl.Datetime("us")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*"
DATE = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?<first>[0-9]{{4}}|[0-9]{{1,2}}|{_MONTH})(?:st|nd|rd|th)?(?<mark>[-/.年]|\.? )"
    rf"(?<second>[0-9]{{1,2}}|{_MONTH})(?:st|nd|rd|th)?(?:[-/.月]|[.,]? )"
    r"(?<third>[0-9]{4}|[0-9]{1,2})日?"
    r"(?:(?:T|,? +)(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<seconds>[0-9]{2})(?:\.[0-9]+)?)?"
    r" ?(?<half>[ap]m)? ?(?:Z|UTC|[+-][0-9]{2}:?(?:[0-9]{2})?)?)?$"
)


def parse_dates(cells: pl.Series, order: DateOrder) -> pl.Series:
    """Trimmed cells as clock times, with null for each that is not a date.

    ``order`` applies where a cell leaves it open. Dates with points always have the day first.
    """
    first, second, third = pl.col("first"), pl.col("second"), pl.col("third")
    year_first = first.str.contains("^[0-9]{4}$")
    month_first = first.str.contains("^[a-zA-Z]")
    if order == "mdy":
        month_first |= second.str.contains("^[0-9]") & ~pl.col("mark").str.starts_with(".")
    year = pl.when(year_first).then(first).otherwise(third)
    month = pl.when(month_first & ~year_first).then(first).otherwise(second)
    day = pl.when(year_first).then(third).when(month_first).then(second).otherwise(first)
    # As in spreadsheets, a two-digit year lies within a century; a one-digit year is no year.
    century = pl.when(year.str.len_bytes() != 2).then(pl.lit("")).when(year < "50")
    year = century.then(pl.lit("20")).otherwise(pl.lit("19")) + year
    numbered = {name: str(number) for number, name in enumerate(_MONTHS, 1)}
    hour, half = pl.col("hour").cast(pl.Int32), pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    stamp = pl.concat_str(
        pl.when(year.str.len_bytes() == 4).then(year),
        month.str.to_lowercase().str.head(3).replace(numbered),
        day,
        hour.fill_null(0),
        pl.col("minute", "seconds").fill_null("0"),
        separator="-",
    )
    # Only ASCII digits match the pattern, so every part converts.
    parts = cells.str.extract_groups(DATE).struct.unnest()
    return parts.select(
        stamp.str.strptime(DATE_TYPE, "%Y-%m-%d-%H-%M-%S", strict=False)
    ).to_series()
