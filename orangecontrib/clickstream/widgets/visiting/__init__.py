"""The parts of the widgets for visits."""
