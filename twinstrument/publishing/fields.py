"""Encode a node's fields as JSON, each within the negotiated limits.

This is where a node is validated: once, when it changes. All JSON in the session is ASCII, so
that the length of a string is its size on the wire.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from json.encoder import encode_basestring_ascii
from typing import NamedTuple

from twinstrument.channel import diagnostics
from twinstrument.channel.wire import ProtocolLimits, ProtocolViolation, project_dto
from twinstrument.model.ir import Recipe, Rect, Scroll
from twinstrument.recognizers.tree import Meaning

CUT = "twinstrument:cut"  # in `extended`: the names of what did not fit the limits
PROBLEMS = "twinstrument:problems"  # in `extended`: what is wrong with the node's annotation
ROUTE = "twinstrument:route"  # in `extended`, "unknown": a press on the node's cells may go further
# In `extended`, what the protocol has no field for. `CUT` names each without its prefix.
_OURS = "twinstrument:"

# How deep a message nests, and the longest string that the protocol itself makes us send.
LEAST_DEPTH = 6
DEPTH_FOR_RECIPES = 7
DEPTH_FOR_DELTAS = 8
LEAST_STRING_BYTES = len(CUT)
_DEPTH_ABOVE_EXTENDED = 5

_SURROGATE = re.compile("[\ud800-\udfff]")
_LEAST_COUNTS = {"level": 1, "positionInSet": 1, "setSize": 0}
_MOST_COUNT = 2**53 - 1
_WORDS = {"checked": ("mixed",), "orientation": ("vertical", "horizontal")}
_INSERT = "insert-action-value"


class Circumstances(NamedTuple):
    """What a node's place and the limits add to its meaning."""

    hidden: bool = False
    offscreen: bool = False
    unplaced_children: bool = False
    dropped_children: bool = False
    dropped_cells: bool = False
    clip: Rect | None = None  # what shows of it, in its own coordinates, unless all does


USUAL = Circumstances()


class Fields(NamedTuple):
    by_name: dict[str, str]
    text: str  # the members, joined
    hidden: bool = False


def quote(text: str) -> str:
    """Return a JSON string. The protocol refuses a lone surrogate, so that becomes U+FFFD."""
    return encode_basestring_ascii(text if text.isascii() else _SURROGATE.sub("\ufffd", text))


def evidence(framework: str) -> str:
    return (
        '"evidence":{"source":"framework","method":"instrumented","strength":"authoritative",'
        f'"providerId":{quote(framework)}}}'
    )


