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

function recipientAt(trace, moment, row, column) {
  const runs = trace.hits[moment.hits?.[row]] ?? [];
  return runs.find(([left, width]) => column >= left && column < left + width)?.[2];
}

function entriesOf(trace) {
  const entries = [];
  let next = 0;
  const framesUpTo = (last) => {
    for (; next <= last; next++) entries.push({ moment: next });
  };
  for (const step of trace.steps) {
    // An assertion belongs after the frame that settled it, and an action before its effect.
    framesUpTo(step.kind === "action" && !step.error ? step.after : step.seen);
    entries.push({ step, moment: step.seen });
  }
  framesUpTo(trace.moments.length - 1);
  return entries;
}
