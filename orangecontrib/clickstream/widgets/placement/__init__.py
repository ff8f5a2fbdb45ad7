"""The parts of Banner Placement."""
