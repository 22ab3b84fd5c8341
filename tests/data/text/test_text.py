"""Files as people save them give the same result as clean ones, or name the cause."""

import re

import numpy as np
import pytest

from kinemote.support.errors import KinemoteError

SAVED = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "quoted decimal commas": lambda text: re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', text),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "aligned": lambda text: text.replace(",", "   "),
    "padding": lambda text: text.replace(",", " , ").replace("\n", " \n"),
    "quotes": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "capitals": lambda text: text[:60].upper() + text[60:],
    "empty rows": lambda text: text.replace("\n", "\n\n,,,,,,,,\n", 30),
    "title": lambda text: "Exported on 2024-03-01, by me\n\nNotes,,,,,,,,\n" + text,
    "separator line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "commented header": lambda text: "# " + text,
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "no last line end": lambda text: text.rstrip(),
    "index column": lambda text: "," + "7,".join(text.splitlines(keepends=True)),
    "minus signs": lambda text: text.replace("-", "−"),
    "newest first": lambda text: "\n".join([text.split()[0], *text.split()[:0:-1], ""]),
    "header repeated": lambda text: text.replace("\n2.0000", "\n" + text.split()[0] + "\n2.0000"),
    "padded with zeros": lambda text: text.replace("walk", "walk\0\0"),
    "zeros after": lambda text: text + "\0" * 500,
    "units row": lambda text: (
        "t,ax,ay,az,gx,gy,gz,label,subject\ns,g,g,g,dps,dps,dps,,\n" + text.partition("\n")[2]
    ),
}


@pytest.fixture
def text(files):
    labels = ["walk"] * 120 + ["run"] * 80
    return files.text(files.KINEMOTE + ",label,subject", *files.sample(), labels, "ann")


@pytest.mark.parametrize("change", SAVED)
def test_same_as_clean(files, text, change):
    files.write("a.csv", SAVED[change](text))
    recording = files.one()
    files.check(recording, error=1e-5)
    assert recording.spans == (("walk", 0, 120), ("run", 120, 200))
    assert recording.subject == "ann"


@pytest.mark.parametrize("cut", range(2, 85, 3))
def test_a_cut_line_is_skipped_wherever_it_ends(files, text, cut):
    last = text.splitlines()[-1]
    files.write("a.csv", text[: -min(cut, len(last))])
    recording = files.one()
    files.check(recording, seconds=3.98, error=1e-5)
    assert recording.spans[-1] == ("run", 120, 199)
    assert "cut short: skipped 1 unfinished line (line 201)" in files.notes()


def test_a_cut_inside_the_last_number(files):
    files.write("a.csv", files.text(files.KINEMOTE, *files.sample())[:-5])
    assert len(files.one().signal) == 199


@pytest.mark.parametrize("cell", ["", "nan", "inf", "ERR", "1e99", "0.1,0.2"])
def test_a_bad_row_is_reported_and_bridged(files, cell):
    lines = files.text(files.KINEMOTE, *files.sample()).splitlines()
    cells = lines[50].split(",")
    lines[50] = ",".join([*cells[:2], cell, *cells[3:]])
    files.write("a.csv", "\n".join([*lines, ""]))
    files.check(files.one(), error=0.03)
    assert "skipped 1 row with a missing, extra or unreadable value (line 51)" in files.notes()


def test_a_capture_that_starts_inside_a_line(files):
    files.write("a.txt", "57,-31.2,-19.3,6.6\n" + files.text("", files.sample()[1]))
    files.check(files.one(rate=50))
    assert "(line 1)" in files.notes(rate=50)


def test_lines_of_text_are_reported(files, text):
    files.write("a.csv", text.replace("\n1.0000", "\n\nbattery low\n1.0000"))
    assert "skipped 1 line with no numbers (line 53)" in files.notes()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.replace(".", ",").encode(), r"a\.csv, line 2: .* more than 9 cells"),
        (lambda t: t.replace("run", '"run', 1).encode(), r"a\.csv, line 122: a quotation mark"),
        (
            lambda t: t.replace("az_g", "other").encode(),
            "one column each for x, y and z.*--columns",
        ),
        (lambda t: t.split()[0].encode(), "no rows of numbers"),
        (lambda t: b"", "is empty"),
        (lambda t: np.random.default_rng(0).bytes(4000), "is a binary file"),
    ],
)
def test_the_cause_is_named(files, text, change, message):
    files.write("a.csv", change(text))
    with pytest.raises(KinemoteError, match=message):
        files.read()


