"""The parts of the widget Export Rules."""
