"""Exports the constants and enums of plan.pxd to Python."""
