// Elements, and the two lists: the timeline and the tree.

const ui = (id) => document.getElementById(id);
const LIST_KEYS = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity };
const LONGEST_LABEL = 160;
const clamp = (value, last) => Math.max(0, Math.min(value, last));
const shortened = (text) => (text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL - 20)}…${text.slice(-20)}` : text);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const placeOf = (box) => (box ? `${box[2]}×${box[3]} at row ${box[0]}, column ${box[1]}` : "none");

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// Show these contents in an element, or hide it if there are none.
function fill(id, ...contents) {
  const kept = contents.filter(Boolean);
  ui(id).replaceChildren(...kept);
  ui(id).hidden = !kept.length;
}

function markChosen(list, index) {
  list.querySelector('[aria-selected="true"]')?.setAttribute("aria-selected", "false");
  const item = list.children[index];
  item?.setAttribute("aria-selected", "true");
  if (item) {
    // Not scrollIntoView, which would move the page too.
    const [outer, inner] = [list, item].map((each) => each.getBoundingClientRect());
    list.scrollTop += Math.min(inner.top - outer.top, Math.max(0, Math.ceil(inner.bottom - outer.bottom)));
  }
  list.setAttribute("aria-activedescendant", item?.id ?? "");
}

function listItem(role, id, className, ...children) {
  const item = Object.assign(element("li", className, ...children), { role, id });
  item.setAttribute("aria-selected", "false");
  return item;
}

function wireList(list, current, choose) {
  list.addEventListener("click", ({ target }) => {
    const index = [...list.children].indexOf(target.closest("li"));
    if (index >= 0) choose(index);
  });
  list.addEventListener("keydown", (event) => {
    if (!(event.key in LIST_KEYS) || !list.children.length) return;
    event.preventDefault();
    choose(clamp(current() + LIST_KEYS[event.key], list.children.length - 1));
  });
}

function factsOf(node) {
  const value = node.value?.status === "known" ? literal(node.value.value) : `withheld (${node.value?.reason})`;
  const facts = [["role", node.role], ["name", literal(node.name)]];
  if (node.value) facts.push(["value", value]);
  for (const [state, setting] of Object.entries(node.state ?? {})) facts.push([state, `${setting}`, "state"]);
  facts.push(["visible", placeOf(node.visible), "geometry"], ["intended", placeOf(node.intended), "geometry"]);
  const listed = ["role", "name", "value", "state", "visible", "intended", "parent", "locator", "displayed", "p", "px"];
  for (const [field, fact] of Object.entries(node)) {
    if (!listed.includes(field)) facts.push([field, typeof fact === "string" ? literal(fact) : JSON.stringify(fact)]);
  }
  return facts.map(([label, text, field]) => [label, text, sourceOf(node, field ?? label)]);
}

function entryItem(trace, { step, log, moment, ms }, index) {
  const breakable = (label) => label.split(/(?<=\(|\)\.)/).flatMap((part) => [part, element("wbr")]);
  const item = (kind, label) => listItem("option", `entry-${index}`, kind, element("span", "time", `${ms} ms`), ...breakable(label));
  if (step) return item(`${step.kind} ${toneOf(trace, step)}`, labelOf(trace, step));
  if (log) return item(["ERROR", "CRITICAL"].includes(log.level) ? "log severe" : "log", shortened(log.text.split("\n")[0]));
  return item("frame", `frame ${trace.moments[moment].revision}`);
}

function nodeItem(node, index, depth) {
  const states = ["checked", "disabled", "expanded", "focused", "selected"].filter((state) => node.state?.[state]);
  const item = listItem(
    "treeitem", `node-${index}`, node.state?.hidden ? "unseen" : "",
    element("span", "role", node.role),
    node.name ? ` ${literal(shortened(node.name))}` : element("span", "type", ` ${node.frameworkType ?? ""}`),
    element("span", "states", states.map((state) => ` [${state}]`).join("")),
    node.value?.value ? `: ${literal(shortened(node.value.value))}` : "",
  );
  item.ariaLevel = depth + 1;
  item.style.setProperty("--depth", depth);
  return item;
}
