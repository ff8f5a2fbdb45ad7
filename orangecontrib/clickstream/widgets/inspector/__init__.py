"""The parts of the Attribute Inspector."""
