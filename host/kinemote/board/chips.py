"""The microcontrollers and IMUs that a board can be made of."""

from typing import NamedTuple


class Mcu(NamedTuple):
    """`install` is the UF2 family of an RP chip, or the flash offset of an ESP32's image."""

    port: str
    arch: str
    clock_mhz: int
    pins: int
    install: int


class Imu(NamedTuple):
    """`driver` names a module in firmware/kinemote/drivers."""

    title: str
    driver: str
    channels: int


MCUS = {
    "rp2040": Mcu("rp2", "armv6m", 125, 30, 0xE48BFF56),
    "rp2350": Mcu("rp2", "armv7emsp", 150, 48, 0xE48BFF59),
    "esp32": Mcu("esp32", "xtensawin", 160, 40, 0x1000),
    "esp32s3": Mcu("esp32", "xtensawin", 160, 49, 0),
    "esp32c3": Mcu("esp32", "rv32imc", 160, 22, 0),
    "unix": Mcu("unix", "x64", 2000, 64, 0),
}

IMUS = {
    "mpu6050": Imu("MPU-6050", "mpu", 6),
    "mpu6500": Imu("MPU-6500", "mpu", 6),
    "mpu9250": Imu("MPU-9250", "mpu", 6),
    "mpu6886": Imu("MPU-6886", "mpu", 6),
    "lsm6ds3": Imu("LSM6DS3", "lsm6ds3", 6),
    "lsm6ds3trc": Imu("LSM6DS3TR-C", "lsm6ds3", 6),
    "lsm6dsox": Imu("LSM6DSOX", "lsm6dsox", 6),
    "qmi8658": Imu("QMI8658", "qmi8658", 6),
    "lis3dh": Imu("LIS3DH", "lis3dh", 3),
}