class FieldEncoder:
    """Holds all that a node's encoding depends on, beyond the node itself."""

    def __init__(self, limits: ProtocolLimits, framework: str, ids: Mapping[int, str]) -> None:
        self.framework = framework
        self.ids = ids  # of the nodes that relations point at, by identity
        self.evidence = evidence(framework)
        self._limits = limits
        # No one string may take so much of a frame that its node has to be dropped.
        self._string_bytes = max(
            min(limits.maxStringBytes, min(limits.maxFrameBytes, limits.maxSnapshotBytes) // 16),
            LEAST_STRING_BYTES,
        )

    def fits(self, text: str) -> bool:
        most = self._string_bytes
        return len(text) * 4 <= most or (
            len(text) <= most and len(text.encode("utf-8", "surrogatepass")) <= most
        )

    def encode(self, meaning: Meaning, circumstances: Circumstances) -> Fields:
        cut = ["name"] if meaning.name_is_cut else []
        fields = {"role": f'"{meaning.role}"', "name": self._string(meaning.name, "name", cut)}
        if meaning.framework_type or meaning.role == "generic":
            name = meaning.framework_type or "?"
            fields["frameworkType"] = self._string(name, "frameworkType", cut)
        if meaning.description is not None:
            fields["description"] = self._string(meaning.description, "description", cut)
        if meaning.test_id is not None:
            if self.fits(meaning.test_id):
                fields["testId"] = quote(meaning.test_id)
            else:  # half an id could be another node's whole
                cut.append("testId")
        if meaning.masked:
            fields["value"] = '{"status":"withheld","reason":"sensitive","sensitivity":"sensitive"}'
        elif meaning.value is not None:
            fields["value"] = self._value(meaning.value, cut)
        if state := _state(meaning, circumstances):
            fields["state"] = state
        if meaning.actions:
            fields["actions"] = _array(map(quote, meaning.actions))
        if recipes := [text for recipe in meaning.recipes if (text := self._recipe(recipe))]:
            fields["inputRecipes"] = _array(recipes)
        if meaning.scroll is not None and _is_possible(meaning.scroll):
            scroll = _dump(meaning.scroll._asdict())
            fields["scroll"] = f'{{"status":"known","value":{scroll},{self.evidence}}}'
        if meaning.labelled_by:
            self._relate(fields, "labelledBy", meaning.labelled_by, cut)
        if meaning.described_by:
            self._relate(fields, "describedBy", meaning.described_by, cut)
        if circumstances.dropped_children or circumstances.unplaced_children:
            cut.append("children")
        if circumstances.dropped_cells:
            cut.append("cells")
        if meaning.opaque or circumstances.unplaced_children or circumstances.dropped_children:
            fields["opaqueChildren"] = "true"
        ours = _text_facts(meaning, circumstances)
        if meaning.covered:
            ours["covered"] = " ".join("{},{},{},{}".format(*area) for area in meaning.covered)
        if meaning.omits:
            ours["hidden"] = "unlisted"
        if ours or cut or meaning.problems or meaning.domain_state or meaning.route_unknown:
            fields["extended"] = self._extended(meaning, ours, cut)
        fields["p"] = '"framework"'
        if meaning.sources:
            pairs = [f'"{field}":"{source}"' for field, source in meaning.sources]
            fields["px"] = f"{{{','.join(pairs)}}}"
        joined = ",".join([f'"{name}":{text}' for name, text in fields.items()])
        return Fields(fields, joined, circumstances.hidden)

    def _string(self, text: str, field: str, cut: list[str]) -> str:
        if self.fits(text):
            return quote(text)
        if field not in cut:
            cut.append(field)
        return quote(self._shortened(text))

    def _shortened(self, text: str) -> str:
        """The ellipsis keeps a cut name from matching, exactly, a name that it is not."""
        start = _SURROGATE.sub("\ufffd", text[: self._string_bytes]).encode()
        return start[: self._string_bytes - len("…".encode())].decode(errors="ignore") + "…"

    def _value(self, value: str, cut: list[str]) -> str:
        if self.fits(value):
            known = f'"status":"known","value":{quote(value)},"sensitivity":"public"'
            return f"{{{known},{self.evidence}}}"
        cut.append("value")
        return '{"status":"withheld","reason":"provider-policy","sensitivity":"public"}'

    def _recipe(self, recipe: Recipe) -> str | None:
        """Return None if the recipe does not fit: part of one would do something else."""
        steps = [f'{{"kind":"press","key":{quote(key)}}}' for key in recipe.keys if key]
        if recipe.action == "setValue":
            steps.append(f'{{"kind":"{_INSERT}"}}')
        if (
            0 < len(steps) <= self._limits.maxRelationTargets
            and self._limits.maxDepth >= DEPTH_FOR_RECIPES
            and all(map(self.fits, (*recipe.keys, _INSERT)))
        ):
            focus = f'"requiresFocus":{_dump(bool(recipe.requires_focus))}'
            return f'{{"action":"{recipe.action}",{focus},"steps":{_array(steps)}}}'
        return None

    def _relate(
        self, fields: dict[str, str], field: str, identities: tuple[int, ...], cut: list[str]
    ) -> None:
        targets = [self.ids[identity] for identity in identities if identity in self.ids]
        if len(targets) > self._limits.maxRelationTargets:
            cut.append(field)
        if targets:
            fields[field] = _array(map(quote, targets[: self._limits.maxRelationTargets]))

    def _extended(self, meaning: Meaning, ours: dict[str, str | int], cut: list[str]) -> str:
        most = self._limits.maxRelationTargets
        problems = list(meaning.problems)
        state = json.loads(meaning.domain_state) if meaning.domain_state else {}
        has_room = len(state) + len(ours) + len((CUT, PROBLEMS, ROUTE)) <= most
        added: dict[str, str | int] = {}
        for name, value in ours.items():
            if has_room and self.fits(_OURS + name) and self.fits(str(value)):
                is_text = isinstance(value, str)
                added[_OURS + name] = _SURROGATE.sub("\ufffd", str(value)) if is_text else value
            else:
                cut.append(name)
        if state and (why := self._refusal(state, reserved=bool(cut) + bool(problems))):
            problem = f"`state` of {meaning.framework_type} {why}"
            diagnostics.log_bad_annotation(problem)
            problems.append(problem)
            state = {}
        state |= added
        if cut:
            state[CUT] = cut[:most]
        if problems and self.fits(PROBLEMS) and len(state) < most:
            readable = [_SURROGATE.sub("\ufffd", problem) for problem in problems[:most]]
            state[PROBLEMS] = [p if self.fits(p) else self._shortened(p) for p in readable]
        if meaning.route_unknown and self.fits(ROUTE) and len(state) < most:
            state[ROUTE] = "unknown"
        return _dump(state)

    def _refusal(self, state: dict[str, object], reserved: int) -> str | None:
        """Say why the driver would refuse this domain state, if it would."""
        limits = self._limits
        try:
            project_dto(state, max(limits.maxDepth - _DEPTH_ABOVE_EXTENDED, 0))
        except ProtocolViolation as error:
            return f"is refused by the protocol: {error}"
        if state and len(state) + reserved > limits.maxRelationTargets:
            return f"has over {limits.maxRelationTargets - reserved} entries"
        pending: list[object] = [state]
        while pending:
            item = pending.pop()
            if isinstance(item, dict | list):
                if len(item) > limits.maxRelationTargets:
                    return f"has over {limits.maxRelationTargets} entries in one list or object"
                pending += [*item, *item.values()] if isinstance(item, dict) else item
            elif isinstance(item, str) and not self.fits(item):
                return f"has a string of over {self._string_bytes} bytes"
            elif isinstance(item, int | float) and abs(item) > _MOST_COUNT:
                return "has a number beyond 2**53; give it as a string"
        return None


def _text_facts(meaning: Meaning, circumstances: Circumstances) -> dict[str, str | int]:
    facts: dict[str, str | int] = {}
    if not circumstances.hidden and (drawn := meaning.drawn(circumstances.clip)) is not None:
        facts["drawn"] = drawn
    if meaning.joined:
        facts["joined"] = " ".join(map(str, meaning.joined))
    if type(meaning.caret) is int and 0 <= meaning.caret <= _MOST_COUNT:
        facts["caret"] = meaning.caret
    if meaning.suggestion:
        facts["suggestion"] = meaning.suggestion
    return facts


def _state(meaning: Meaning, circumstances: Circumstances) -> str | None:
    """An app can put anything into a framework's attribute: leave out what is no valid state."""
    members = []
    for name, value in meaning.states:
        if name in _LEAST_COUNTS:
            if type(value) is int and _LEAST_COUNTS[name] <= value <= _MOST_COUNT:
                members.append(f'"{name}":{value}')
        elif isinstance(value, bool) and name != "orientation":
            members.append(f'"{name}":{"true" if value else "false"}')
        elif isinstance(value, str) and value in _WORDS.get(name, ()):
            members.append(f'"{name}":"{value}"')
    if circumstances.hidden:
        members.append('"hidden":true')
    if circumstances.offscreen:
        members.append('"offscreen":true')
    return f"{{{','.join(members)}}}" if members else None


def _is_possible(scroll: Scroll) -> bool:
    _, offset, viewport, extent = scroll
    if not all(type(number) is int for number in (offset, viewport, extent)):
        return False
    return offset >= 0 and viewport >= 0 and offset + viewport <= extent <= _MOST_COUNT


def _array(items: Iterable[str]) -> str:
    return f"[{','.join(items)}]"


_dump = json.JSONEncoder(separators=(",", ":")).encode
