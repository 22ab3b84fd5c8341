"""Boards: their descriptions, what goes on them, and the serial link to them."""
