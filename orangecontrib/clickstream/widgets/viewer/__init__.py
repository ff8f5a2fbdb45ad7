"""The parts of the Rule Viewer."""
