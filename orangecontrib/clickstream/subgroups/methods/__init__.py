"""The discovery methods. Each takes a task, and selects rules."""
