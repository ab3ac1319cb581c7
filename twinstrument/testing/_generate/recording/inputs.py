"""What a recording consists of: each input, with the app's state before and after it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from twinstrument.testing._generate.recording.key_names import key_name
from twinstrument.testing._generate.recording.work_log import Waited
from twinstrument.testing._live.relay import Resize
from twinstrument.testing._query.generating import LocatorGenerator
from twinstrument.testing._query.queries import Query
from twinstrument.testing._terminal.capture import Capture
from twinstrument.testing._terminal.events import InputEvent, Key, Paste
from twinstrument.testing._tree.snapshot import NO_NODES
from twinstrument.testing._tree.tree import Node, Tree


@dataclass
class State:
    """The app at one moment. The defaults say that nothing is known."""

    tree: Tree = field(default_factory=lambda: Tree(NO_NODES))
    screen: str = ""
    is_settled: bool = False
    is_stopped: bool = False
    is_at_prompt: bool = False  # it waits on the main screen, where a command has an output
    question: str = ""
    reads_lines: bool = False  # the terminal edits the line, as for `input()`
    hides_input: bool = False  # a masked field, or `getpass`
    work: frozenset[str] = frozenset()  # what is under way, as `background=` would name it
    whole_names: dict[str, str] = field(default_factory=dict)  # as in `LocatorGenerator`
    _locators: dict[Node, Query | None] = field(default_factory=dict)

    @cached_property
    def focused(self) -> Node | None:
        return self.tree.focused

    @property
    def textbox(self) -> Node | None:
        """The field that typing goes into."""
        node = self.focused
        return node if node and node.role == "textbox" and not node.state.get("readonly") else None

    def rests(self, background: Collection[str]) -> bool:
        """Tell whether the app is at rest for a test that declares this work."""
        return self.is_settled and self.work.issubset(background)

    def locator(self, node: Node | None) -> Query | None:
        if node is not None and node not in self._locators:
            generator = LocatorGenerator(self.tree)
            self._locators[node] = generator.locator(node)
            self.whole_names |= generator.whole_names
        return None if node is None else self._locators[node]

    def counterpart(self, node: Node) -> Node | None:
        """Return an earlier state's node. An app may have rebuilt its widgets since."""
        twins = self.tree.find(node.role, node.name)
        return self.tree.by_id.get(node.id) or (twins[0] if len(twins) == 1 else None)


@dataclass
class Assertion:
    """Something that the user pointed out."""

    statement: str = ""
    screen_file: str = ""  # the text of a file for `to_match_screen`, in place of a statement


@dataclass
class Input:
    event: InputEvent | Resize | Assertion
    before: State
    after: State = field(default_factory=State)
    capture: Capture | None = None  # at a prompt, what was printed from here on
    ended_at: int | None = None  # how many inputs there were when that output ended
    waited: Waited = field(default_factory=Waited)  # before it
    is_diverted: bool = False  # it went to a widget other than the one under it, or in focus

    @property
    def key(self) -> str:
        return key_name(self.event.data) if isinstance(self.event, Key) else ""

    @property
    def text(self) -> str:
        """What it types or pastes."""
        if isinstance(self.event, Paste):
            return self.event.text.replace("\r\n", "\n").replace("\r", "\n")
        text = self.event.data.decode(errors="ignore") if isinstance(self.event, Key) else ""
        return text if text >= " " and text != "\x7f" else ""

    @property
    def is_enter(self) -> bool:
        return self.key == "Enter" or (self.key == "Control+j" and self.before.is_at_prompt)

    @property
    def ends_prompt(self) -> bool:
        """Whether a line editor took it for the end of the line."""
        return self.capture is not None and self.capture.is_accepted
