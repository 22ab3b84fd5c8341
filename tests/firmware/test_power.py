"""Off the cable: pulling it, light sleep, and getting back in."""

import pytest
from ports import ARM

from kinemote.board.firmware import app_files, source_of
from kinemote.support.boards.loading import load_board
from kinemote_codegen.mpy import compile_mpy

GRACE_S = 30


def pull_cable(firmware):
    firmware.bench.usb.pull_cable(firmware.bench.now)


def start_on_battery(firmware):
    pull_cable(firmware)
    firmware.bench.hard_reset()


def samples_seen(firmware, model):
    return model.sensor.window + (len(firmware.windows) - 1) * model.sensor.hop


@pytest.mark.parametrize("board", ["pico", "esp32-s3"])
@pytest.mark.parametrize("write_hangs", [True, False], ids=["1.25", "1.29"])
def test_pulling_the_cable_with_the_port_open_costs_nothing(wearable, board, write_hangs):
    firmware = wearable(board, imu="mpu6500")
    usb = firmware.bench.usb
    usb.write_hangs = write_hangs
    firmware.run_for(8)
    pull_cable(firmware)
    firmware.run_for(30)
    usb.plug_in(firmware.bench.now)
    firmware.run_for(3)
    assert not usb.hung
    last = firmware.lines("activity")[-1]
    assert last["sample"] == 128 + 64 * (len(firmware.windows) - 1) > 1900


def test_firmware_that_writes_regardless_does_hang(wearable):
    careless = source_of("lines").replace("not self._host_attached() and host.seen", "False")
    firmware = wearable(files={"kinemote_app/lines.mpy": compile_mpy(careless, "lines.py", "x64")})
    firmware.run_for(8)
    pull_cable(firmware)
    firmware.run_for(30)
    assert firmware.bench.usb.hung
    assert len(firmware.windows) < 12


def test_the_nano_leaves_its_drive_alone_once_a_computer_has_it(wearable):
    firmware = wearable("nano-rp2040-connect")
    bench = firmware.bench
    start_on_battery(firmware)
    firmware.run_for(5)
    at_start = bytes(bench.flash)
    firmware.run_for(65)
    on_battery = bytes(bench.flash)
    assert on_battery != at_start
    bench.usb.plug_in(bench.now)
    firmware.run_for(65)
    pull_cable(firmware)
    firmware.run_for(65)
    assert bench.flash == on_battery
    assert ["USB drive" in line["text"] for line in firmware.lines("error")] == [True]


@pytest.mark.parametrize(
    ("board", "imu"),
    [("pico", "mpu6050"), ("esp32", "mpu6500"), ("esp32-c3", "lis3dh"), ("esp32-s3", "qmi8658")],
)
def test_on_battery_it_sleeps_and_loses_no_sample(wearable, accel_model, board, imu):
    firmware = wearable(board, model=accel_model, imu=imu, battery=True, clock_error=0.04)
    bench = firmware.bench
    start_on_battery(firmware)
    firmware.run(lambda: bench.asleep_s or bench.now > 40)
    assert GRACE_S < bench.now < GRACE_S + 3
    start, chip_started = bench.now - bench.asleep_s, bench.chip.first_sample_at
    firmware.run_for(65)
    assert bench.asleep_s > 0.85 * (bench.now - start)
    assert bench.chip.first_sample_at == chip_started
    assert samples_seen(firmware, accel_model) == pytest.approx(50 * bench.now, abs=150)
    assert not bench.chip.gyro_on


@pytest.mark.parametrize("board", ["pico", "esp32-s3", "esp32-c6"])
def test_a_computer_keeps_it_awake_and_a_reset_lets_one_back_in(wearable, board):
    firmware = wearable(board, battery=True)
    bench = firmware.bench
    firmware.run_for(40)
    assert bench.asleep_s == 0
    pull_cable(firmware)
    firmware.run_for(40)
    bench.usb.plug_in(bench.now)
    assert bench.asleep_s > 5
    assert not bench.usb.connected
    firmware.power_on("observe")
    firmware.output.clear()
    firmware.run_for(40)
    assert bench.usb.connected
    assert len(firmware.lines("activity")) > 27


def test_it_sleeps_between_asyncio_tasks_too(wearable):
    main = b"""
import asyncio, kinemote, time
async def tick():
    while True:
        await asyncio.sleep(2)
        print('tick', time.ticks_ms())
async def both():
    await asyncio.gather(kinemote.run(), tick())
asyncio.run(both())
"""
    firmware = wearable("esp32", battery=True, files={"main.py": main})
    firmware.run_for(GRACE_S + 22)
    assert firmware.bench.asleep_s > 19
    assert firmware.output.count(b"tick ") == 25
    assert not firmware.lines("gap", "error")


def test_sleeping_allocates_nothing_on_32_bits(wearable):
    firmware = wearable("esp32-s3", battery=True, port=ARM)
    firmware.bench.ticks_start_ms = 2**30 - 40_000
    firmware.run_for(5)
    pull_cable(firmware)
    firmware.run_for(45)
    assert firmware.bench.asleep_s > 10
    assert firmware.allocated[-1] == firmware.allocated[1]


def test_a_build_holds_only_the_parts_that_it_uses(model):
    def modules(board, **options):
        return {path[13:-4] for path in app_files(model, load_board(board), "x64", **options)}

    plain = modules("pico")
    assert not plain & {"battery", "screen", "ble"}
    assert modules("pico", battery=True) - plain == {"battery"}
    assert modules("m5stickc", battery=True) & {"battery", "screen"} == {"battery"}
