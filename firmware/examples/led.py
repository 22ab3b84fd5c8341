# Copy this to the board as main.py. The LED is lit while the wearer walks.
from kinemote_app.controls import Led

import kinemote

led = Led()


def on_change(label: str, confidence: int) -> None:
    led.set(label.lower() == "walking")


kinemote.start(on_change)
