"""DuckDB is the embedded engine. It has short cuts for large inputs, and logs which path each query takes.

The short cuts work on `parts`: rows in memory, as coded columns that are read from files (`segments`) when asked for.
DuckDB works out each of the `expressions` once for every combination of values (`cases`).

- A query that only counts and sums goes to `tally`, which counts the codes.
- A result that is to be kept becomes one of the `views`, whose `windows` are worked out on codes too. Rows that are too
  many for that are dealt out into `pieces`, each a view.
- Any other query runs as SQL, after `lookups` has replaced its costly expressions by joins.

All of them ask `dependence` which columns decide a value.
"""
