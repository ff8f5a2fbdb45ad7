"""Loads a CSV file as Orange's File widget does, less the window. Prints the seconds that the loading took."""

import sys
import time

from Orange.data.io import FileFormat

start = time.perf_counter()
table = FileFormat.get_reader(sys.argv[1]).read()
print(len(table), time.perf_counter() - start)
