"use strict";
// Unpack the tables that packing.py describes.

async function readTrace() {
  const bytes = Uint8Array.from(atob(document.getElementById("data").textContent), (c) => c.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// A moment's nodes in document order, with rectangles as [row, column, width, height].
function nodesOf(trace, moment) {
  const nodes = [];
  function place([index, down, right], parent, top, left) {
    const [facts, width, height, inside, children] = trace.nodes[index];
    const [row, column] = [top + down, left + right];
    const node = {
      ...trace.facts[facts],
      parent,
      locator: moment.locators ? trace.locators[moment.locators[nodes.length]] : undefined,
      intended: width === null ? null : [row, column, width, height],
      visible: inside && [row + inside[0], column + inside[1], inside[2], inside[3]],
    };
    nodes.push(node);
    for (const child of children) place(child, node, row, column);
  }
  for (const root of moment.roots ?? []) place(root, null, 0, 0);
  return nodes;
}

function* ancestorsOf(node) {
  for (let above = node.parent; above; above = above.parent) yield above;
}

function isAnonymous(node) {
  return ["generic", "text"].includes(node.role) && !node.name && !node.testId && !node.state?.focused;
}

function sourceOf(node, field) {
  return node.px?.[field] ?? node.p ?? "";
}

// What is painted at a cell. Later nodes lie over earlier ones.
function nodeAt(nodes, row, column) {
  const covers = ({ visible: box }) =>
    box && row >= box[0] && row < box[0] + box[3] && column >= box[1] && column < box[1] + box[2];
  return nodes.findLast(covers) ?? null;
}

// The text of each cell in a row. A wide character's second cell has none.
function cellsOf(trace, moment, row) {
  return (trace.rows[moment.rows[row]] ?? []).flatMap(([, cells]) => [...cells]);
}

// The rectangle of the character at a cell, which may be two cells wide.
function characterAt(trace, moment, [row, column]) {
  const cells = cellsOf(trace, moment, row);
  const left = cells[column] === "" ? column - 1 : column;
  return [row, left, cells[left + 1] === "" ? 2 : 1, 1];
}

// The first line of text in a rectangle, without the blanks around it.
function textIn(trace, moment, [top, left, width, height]) {
  for (let row = top; row < top + height; row++) {
    const filled = cellsOf(trace, moment, row).slice(left, left + width).map((text) => text !== " ");
    const first = filled.indexOf(true);
    if (first >= 0) return [row, left + first, filled.lastIndexOf(true) + 1 - first, 1];
  }
  return [top, left, 1, 1];
}

function recipientAt(trace, moment, row, column) {
  const runs = trace.hits[moment.hits?.[row]] ?? [];
  return runs.find(([left, width]) => column >= left && column < left + width)?.[2];
}

// Steps, frames and log records, in the order in which they came.
function entriesOf(trace, withFrames, withLogs) {
  const entries = [];
  const logs = withLogs ? trace.logs : [];
  let [nextMoment, nextLog, now] = [0, 0, 0];
  const logsBefore = (ms) => {
    for (; logs[nextLog]?.ms < ms; nextLog++) {
      const log = logs[nextLog];
      entries.push({ log, ms: log.ms, moment: trace.moments.findLastIndex((each) => each.ms <= log.ms) });
    }
  };
  const add = (entry, ms) => {
    logsBefore((now = Math.max(now, ms)) + (entry.step?.error ? 1 : 0));
    entries.push({ ...entry, ms: now });
  };
  const framesUpTo = (last) => {
    for (; last !== null && nextMoment <= last; nextMoment++) {
      const { isFrame, ms } = trace.moments[nextMoment];
      if (withFrames && isFrame) add({ moment: nextMoment }, ms);
    }
  };
  // An action is listed when its input was sent, and any other step when it ended.
  for (const step of trace.steps) {
    const acts = ["launch", "action"].includes(step.kind);
    framesUpTo(acts ? step.before : step.after);
    add({ step }, acts ? Math.max(step.ms, trace.moments[step.before]?.ms ?? 0) : step.ms + step.took);
  }
  framesUpTo(trace.moments.length - 1);
  logsBefore(Infinity);
  return entries;
}

// The failure that ended the test. Without one, the last step that saw a tree.
function firstShown(trace) {
  const last = trace.steps.at(-1);
  return (
    trace.steps.find((step) => step.failsTestIn) ??
    ((last.error && !trace.outcome) || last.tracebacks.length ? last : null) ??
    trace.steps.findLast((step) => !step.error && trace.moments[step.after]?.roots?.length) ??
    last
  );
}

// Whether a step's error ended the test or was caught. Without a runner's word, the last may have.
function toneOf(trace, step) {
  if (!step?.error) return "";
  return step.failsTestIn || (!trace.outcome && step === trace.steps.at(-1)) ? "failed" : "caught";
}

// A string literal, with nothing in it that would reorder or hide the text around it.
function literal(text) {
  return JSON.stringify(text).replace(
    /[\u007f-\u009f\u200e\u200f\u2028-\u202e\u2066-\u2069]/g,
    (character) => "\\u" + character.charCodeAt(0).toString(16).padStart(4, "0"),
  );
}
