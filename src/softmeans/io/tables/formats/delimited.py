"""CSV and other text, read a block at a time so that its cells are never all in memory."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import islice
from typing import BinaryIO

import chardet
import polars as pl

from softmeans.io.tables.formats.sheet import Sheet, TableError, column_keys
from softmeans.io.tables.notes import Note
from softmeans.io.tables.options import SEPARATORS, ReadOptions

Opener = Callable[[], BinaryIO]

MAX_LINE = 1 << 24
_BLOCK = 1 << 22
_HEAD_ROWS = 200
_PREAMBLE = re.compile(r"(?:(?:[#%] |##|!).*\n+){100,}+")
_NUMBER_START = re.compile(r"\W*\d")
_OTHER_TEXT = re.compile(r'\s*(\[\s*[\[{]|\{\s*"|<\?xml|<!doctype|<html|%PDF)', re.IGNORECASE)


def read_delimited(open_bytes: Opener, options: ReadOptions) -> Sheet:
    sample = b"" if options.encoding else _telling_bytes(open_bytes)
    encoding = options.encoding or _encoding(sample)
    with closing(_blocks(open_bytes, encoding, _BLOCK)) as blocks:
        head = next(blocks, "")
        whole = next(blocks, None) is None
    if _OTHER_TEXT.match(head):
        raise TableError("It holds JSON, XML, HTML or PDF, not a table. Save the table as CSV.")
    sample_text = _without_preamble(head).lstrip("\n")
    separator = options.separator_mark or _separator(sample_text)
    first_rows = list(islice(_split_rows(sample_text, separator, 1), _HEAD_ROWS))
    usual, width = _widths(first_rows)
    keys = column_keys(width)
    indented = _lacks_corner(first_rows, width)

    def batches() -> Iterator[pl.DataFrame]:
        row = 1
        # A block costs a little for each column, so wide tables take larger ones.
        size = max(_BLOCK, min(width * _BLOCK // 400, 64 * _BLOCK))
        for block in [head] if whole else _blocks(open_bytes, encoding, size):
            if row == 1:
                block = _without_preamble(block)
            if row == 1 and indented:
                header = block.lstrip("\n")
                block = f'{block.removesuffix(header)}""{separator}{header}'
            batch = _parse_quickly(block, separator, keys, usual)
            if batch is None:
                batch, lengths = _parse_carefully(block, separator, keys, row)
                sheet.short_rows |= {at for at, n in enumerate(lengths, row) if 0 < n < usual}
            sheet.ends_abruptly = not block.endswith("\n")
            row += batch.height
            yield batch

    sheet = Sheet(batches if whole else lambda: _one_ahead(batches()), separator=separator)
    if not options.encoding and not encoding.startswith(("ascii", "utf")):
        word = re.search(r"\w*[^\x00-\x7f]+\w*", sample.decode(encoding, "ignore"))
        text = "Read the text as $items, which gives $example. If that looks wrong, use --encoding."
        sheet.notes.append(Note(text, [encoding], example=word[0] if word else ""))
    if indented:
        sheet.notes.append(Note("The header is one cell short, so column 1 holds row names."))
    return sheet


def _one_ahead(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Read the next batch while the caller converts or writes this one."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = reader.submit(next, batches, None)
            yield batch


def _without_preamble(text: str) -> str:
    """Empty lines in place of a long run of comments, which would pass for the table."""
    comments = _PREAMBLE.match(text)
    if not comments or comments.end() == len(text):
        return text
    return "\n" * comments[0].count("\n") + text[comments.end() :]


def _telling_bytes(open_bytes: Opener) -> bytes:
    """The first stretch that is more than ASCII."""
    with open_bytes() as file:
        chunks = iter(lambda: file.read(1 << 16), b"")
        sample = next(chunks, b"")
        if sample.isascii():
            sample = next((chunk for chunk in chunks if not chunk.isascii()), sample)
        return sample + file.read(1 << 18)


def _encoding(sample: bytes) -> str:
    # Only UTF-8 and the systems' own code pages: spreadsheets save in nothing else.
    found = chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB)
    if found["encoding"] is None:
        raise TableError(
            "It is not a table: softmeans reads CSV, xlsx, Parquet, .sav and .npy. If it is text "
            "with control characters in it, give its --encoding."
        )
    return codecs.lookup(found["encoding"]).name


def _blocks(open_bytes: Opener, encoding: str, size: int) -> Generator[str, None, None]:
    """About ``size`` characters at a time, ending where a row ends."""
    with io.TextIOWrapper(open_bytes(), encoding) as file:
        try:
            while block := file.read(size):
                lines = [block.removeprefix("\ufeff"), file.readline(MAX_LINE)]
                if len(lines[1]) == MAX_LINE:
                    raise TableError(f"It has a line of over {MAX_LINE:,} characters.")
                quotes = sum(line.count('"') for line in lines if '"' in line)
                # A quoted cell may span lines. A stray quote never closes, hence the bound.
                while quotes % 2 and len(lines) < 10_000 and (line := file.readline(MAX_LINE)):
                    lines.append(line)
                    quotes += line.count('"')
                yield "".join(lines)
        except UnicodeError:
            raise TableError(
                f"It is not all {encoding} text. Unless it is cut short, give its --encoding."
            ) from None


def _separator(head: str) -> str:
    """Ask the csv module, showing it the header and a typical row.

    It expects the same count on every line, which titles, decimal commas and ragged rows upset,
    so each line is cut down to one of each mark that it has outside quotes.
    """
    if declared := re.match(r'"?sep=([,;\t|])"?\n', head, re.IGNORECASE):
        return declared[1]
    lines = re.sub(r'"[^"]*"', "0", head[: 1 << 20]).split("\n", _HEAD_ROWS)[:_HEAD_ROWS]
    lines = [line for line in lines if line.strip()]
    marks = [_marks(line) for line in lines]
    counts = Counter(filter(None, marks))
    one_column = all(re.fullmatch(r"\W?[\d.]+(,\d+)?\W{0,2}", line) for line in lines[1:])
    if 3 * counts.total() <= len(lines) or (one_column and not marks[0]):
        return "\t"
    typical = max(reversed(counts), key=counts.__getitem__)
    above = marks[max(marks.index(typical) - 1, 0)]
    if typical == " " and " " not in lines[max(marks.index(typical) - 1, 0)].strip():
        return "\t"
    header = above if above and set(above) <= set(typical) else typical
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS.values())
    return sniffer.sniff(f"{header}\n{typical}", "".join(sniffer.preferred)).delimiter


def _marks(line: str) -> str:
    """Spaces count only before a number, and only if nothing else could separate cells."""
    marks = "".join(mark for mark in "\t;,|" if mark in line)
    return marks or " " * bool(re.search(r"\S +[-+.]?\d", line))


def _widths(rows: list[list[str]]) -> tuple[int, int]:
    """The number of cells in a usual row, and the most in any row down to the header."""
    counts = Counter(len(row) for row in rows if len(row) > 1)
    # Rows count by their length, so that a long list of details does not outvote the table.
    usual = max(counts, key=lambda width: (counts[width] * (width - 1), width), default=1)
    is_data = (len(row) >= usual and any(map(_NUMBER_START.match, row[1:])) for row in rows)
    data_start = next((number for number, found in enumerate(is_data) if found), 1)
    return usual, max([usual, *map(len, rows[: max(data_start, 1)])])


def _lacks_corner(rows: list[list[str]], width: int) -> bool:
    """Whether the header has no cell above a column of row names, as R writes it."""
    body = [row for row in rows[1:] if row]
    return (
        len(body) > 1
        and len(rows[0]) == width - 1 > 1
        and all(len(row) == width and row[-1].strip() for row in body)
        and len({row[0] for row in body}) == len(body)
    )


def _parse_quickly(block: str, separator: str, keys: list[str], usual: int) -> pl.DataFrame | None:
    """Polars' reading of a block, unless it has loose quotes or rows of the wrong length."""
    if separator == " " or ('"' in block and f'{separator} "' in block):
        return None
    with suppress(pl.exceptions.PolarsError):
        data = f"{separator.join(keys)}\n{block}".encode()
        batch = pl.read_csv(data, separator=separator, infer_schema=False)
        # Polars fills a short row with nulls, so compare with the rows that end in an empty cell.
        begun = batch[keys[0]].is_not_null() | batch[keys[:2][-1]].is_not_null()
        unfinished = (begun & batch[keys[usual - 1]].is_null()).sum()
        if not unfinished or unfinished <= block.count(f"{separator}\n"):
            return batch
    return None


