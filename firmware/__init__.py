"""The MicroPython sources that run on the board."""
