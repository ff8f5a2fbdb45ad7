"""What the widgets share: background work, tables, plots and colours."""
