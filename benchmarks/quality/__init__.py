"""Accuracy and calibration, which do not depend on the CPU."""
