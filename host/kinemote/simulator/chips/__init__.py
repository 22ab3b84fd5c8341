"""Register-level models of the IMUs.

They share no constant with the firmware's drivers, so a wrong register in either fails a test.
They leave out filters and noise: a model reports the motion as it is at each sample time.
"""

from kinemote.simulator.chips.chip import Chip
from kinemote.simulator.chips.invensense import Mpu6050, Mpu6500, Mpu6886, Mpu9250
from kinemote.simulator.chips.qst import Qmi8658
from kinemote.simulator.chips.st import Lis3dh, Lsm6ds3, Lsm6ds3trc, Lsm6dsox

CHIPS: dict[str, type[Chip]] = {
    "mpu6050": Mpu6050,
    "mpu6500": Mpu6500,
    "mpu9250": Mpu9250,
    "mpu6886": Mpu6886,
    "lsm6ds3": Lsm6ds3,
    "lsm6ds3trc": Lsm6ds3trc,
    "lsm6dsox": Lsm6dsox,
    "qmi8658": Qmi8658,
    "lis3dh": Lis3dh,
}

__all__ = ["CHIPS", "Chip"]
