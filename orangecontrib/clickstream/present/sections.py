"""An answer is all that is said of one result. The command, a notebook and the report each lay the same answer out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .charts import Chart
from .origin import Origin
from .tables import Listing


class Section(NamedTuple):
    """A section has a title and some sentences, and perhaps a table and pictures."""

    title: str
    sentences: Sequence[str]
    listing: Listing | None = None
    charts: Sequence[Chart] = ()

    @property
    def has_rows(self) -> bool:
        return self.listing is not None and not self.listing.frame.empty


@dataclass(frozen=True)
class Answer:
    """An answer leads with its conclusion, and goes on to the details."""

    title: str
    lead: Sequence[str]
    """The conclusion, in a few sentences."""
    sections: Sequence[Section]
    origin: Origin
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    """What may make the conclusion wrong."""
    reading: Sequence[str] = ()
    """Paragraphs on how to read it, for the report."""
    glossary: Mapping[str, str] = field(default_factory=dict)
    """How each attribute that it names was derived."""

    @property
    def charts(self) -> list[Chart]:
        return [chart for section in self.sections for chart in section.charts]

    @property
    def told(self) -> list[Section]:
        """List the sections that say something even without their pictures."""
        return [section for section in self.sections if section.sentences or section.has_rows]

    def shortened(self, most_rows: int) -> "Answer":
        """Cut each table to its first rows, and say so in its title."""

        def cut(section: Section) -> Section:
            if section.listing is None or (rows := len(section.listing.frame)) <= most_rows:
                return section
            listing = section.listing._replace(frame=section.listing.frame.head(most_rows))
            return section._replace(title=f"{section.title} (the first {most_rows:,} of {rows:,})", listing=listing)

        return replace(self, sections=[cut(section) for section in self.sections])
