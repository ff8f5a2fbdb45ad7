"""Orange's `Table`, `Learner` and `Model`, to and from this package's own types."""
