"""The firmware on the unix port of MicroPython, with models of the chips around it."""

from kinemote.simulator.simulation import Prediction, Simulation, simulate

__all__ = ["Prediction", "Simulation", "simulate"]
