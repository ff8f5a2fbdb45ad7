"""The parts of Log Reader and of Roles and Weights."""
