from ._sheet import Sheet
from .layouts import Layout

class LogLines(Sheet):
    def __init__(self, layout: Layout) -> None: ...
