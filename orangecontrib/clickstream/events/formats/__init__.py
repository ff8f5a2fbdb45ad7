"""Files to columns: each format is recognised from its content, and split block by block."""
