"""A recipe: the inputs and every setting on the way to counts, as one value that a TOML file can hold."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ..base.errors import ClickstreamError, require_choice
from ..base.files import PathLike, write_text
from ..base.progress import SILENT, Progress
from ..context import ContextSettings
from ..counts import Counts, Roles
from ..events import Events, Inputs, ReadSettings, read_events, read_text
from ..events.addresses import is_listed_inline
from ..events.engines.address import without_password
from ..events.engines.base import is_query
from ..events.options import from_options, to_options
from .preparation import portable_path

OPTIONS = tuple(dict.fromkeys(own.name for kind in (ReadSettings, ContextSettings, Roles) for own in fields(kind)))


def count(
    inputs: Inputs | None = None, *, recipe: PathLike | None = None, progress: Progress = SILENT, **options: Any
) -> Counts:
    """Read, clean, add context and merge. `inputs` are files, folders, patterns, a database or a data frame.

    The options are the command's, with underscores. They and the inputs take the place of the recipe's.
    """
    frame = inputs if isinstance(inputs, pd.DataFrame) else None
    given = options if frame is not None else {**options, "inputs": inputs or None}
    return (Recipe.load(recipe) if recipe is not None else Recipe()).updated(given).count(progress, frame)


@dataclass(frozen=True)
class _Sources:
    inputs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Recipe:
    inputs: tuple[str, ...] = ()
    reading: ReadSettings = ReadSettings()  # noqa: RUF009
    context: ContextSettings = ContextSettings()  # noqa: RUF009
    roles: Roles = Roles()  # noqa: RUF009
    """The time and the visitor are in `reading`, since cleaning needs them."""

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Recipe:
        for name in options:
            require_choice("option", name, ("inputs", *OPTIONS))
        roles = from_options(Roles, {**options, "time": None, "visitor": None})
        inputs = from_options(_Sources, options, never_split=["inputs"]).inputs
        return cls(inputs, ReadSettings.from_options(options), ContextSettings.from_options(options), roles)

    def to_options(self) -> dict[str, Any]:
        inputs = to_options(_Sources(self.inputs))
        return inputs | to_options(self.reading) | to_options(self.roles) | self.context.to_options()

    def updated(self, options: Mapping[str, Any]) -> Recipe:
        return Recipe.from_options(overridden(self.to_options(), options))

    @classmethod
    def load(cls, path: PathLike) -> Recipe:
        """Paths in the file are relative to the file."""
        import tomllib

        text = read_text(path)
        try:
            written = tomllib.loads(text)
            recipe = cls.from_options({name.replace("-", "_"): value for name, value in written.items()})
        except tomllib.TOMLDecodeError as error:
            hint = " Write paths and patterns with backslashes in 'single quotes'." if "\\" in text else ""
            raise ClickstreamError(f"{path} is not a TOML recipe: {error}.{hint}") from error
        except ClickstreamError as error:
            raise ClickstreamError(f"{path}: {error}") from error
        folder = Path(path).expanduser().parent
        return recipe.with_paths(lambda name: str(folder / Path(name).expanduser()), folder)

    def save(self, path: PathLike) -> None:
        """Without passwords, and with paths relative to the file where the two are near each other."""
        import tomli_w

        folder = Path(path).absolute().parent

        def relative(name: str) -> str:
            file = Path(os.path.abspath(os.path.expanduser(name)))
            near = file.is_relative_to(folder.parent if len(folder.parts) > 2 else folder)
            return Path(os.path.relpath(file, folder)).as_posix() if near else portable_path(name)

        safe = self.with_paths(relative)
        engine = safe.reading.engine and without_password(safe.reading.engine)
        safe = replace(
            safe, inputs=tuple(map(without_password, safe.inputs)), reading=replace(safe.reading, engine=engine)
        )
        write_text(path, tomli_w.dumps(_without_nones(safe.to_options())))

    def with_paths(self, change: Callable[[str], str], folder: Path = Path()) -> Recipe:
        """With every file's path changed. Where there is a database, a name that is no file in `folder` is a table."""
        tables = self.reading.table is not None or self.reading.engine is not None

        def source(name: str) -> str:
            is_table = is_query(name) or (tables and not (folder / name).exists() and not set(name) & set("/\\*"))
            if name.startswith("sqlite:///"):
                return change(name.removeprefix("sqlite:///"))
            return name if "://" in name or is_table else change(name)

        lists = tuple(entry if is_listed_inline(entry) else change(entry) for entry in self.reading.bot_addresses)
        reading = replace(self.reading, clicks=tuple(map(source, self.reading.clicks)), bot_addresses=lists)
        return replace(
            self, inputs=tuple(map(source, self.inputs)), reading=reading, context=self.context.with_paths(change)
        )

    def events(self, progress: Progress = SILENT, frame: pd.DataFrame | None = None) -> Events:
        """Clean events with their context. A frame takes the place of the inputs."""
        from ..context import add_context
        from .outcome import split_target

        inputs = self.inputs if frame is None else frame
        events = read_events(inputs, self.reading, progress.part(0, 0.85), split_target(self.roles))
        wanted = self.roles.by and [*self.roles.by, *split_target(self.roles, events).outcome_columns]
        return add_context(events, self.context, wanted, progress.part(0.85, 1, "Adding context"))

    def count(
        self, progress: Progress = SILENT, frame: pd.DataFrame | None = None, *, by_visitor: bool = True
    ) -> Counts:
        from .counting import count_events

        events = self.events(progress.part(0, 0.8), frame)
        return count_events(events, self.roles, progress.part(0.8, 1, "Counting"), by_visitor=by_visitor)


def overridden(options: Mapping[str, Any], newer: Mapping[str, Any]) -> dict[str, Any]:
    """A newer way of giving the outcome replaces the older as a whole."""
    newer = {name: value for name, value in newer.items() if value is not None}
    replaced: set[str] = set()
    if "target" in newer:
        replaced |= {"positive", "target_kind", "positives", "trials"}
    if {"positives", "goal", "clicks"} & newer.keys():
        replaced |= {"target", "positive", "target_kind", "weight"}
    if "goal" in newer:
        replaced |= {"clicks", "key"}
    return {name: value for name, value in options.items() if name not in replaced} | newer


def _without_nones(value: Any) -> Any:
    """TOML has no null, and in an inline look-up table an empty text is missing."""
    if isinstance(value, Mapping):
        return {name: _without_nones(item) for name, item in value.items()}
    return [_without_nones(item) for item in value] if isinstance(value, list) else "" if value is None else value
