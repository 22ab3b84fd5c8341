"""The firmware on the unix port of MicroPython, with models of the chips around it."""
