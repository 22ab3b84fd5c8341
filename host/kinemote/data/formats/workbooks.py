"""Excel and OpenDocument workbooks, read as a folder with a CSV file for each sheet."""

import io
import zipfile

import pandas as pd

from kinemote.data.options import ReadOptions
from kinemote.data.problems import NotMotion, damaged
from kinemote.data.signals.takes import LONE_FILE
from kinemote.data.sources import Source, check_expansion


def read_workbook(source: Source, options: ReadOptions | None = None) -> tuple[Source, ...]:
    stream = io.BytesIO(source.read())
    try:
        if zipfile.is_zipfile(stream):
            check_expansion(source.name, source.size, zipfile.ZipFile(stream).infolist())
        stream.seek(0)
        sheets = pd.read_excel(
            stream, None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    except KeyboardInterrupt, MemoryError:
        raise
    except BaseException as error:  # A panic in calamine is no Exception.
        raise damaged(source.name, error) from error
    texts = {name: sheet.to_csv(header=False, index=False) for name, sheet in sheets.items()}
    filled = {name: text.encode() for name, text in texts.items() if text}
    if not filled:
        raise NotMotion(f"{source.name} is empty.")
    # The name of a lone sheet tells nothing.
    return tuple(
        source.member(f"{n if len(filled) > 1 else LONE_FILE}.csv", t) for n, t in filled.items()
    )
