from collections.abc import Sequence

from .table import Codes

class Columns:
    def __init__(self, columns: Sequence[Codes], rows: int = 0) -> None: ...
