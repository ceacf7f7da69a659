"""The one page builder: a study's report, an audit's and a validation's are each a `Page` of blocks.

Every string is escaped, so users' text stays text.

>>> facts = PageSection("facts", "Facts", [Items(["a"])])
>>> page = Page("Trial", [Text("Of ", Mono("trial.csv"), ".")], [facts])
>>> "<code>trial.csv</code>" in page.html()
True
"""

import base64
import re
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from survdescent.report.writing import shown

_MOST_ROWS = 400
_PIXELS_A_POINT = 1.6
_PNG_POINTS_A_PIXEL = 72 / 200
_RIGHT_TO_LEFT = re.compile("([\u0590-\u08ff]+(?:[ _][\u0590-\u08ff]+)*)")

_templates = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class Mono:
    """A file's, column's or option's name, within a line."""

    text: str


@dataclass(frozen=True)
class Strong:
    text: str


@dataclass(frozen=True)
class Link:
    """To the section of this page that has the name `section`."""

    text: str
    section: str


Inline = str | Mono | Strong | Link


class Text:
    """A paragraph. A `caption` is a little smaller than the body, and an `aside` is small and grey."""

    def __init__(self, *parts: Inline, style: Literal["body", "lead", "caption", "aside"] = "body") -> None:
        self.parts, self.style = parts, style


@dataclass(frozen=True)
class Items:
    items: Sequence[str | Text]


@dataclass(frozen=True)
class Facts:
    """Topics, each with what is said of it."""

    facts: Mapping[str, str | Text]


@dataclass(frozen=True)
class Listing:
    """Commands, settings or an equation, with their lines kept."""

    text: str

    @property
    def runs(self) -> list[str]:
        """Every second one is written right to left. Unless it is set apart, `x - 3` shows as `3 - x`."""
        return _RIGHT_TO_LEFT.split(self.text)


@dataclass(frozen=True)
class PageTable:
    """A table, as the text of its cells."""

    columns: list[tuple[str, bool]]  # heading, and whether it holds numbers
    rows: list[list[str]]
    total: int
    file: str = ""

    @classmethod
    def of(cls, frame: pd.DataFrame, file: str = "", most: int = _MOST_ROWS) -> Self:
        """`file` is where all rows are, relative to the page. In headings, `_` becomes a space."""
        columns = [
            (str(name).replace("_", " "), pd.api.types.is_numeric_dtype(kind))
            for name, kind in frame.dtypes.items()
        ]
        rows = [[shown(value) for value in row] for row in frame.head(most).itertuples(index=False)]
        return cls(columns, rows, len(frame), file)


@dataclass(frozen=True)
class Picture:
    """A figure, held in the page itself. `description` is for those who cannot see it."""

    source: str
    width: int  # in CSS pixels
    description: str
    caption: str = ""

    @classmethod
    def of_svg(cls, svg: str, description: str, caption: str = "") -> Self:
        """From `theme.as_svg`. The browser sets its text, so names in any script are legible."""
        points = float(re.findall(r'<svg[^>]* width="([\d.]+)pt"', svg)[0])
        return cls(
            _data_address("svg+xml", svg.encode()), round(points * _PIXELS_A_POINT), description, caption
        )

    @classmethod
    def of_png(cls, path: Path, description: str, caption: str = "") -> Self:
        """From `theme.save`. For figures with too many marks for SVG."""
        png = path.read_bytes()
        (pixels,) = struct.unpack(">I", png[16:20])
        width = round(pixels * _PNG_POINTS_A_PIXEL * _PIXELS_A_POINT)
        return cls(_data_address("png", png), width, description, caption)


def _data_address(kind: str, image: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"


@dataclass(frozen=True)
class Box:
    """Blocks set apart, as the `answer` or as a `warning`."""

    style: Literal["answer", "warning"]
    blocks: Sequence["Content"]


@dataclass(frozen=True)
class Folded:
    """Blocks that open on a click. Unless they are `open`, they are not printed."""

    summary: str
    blocks: Sequence["Content"]
    open: bool = False


@dataclass(frozen=True)
class Beside:
    """Blocks side by side where there is room, and one under another on a phone."""

    blocks: Sequence["Content"]


@dataclass(frozen=True)
class Subheading:
    text: str


Content = Text | Items | Facts | Listing | PageTable | Picture | Box | Folded | Beside | Subheading


@dataclass(frozen=True)
class PageSection:
    name: str  # what a `Link` gives
    title: str
    blocks: Sequence[Content]


@dataclass(frozen=True)
class Page:
    """The `opening`, then links to the sections, then those sections that hold anything."""

    title: str
    opening: Sequence[Content]
    sections: Sequence[PageSection] = field(default_factory=list)

    def html(self) -> str:
        """One self-contained file."""
        sections = [section for section in self.sections if section.blocks]
        return _templates.get_template("page.html").render(page=self, sections=sections)
