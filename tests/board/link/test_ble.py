import json
import stat
import subprocess
import sys

import numpy as np
import pytest

from kinemote.board import layout
from kinemote.board.link import ble, ble_keys
from kinemote.board.link.record import record
from kinemote.data import read
from kinemote.simulator.radio import Radio
from kinemote.support.errors import KinemoteError


@pytest.fixture(autouse=True)
def own_computer(monkeypatch, tmp_path):
    """No keys yet, and no adapter."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", f"unix:path={tmp_path}/no-bus")


@pytest.fixture
def centrals(monkeypatch):
    """Every connection that is made to a virtual radio."""
    made, connect = [], Radio.connect
    monkeypatch.setattr(Radio, "connect", lambda self: made.append(connect(self)) or made[-1])
    return made


def test_flash_monitor_and_turning_it_off(plug, cli, model_path, centrals, monkeypatch):
    board = plug("esp32")
    flash = "flash", model_path, "--port", board.port
    name = json.loads(cli(*flash, "--ble", "--json"))["ble_name"]
    stored = ble_keys.folder() / f"{name}.json"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (stored.parent, stored)] == [0o700, 0o600]
    for port in ([], ["--port", name.lower()], ["--port", board.port]):
        shown = cli("monitor", "--ble", "--count", 2, "--json", *port).splitlines()
        assert {json.loads(line)["label"] for line in shown} <= {"rest", "walk", "wave", "unknown"}
        assert len(shown) == 2
    assert centrals and not any(central.overheard for central in centrals)

    ble_keys.remember(ble_keys.known()[0].model_copy(update={"key": "0" * 18}))
    assert "does not accept this computer's key" in cli("monitor", "--ble", fails=True)
    assert "has a model" in cli("flash", "--ble", "--port", board.port, fails=True)
    assert name in cli(*flash, "--ble")  # The board keeps its key, and this computer gets it.
    cli("monitor", "--ble", "--count", 1)

    cli(*flash)
    assert not [path for path in board.files() if "/ble" in path]
    monkeypatch.setattr(ble, "SCAN_S", 0.3)
    assert f"Cannot find {name}" in cli("monitor", "--ble", fails=True)


def test_record_without_a_model_counts_what_was_lost_out_of_range(plug, cli, tmp_path):
    def ramp(times):
        return np.column_stack([np.zeros((len(times), 2)), np.ones(len(times))] + [times] * 3)

    board = plug("esp32", motion=ramp)
    assert "ready for kinemote record --ble" in cli("flash", "--ble", "--port", board.port)
    radio, told = board.bench.device(Radio), []

    def walk_away(time_s, signal):
        if time_s > 2 and not told:
            radio.in_range = False

    def come_back(text):
        told.append(text)
        radio.in_range = True

    board.speed = 5
    done = record(
        "x", "ann", tmp_path, seconds=20, countdown_s=0, ble=True, show=walk_away, tell=come_back
    )
    assert [text.split()[0] for text in told[-2:]] == ["Lost", "Reconnected"]
    assert done.lost_samples >= 4 * 50 and not done.cut_short
    rows = np.loadtxt(done.path, delimiter=",", skiprows=1, usecols=(0, 4))
    assert len(rows) + done.lost_samples == 20 * 50
    # The gyroscope reads the time, so each row shows that it has the right one.
    assert np.ptp(rows[:, 1] - rows[:, 0]) < 0.2


def test_a_board_that_cannot_encrypt_says_so_and_works(plug, cli, model_path):
    board = plug("pico-w", speed=3)
    port = "--port", board.port
    building = "build", model_path, "-o", "out", "--ble", "--json", "--board"
    assert json.loads(cli(*building, "esp32"))["encrypted"] is True
    assert "sniffer" not in cli.notes
    for command in (*building, "pico-w"), ("flash", model_path, "--ble", "--json", *port):
        assert json.loads(cli(*command))["encrypted"] is False
        assert cli.notes.count("sniffer") == 1
    cli("record", "--ble", "--label", "x", "--subject", "ann", "--seconds", 5, "--countdown", 0)
    assert read("recordings").recordings[0].signal.shape == (250, 6)


def test_two_boards_in_range_need_a_name(plug, cli):
    boards = plug("esp32"), plug("nano-rp2040-connect")
    flashed = [cli("flash", "--ble", "--json", "--port", board.port) for board in boards]
    names = sorted(json.loads(out)["ble_name"] for out in flashed)
    with pytest.raises(KinemoteError, match=f"{names[0]} and {names[1]} are in range"):
        ble.BleChannel()
    channel = ble.BleChannel(names[1])
    channel.close()
    assert channel.name == names[1]


def test_build_keeps_its_key_and_drops_it_with_the_radio(cli, model_path, tmp_path):
    build = "build", model_path, "--board", "esp32", "-o", "out", "--source", "source"
    cli(*build, "--ble")
    key = tmp_path / "out" / layout.BLE_IDENTITY
    first = key.read_bytes()
    cli(*build, "--ble")
    assert key.read_bytes() == first and stat.S_IMODE(key.stat().st_mode) == 0o600
    assert [identity.key for identity in ble_keys.known()] == [json.loads(first)["key"]]
    assert not (tmp_path / "source" / layout.BLE_IDENTITY).exists()
    cli(*build)
    assert not list(tmp_path.glob("out/**/ble*"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--board", "pico"], "no Bluetooth radio"), (["--board", "esp32", "--battery"], "together")],
)
def test_refusals(cli, model_path, options, cause):
    assert cause in cli("build", model_path, "-o", "out", "--ble", *options, fails=True)
    assert not ble_keys.known()


def test_a_key_of_version_1_still_opens_beside_a_damaged_one():
    stored = {"version": 1, "name": "Kinemote-3F2A9C", "key": "0123456789abcdef01"}
    stored |= {"encrypted": True, "port": "COM3"}
    ble_keys.folder().mkdir(parents=True)
    (ble_keys.folder() / "Kinemote-3F2A9C.json").write_text(json.dumps(stored))
    (ble_keys.folder() / "Kinemote-000000.json").write_text("{")
    assert [identity.model_dump() for identity in ble_keys.known()] == [stored]


def test_what_this_computer_lacks_is_named(cli):
    assert "flash --ble" in cli("monitor", "--ble", fails=True)
    ble_keys.remember(ble_keys.Identity.new(encrypted=True))
    assert "but not for Other" in cli("monitor", "--ble", "--port", "Other", fails=True)
    assert "Check that it has an adapter" in cli("monitor", "--ble", fails=True)
    without_bleak = "import sys; sys.modules['bleak'] = None; import kinemote.__main__"
    command = [sys.executable, "-c", without_bleak, "monitor", "--ble"]
    error = subprocess.run(command, capture_output=True, text=True).stderr
    assert "kinemote[ble]" in error and "Traceback" not in error
