"""Turn an ESP32 or RP2040 with an IMU into an activity-recognising wearable."""
