"""The screen of `top`. Other people's names reach it only as `Text`, never as markup."""

import asyncio
import time
from collections import Counter
from contextlib import suppress
from itertools import islice
from typing import ClassVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Footer, Input, Static

import amqfast
from amqfast.cli._event_lines import colour_of, details
from amqfast.cli._monitor import Monitor, Picture
from amqfast.cli._output import counted
from amqfast.cli.top.table import Table
from amqfast.cli.top.views import TABS, Row, View
from amqfast.text import printable

_BUSY_SHARE = 0.25  # of the time, at most, goes into counting and sorting
_LONGEST_DETAILS = 400


class Top(App[amqfast.Error]):
    """It returns the error that ended it, if one did."""

    TITLE = "amqfast top"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = "Table"
    CSS = """
    Static { text-wrap: nowrap; text-overflow: ellipsis; padding: 0 1; }
    #status { height: 2; }
    #tabs { height: 1; }
    #trouble { border-top: solid $panel-lighten-2; border-title-color: $text-muted; }
    Input, Input:focus { height: 1; border: none; padding: 0 1; display: none; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "next_tab(1)", "view", priority=True),
        Binding("shift+tab", "next_tab(-1)", show=False, priority=True),
        *(Binding(str(at + 1), f"tab({at})", show=False) for at in range(len(TABS))),
        Binding("enter", "open", "open", key_display="enter"),
        Binding("escape,backspace", "leave", "back"),
        Binding("slash", "filter", "filter"),
        Binding("s,right,greater_than_sign", "sort(1)", "sort"),
        Binding("left,less_than_sign", "sort(-1)", show=False),
        Binding("r", "reverse", "reverse"),
        Binding("p", "pause", "pause"),
        Binding("q", "quit", "quit"),
        Binding("ctrl+c", "quit", show=False, priority=True),
    ]

    def __init__(self, monitor: Monitor, tab: str, view: View, interval: float) -> None:
        super().__init__()
        self._monitor = monitor
        self._interval = interval
        self._tabs = list((TABS | {tab: view}).values())
        self._tab = list(TABS).index(tab)
        self._view = view
        self._trail: list[tuple[View, Row]] = []  # the views behind this one, and what was opened
        self._returning_to: Row | None = None
        self._paused = False
        self._changed = asyncio.Event()
        self._url = monitor.conn.url
        self._status_pane = Static(id="status")
        self._tabs_pane = Static(id="tabs")
        self._trouble_pane = Static(id="trouble")
        self._table = Table(view)
        self._input = Input(
            placeholder="filter: words that a row must contain", select_on_focus=False
        )

    def compose(self) -> ComposeResult:
        yield self._status_pane
        yield self._tabs_pane
        yield self._table
        yield self._input
        yield self._trouble_pane
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self._trouble_pane.border_title = "Recent trouble"
        self.run_worker(self._keep_drawing())

    async def _keep_drawing(self) -> None:
        """Counting and sorting run on a thread, so keys answer at once on the largest broker."""
        picture, due = None, 0.0
        while True:
            self._changed.clear()
            view, began = self._view, time.monotonic()
            renew = began >= due and not self._paused
            try:
                if picture is None or renew:
                    picture = await asyncio.to_thread(self._monitor.picture)
            except amqfast.Error as error:
                self.exit(error)
                return
            rows, totals = await asyncio.to_thread(_tabulate, view, picture)
            if view is self._view and self.is_running:
                self._draw(view, picture, rows, totals)
            if renew:
                due = began + max(self._interval, (time.monotonic() - began) / _BUSY_SHARE)
            with suppress(TimeoutError):
                wait = None if self._paused else max(due - time.monotonic(), 0)
                await asyncio.wait_for(self._changed.wait(), wait)

    def _draw(self, view: View, picture: Picture, rows: list[Row], totals: Text) -> None:
        follow = self._table.followed if view is self._table.view else self._returning_to
        self._returning_to = None
        self._table.show(view, rows, follow)
        self._status_pane.update(Text("\n").join([self._state(picture), totals]), layout=False)
        self._tabs_pane.update(self._whereabouts(view, len(rows)), layout=False)
        pane, lines = self._trouble_pane, max(self.size.height // 6, 1)
        pane.styles.height = lines + 1
        pane.update(_trouble(picture, lines), layout=False)

    def _state(self, picture: Picture) -> Text:
        conn = self._monitor.conn
        self._url = conn.url or self._url
        if picture.stale_for is not None:
            cause = (
                "catching up" if conn.state == "connected" else f"reconnecting: {conn.last_error}"
            )
            badge = Text(f" STALE {picture.stale_for:.0f} s ", "bold white on red")
            return Text.assemble(badge, " ", printable(cause))
        badge = Text(" LIVE ", "bold black on green")
        if self._paused:
            badge = Text(" PAUSED ", "bold black on yellow")
        return Text.assemble(
            badge,
            (f" ActiveMQ {conn.broker_kind.title()} ", "bold"),
            printable(f"{conn.broker_name} at {self._url}"),
            ("" if picture.counts else "  no queue counts: see amqfast doctor", "dim"),
        )

    def _whereabouts(self, view: View, count: int) -> Text:
        line = Text()
        if self._trail:
            titles = [earlier.title for earlier, _ in self._trail[-2:]]
            line.append(printable("".join(f"{title} > " for title in titles)), "dim")
            line.append(printable(view.title), "bold")
            line.append(" ")
        else:
            for index, tab in enumerate(self._tabs):
                style = "bold reverse" if index == self._tab else "dim"
                line.append(f" {index + 1} {tab.title} ", style)
        line.append(f" {counted(count, 'row')}", "dim")
        if view.filter:
            line.append(f" with {printable(view.filter)}", "yellow")
        return line

    def _look_at(self, view: View) -> None:
        self._view = view
        if not self._trail:
            self._tabs[self._tab] = view
        self._changed.set()

    def _close_filter(self) -> None:
        self._input.display = False
        self._table.focus()

    def action_tab(self, index: int) -> None:
        self._close_filter()
        self._tab = index
        self._trail.clear()
        self._look_at(self._tabs[index])

    def action_next_tab(self, step: int) -> None:
        self.action_tab((self._tab + step) % len(self._tabs))

    def action_open(self) -> None:
        row = self._table.selected
        if row and self._table.view is self._view and (opened := self._view.page.opens(row)):
            self._trail.append((self._view, row))
            self._look_at(opened)

    def action_leave(self) -> None:
        if self._input.display or self._view.filter:
            self._close_filter()
            self._look_at(self._view._replace(filter=""))
        elif self._trail:
            view, self._returning_to = self._trail.pop()
            self._look_at(view)

    def action_filter(self) -> None:
        self._input.value = self._view.filter
        self._input.display = True
        self.set_focus(self._input)

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._input.display:
            self._look_at(self._view._replace(filter=event.value))

    def on_input_submitted(self) -> None:
        self._close_filter()

    def action_sort(self, step: int) -> None:
        columns = self._view.page.columns
        self._sort_by(columns[(self._view.sort_index + step) % len(columns)].field)

    def on_table_heading_clicked(self, event: Table.HeadingClicked) -> None:
        if event.field == (self._view.sort or self._view.page.sort):
            self.action_reverse()
        else:
            self._sort_by(event.field)

    def _sort_by(self, field: str) -> None:
        self._look_at(self._view._replace(sort=field, reverse=False))

    def action_reverse(self) -> None:
        self._look_at(self._view._replace(reverse=not self._view.reverse))

    def action_pause(self) -> None:
        self._paused = not self._paused
        self._changed.set()

    def on_resize(self) -> None:
        self._changed.set()


def _tabulate(view: View, picture: Picture) -> tuple[list[Row], Text]:
    snapshot = picture.snapshot
    schemes = Counter(each.destination.scheme for each in snapshot.destinations)
    totals = (
        counted(len(snapshot.connections), "client"),
        counted(len(snapshot.consumers), "consumer"),
        counted(len(snapshot.producers), "producer"),
        counted(schemes["queue"], "queue"),
        counted(schemes["topic"], "topic"),
        f"{schemes['temp-queue'] + schemes['temp-topic']:,} temporary",
    )
    line = Text("  ".join(totals))
    line.highlight_regex("[a-z]+", "dim")
    return view.rows(picture), line


def _trouble(picture: Picture, room: int) -> Text:
    lines = [
        Text.assemble(
            (f"{trouble.latest.time.astimezone():%H:%M:%S} ", "dim"),
            (f"{kind.__name__:19} ", colour_of(kind)),
            f"{trouble.times:>6,}x ",
            (printable(name), "bold"),
            (f" {details(trouble.latest, ids=False)[:_LONGEST_DETAILS]}", "dim"),
        )
        for (kind, (_, name)), trouble in islice(reversed(picture.troubles.items()), room)
    ]
    if not lines:
        watched = "None since top began." if picture.totals else "This user can't see any."
        lines.append(
            Text(f"{watched} amqfast doctor says which kinds the broker announces.", "dim")
        )
    return Text("\n").join(lines)
