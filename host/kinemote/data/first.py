"""Kinemote CSV, HAPT and feature tables."""

import io
import re

import numpy as np
import pandas as pd

from kinemote.data.dataset import Dataset, FeatureTable
from kinemote.data.names import cell_text, subject_key
from kinemote.data.sources import Source
from kinemote.recording import Recording, Span


def _text(source, **options):
    return pd.read_csv(io.BytesIO(source.read()), sep=r"\s+", header=None, **options)


def read_all(sources: list[Source], gyro: bool) -> Dataset | FeatureTable:
    files = {source.path.name: source for source in sources}
    if "activity_labels.txt" in files:
        names = dict(_text(files["activity_labels.txt"]).values)
    if "X_train.txt" in files:
        x, y, s = (
            [_text(files[f"{k}_{p}.txt"]).values for p in ("train", "test")]
            for k in ("X", "y", "subject")
        )
        return FeatureTable(
            np.vstack(x),
            list(_text(files["features.txt"])[1]),
            np.array([names[i] for i in np.vstack(y)[:, 0]]),
            np.vstack(s)[:, 0].astype(str),
            np.repeat([False, True], [len(x[0]), len(x[1])]),
        )
    recordings = []
    for source in sources:
        if match := re.fullmatch(r"acc_exp(\d+)_user(\d+).txt", source.path.name):
            signal = _text(source).values
            if gyro and (other := files.get("gyro" + source.path.name[3:])):
                signal = np.hstack([signal, np.degrees(_text(other).values)])
            rows = _text(files["labels.txt"]).values.tolist()
            spans = tuple(Span(names[a], b - 1, c) for e, _, a, b, c in rows if e == int(match[1]))
            recordings.append(
                Recording(
                    source.name, 50.0, signal.astype(np.float32), spans, subject_key(match[2])
                )
            )
        elif source.name.endswith(".arff"):
            head, body = source.read().decode().split("@data")
            frame = pd.read_csv(io.StringIO(body), header=None, na_values="?")
            columns = re.findall(r'@attribute "?(\w+)', head)
            return FeatureTable(
                frame.iloc[:, 2:-1].to_numpy(float),
                columns[2:-1],
                frame.iloc[:, -1].to_numpy(str),
                frame[1].to_numpy(str),
            )
        elif source.name.endswith(".csv"):
            frame = pd.read_csv(
                io.BytesIO(source.read()),
                dtype={"label": str, "subject": str},
                keep_default_na=False,
            )
            time = frame["time_s"].to_numpy()
            step = np.median(np.diff(time))
            for part in np.split(
                np.arange(len(time)), np.flatnonzero(np.diff(time) > 3 * step) + 1
            ):
                rows = frame.iloc[part]
                spans = ()
                if "label" in rows:
                    labels = rows["label"].to_numpy()
                    edges = [
                        0,
                        *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist(),
                        len(labels),
                    ]
                    spans = tuple(
                        Span(cell_text(labels[a]), a, b)
                        for a, b in zip(edges, edges[1:])
                        if labels[a]
                    )
                signal = rows.filter(regex="^a._g|^g._dps" if gyro else "^a._g").to_numpy(
                    np.float32
                )
                subject = subject_key(rows["subject"].iloc[0]) if "subject" in rows else None
                recordings.append(
                    Recording(
                        source.name,
                        round(float(1 / step), 2),
                        signal,
                        spans,
                        subject or None,
                        float(time[part[0]] - time[0]),
                    )
                )
    return Dataset(recordings)