def test_a_faulty_recording_among_good_ones_is_not_passed_over(files, text):
    files.write("good.csv", text)
    files.write("bad.csv", text.replace(".", ","))
    with pytest.raises(KinemoteError, match=r"bad\.csv, line 2"):
        files.read()


def test_other_files_are_skipped_with_the_reason(files, text):
    files.write("good.csv", text)
    files.write("places.csv", "time,latitude,longitude\n0,51.5,0.1\n1,51.6,0.1\n")
    files.write("people.csv", "age,height,hand\n31,170,left\n32,about 180,right\n33,160,left\n")
    notes = files.notes()
    assert "Skipped: places.csv has no columns named as acceleration" in notes
    assert "people.csv" in notes


@pytest.mark.parametrize(("group", "decimal"), [(",", "."), (".", ","), ("\u202f", ",")])
def test_grouped_digits(files, group, decimal):
    time, motion = files.sample()
    rows = [";".join(f"{v:,.4f}" for v in row) for row in np.c_[time * 1000, motion[:, :3] * 4096]]
    marks = str.maketrans(",.", group + decimal)
    files.write("a.csv", "\n".join(["ms;x;y;z", *rows, ""]).translate(marks))
    files.check(files.one(), channels=3)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(files, encoding):
    time, motion = files.sample()
    header = "time (µs),ax (m/s²),ay (m/s²),az (m/s²),label"
    text = files.text(header, time * 1e6, motion[:, :3] * 9.80665, "été–ß")
    files.write("a.csv", text.encode(encoding))
    files.check(files.one(), channels=3)
    assert files.one().spans == (("été–ß", 0, 200),)


def test_units_in_a_windows_code_page(files):
    time, motion = files.sample()
    names = [f"Acc{a}(m/s²)" for a in "XYZ"] + [f"As{a}(°/s)" for a in "XYZ"]
    text = files.text("time," + ",".join(names), time, motion[:, :3] * 9.80665, motion[:, 3:])
    files.write("a.csv", text.encode("cp1252"))
    files.check(files.one())


def test_a_stray_empty_line_in_a_file_with_no_time(files):
    files.write(
        "a.csv", files.text("ax,ay,az,gx,gy,gz", files.sample()[1]).replace("\n", "\n\n", 2)
    )
    files.check(files.one(rate=50))


@pytest.mark.parametrize("end", ["\r\r\n", "\n\n", "\r\n\r\n"])
def test_a_double_spaced_capture_keeps_its_takes(files, end):
    take = files.text("", files.sample(seconds=1)[1])
    files.write("a.csv", ("aX,aY,aZ,gX,gY,gZ\n" + (take + "\n") * 3).replace("\n", end))
    data = files.read(rate=50)
    assert [recording.seconds for recording in data.recordings] == [1, 1, 1]
    assert "skipped" not in " ".join(data.notes)


def test_a_word_before_every_line_is_no_label(files):
    files.table("zig.txt", "", "IMU", files.sample()[1])
    recording = files.one(rate=50)
    files.check(recording)
    assert recording.spans[0].label == "zig"


def test_rows_that_a_spreadsheet_saved_as_one_cell(files):
    lines = files.text(files.KINEMOTE, *files.sample()).split()
    files.write("a.csv", "".join(f'"{line}"\n' for line in lines))
    with pytest.raises(KinemoteError, match="line 2: each row is one quoted cell"):
        files.read()


@pytest.mark.parametrize("blank", ["-", "n/a", "--", "none"])
def test_a_row_of_units_that_gives_none_leaves_the_unit_in_the_name(files, blank):
    units = ",".join(["s", "g", "g", "g", blank, blank, blank])
    files.table("a.csv", f"{files.KINEMOTE}\n{units}", *files.sample())
    files.check(files.one())


def test_a_bracket_may_repeat_the_names_last_word(files):
    time, motion = files.sample()
    names = ",".join(f"{axis}_lsb (LSB)" for axis in ("ax", "ay", "az", "gx", "gy", "gz"))
    counts = np.rint(motion * np.repeat([4096, 131], 3))
    files.table("a.csv", f"time_s,{names}", time, counts)
    files.check(files.one(accel_unit="4096", gyro_unit="131"), error=0.01)
