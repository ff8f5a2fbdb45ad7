"""The parts of the Simulated Site widget."""
