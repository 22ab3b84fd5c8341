"""A small integer compiler: one program, run by NumPy on the host and by viper on the board."""
