"""The parts of the Context Joiner."""
