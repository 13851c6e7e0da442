"""A table that draws only the rows on screen. Textual's own measures every cell."""

from typing import ClassVar

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from amqfast.cli.top.views import Row, View
from amqfast.text import printable

_WHEEL_ROWS = 3
_LONGEST_CELL = 400
_COLOURS = {
    "trouble": "bright_red",
    "temporaries": "yellow",
    "depth": "bright_cyan",
    "in_rate": "green",
    "out_rate": "green",
}


def short_number(value: float, width: int) -> str:
    """Exact if it fits."""
    text = f"{value:.1f}" if isinstance(value, float) and 0 < value < 10 else f"{value:,.0f}"
    for unit in "kMGT":
        if len(text) <= width:
            break
        value /= 1000
        text = f"{value:,.0f}{unit}"
    return text


def fitted(name: str, width: int) -> str:
    """Cut in the middle, since generated names differ only at their ends."""
    if len(name) > _LONGEST_CELL:
        name = name[: _LONGEST_CELL // 2] + name[-_LONGEST_CELL // 2 :]
    text = printable(name)
    if cell_len(text) > width:
        kept = width // 3
        tail = set_cell_size(text[::-1], kept)[::-1]
        text = set_cell_size(text, width - kept - 1) + "…" + tail
    return set_cell_size(text, width)


class Table(Widget, can_focus=True):
    """Once moved off the top, the cursor follows its row as the order changes."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {"table--heading", "table--cursor", "table--faint"}
    DEFAULT_CSS = """
    Table { height: 1fr; }
    Table > .table--heading { background: $panel; text-style: bold; }
    Table > .table--cursor { background: $primary; color: $text; text-style: bold; }
    Table > .table--faint { color: $foreground 45%; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown,space", "page(1)", show=False),
        Binding("home,g", "jump(0)", show=False),
        Binding("end,G", "jump(-1)", show=False),
    ]

    class HeadingClicked(Message):
        def __init__(self, field: str) -> None:
            super().__init__()
            self.field = field

    def __init__(self, view: View) -> None:
        super().__init__()
        self.view = view
        self.rows: list[Row] = []
        self._cursor = 0
        self._first = 0

    @property
    def selected(self) -> Row | None:
        return self.rows[self._cursor] if self.rows else None

    def show(self, view: View, rows: list[Row], select: Row | None) -> None:
        """Put the cursor on the row with the key of `select`; without one, on the first."""
        self.view, self.rows = view, rows
        if select is None:
            cursor = 0
        elif self._cursor < len(rows) and rows[self._cursor][-1] == select[-1]:
            cursor = self._cursor
        else:
            key = select[-1]
            cursor = next((at for at, row in enumerate(rows) if row[-1] == key), self._cursor)
        self._place_cursor(cursor)

    @property
    def followed(self) -> Row | None:
        """The row that the cursor should stay on."""
        return self.selected if self._cursor else None

    def action_move(self, rows: int) -> None:
        self._place_cursor(self._cursor + rows)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * self._visible)

    def action_jump(self, index: int) -> None:
        self._place_cursor(index if index >= 0 else len(self.rows) + index)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(_WHEEL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-_WHEEL_ROWS)

    def on_resize(self) -> None:
        self._place_cursor(self._cursor)

    async def on_click(self, event: events.Click) -> None:
        if event.y > 0:
            self._place_cursor(self._first + event.y - 1)
            if event.chain > 1:
                await self.app.run_action("open")
            return
        edge = 0
        for column, width in zip(self.view.page.columns, self._widths(), strict=True):
            edge += width + 1
            if event.x < edge:
                self.post_message(self.HeadingClicked(column.field))
                return

    def render_line(self, y: int) -> Strip:
        index, style = self._first + y - 1, self.rich_style
        faint = self.get_component_rich_style("table--faint")
        if y == 0:
            style = self.get_component_rich_style("table--heading")
            segments = [Segment(self._headings(), style)]
        elif index == self._cursor and self.rows:
            style = self.get_component_rich_style("table--cursor")
            segments = [Segment(text, style) for text, _ in self._cells(self.rows[index])]
        elif index < len(self.rows):
            segments = [
                Segment(text, faint if colour == "faint" else style + Style(color=colour))
                for text, colour in self._cells(self.rows[index])
            ]
        elif index == 0:
            segments = [Segment(" Nothing matches." if self.view.filter else " None.", faint)]
        else:
            segments = []
        return Strip(segments).adjust_cell_length(self.size.width, style)

    @property
    def _visible(self) -> int:
        return max(self.size.height - 1, 1)

    def _place_cursor(self, index: int) -> None:
        self._cursor = max(min(index, len(self.rows) - 1), 0)
        first = min(self._first, self._cursor, len(self.rows) - self._visible)
        self._first = max(first, self._cursor - self._visible + 1, 0)
        self.refresh()

    def _widths(self) -> list[int]:
        columns = self.view.page.columns
        spare = max(self.size.width - 1 - sum(column.width + 1 for column in columns), 0)
        shares = sum(column.share for column in columns)
        widths = [column.width + spare * column.share // shares for column in columns]
        widths[0] += spare - sum(widths) + sum(column.width for column in columns)
        return widths

    def _headings(self) -> str:
        view, line = self.view, ""
        for index, (column, width) in enumerate(
            zip(view.page.columns, self._widths(), strict=True)
        ):
            mark = ("▼" if view.descending else "▲") if index == view.sort_index else ""
            if column.is_number:
                line += f" {mark + column.heading:>{width}}"
            else:
                line += f" {column.heading + mark:<{width}}"
        return line

    def _cells(self, row: Row) -> list[tuple[str, str | None]]:
        cells = []
        for column, width, value in zip(self.view.page.columns, self._widths(), row, strict=False):
            if column.is_number:
                text = f"{'-' if value is None else short_number(value, width):>{width}}"
            else:
                text = fitted(value or "-", width)
            colour = _COLOURS.get(column.field) if value and column.field != "type" else "faint"
            cells.append((f" {text}", colour))
        return cells