def _parse_carefully(
    block: str, separator: str, keys: list[str], first_row: int
) -> tuple[pl.DataFrame, list[int]]:
    """The csv module's reading of a block, and how many cells each row had."""
    width = len(keys)
    rows, lengths = [], []
    for number, row in enumerate(_split_rows(block, separator, first_row), first_row):
        if any(map(str.strip, row[width:])):
            raise TableError(
                f"Row {number} has {len(row)} cells, but the table has {width}. Put quotes around "
                f"a cell that has {separator!r} in it, or name the right one with --separator."
            )
        lengths.append(len(row))
        rows.append(row[:width] + [""] * (width - len(row)))
    cells = pl.DataFrame(rows, schema=dict.fromkeys(keys, pl.String), orient="row")
    return cells.select(pl.all().replace("", None)), lengths


def _split_rows(block: str, separator: str, first_row: int) -> Iterator[list[str]]:
    lines: Iterator[str] = (line[0] for line in re.finditer(".*\n|.+", block))
    if separator == " ":
        # NumPy puts "# " before its header.
        lines = (line.removeprefix("# ").strip() + "\n" for line in lines)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    number = first_row
    try:
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            yield row
            number += 1
    except csv.Error as error:
        raise TableError(
            f"Row {number} has a quote that is not closed where its cell ends ({error}). "
            "The file may be cut short."
        ) from None
