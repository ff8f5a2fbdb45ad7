"""What every result can do for people: print itself, show itself in a notebook, plot itself and write its report."""

from __future__ import annotations

from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ..base.errors import ClickstreamError
from ..base.files import PathLike, write_text

if TYPE_CHECKING:
    from ..present.sections import Answer

MOST_SHOWN_ROWS = 30


@dataclass(frozen=True, repr=False)
class Picture:
    """A picture is what a result's `plot` gives. A notebook shows it, and `save` writes it to a file."""

    svg: str
    """The picture as SVG text."""

    def save(self, path: PathLike) -> None:
        """Write the picture to a file whose name ends in `.svg`. Browsers, word processors and slides open it."""
        if Path(path).suffix.lower() != ".svg":
            raise ClickstreamError(f"A picture is saved as SVG, so end its name in .svg, unlike {Path(path).name!r}.")
        write_text(path, self.svg)

    def __repr__(self) -> str:
        return "<Picture: a notebook shows it, and save('picture.svg') writes it>"

    def _repr_svg_(self) -> str:
        return self.svg


class Shown:
    """A result of this kind prints as its answer, and has the same words and pictures as its report."""

    def answer(self) -> Answer:
        """Give the words, tables and charts from which the printed text, the pictures and the report are made."""
        raise NotImplementedError

    def plot(self) -> Picture:
        """Draw the report's pictures as one, which a notebook shows and which can be saved.

        >>> result.plot().save("findings.svg")
        """
        from ..export.charts import to_svg

        answer = self.answer()
        if not answer.charts:
            raise ClickstreamError(f"There is nothing to plot. {' '.join(answer.lead)}")
        return Picture(to_svg(answer.charts))

    def report(self, path: PathLike | None = None, title: str | None = None) -> str:
        """Give the report as one HTML page, and write it to `path` if that is given.

        It holds the findings in words and pictures, what was counted and from which files, and the changed settings.
        A `title` of your own goes above the usual one.

        >>> result.report("findings.html", title="Checkout in March")
        """
        from ..export.report import report_page

        page = report_page(self.answer(), title)
        if path is not None:
            write_text(path, page)
        return page

    def __repr__(self) -> str:
        from ..present.plain import answer_text

        return answer_text(self.answer(), MOST_SHOWN_ROWS)

    def _repr_html_(self) -> str:
        from ..export.report import notebook_html

        return notebook_html(self.answer(), MOST_SHOWN_ROWS)

    @classmethod
    def of(cls, result: Any, **more: Any) -> Self:
        """Give a plain result the abilities of this class, with any `more` fields that it has."""
        if isinstance(result, cls) and not more:
            return result
        return cls(**{own.name: getattr(result, own.name) for own in fields(result)} | more)
