"""The parts of Evaluate Rules."""
