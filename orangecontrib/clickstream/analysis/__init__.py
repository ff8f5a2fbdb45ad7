"""What is done with counts and rules: inspecting attributes, explaining, evaluating, placing banners, monitoring."""
