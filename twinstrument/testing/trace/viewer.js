// The page's state, and what changes it.

const ui = (id) => document.getElementById(id);
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const LIST_KEYS = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity };
const LONGEST_LABEL = 120;
const clamp = (value, last) => Math.max(0, Math.min(value, last));
const placeOf = (box) => (box ? `${box[2]}×${box[3]} at row ${box[0]}, column ${box[1]}` : "none");

function markChosen(list, index) {
  list.querySelector('[aria-selected="true"]')?.setAttribute("aria-selected", "false");
  const item = list.children[index];
  item?.setAttribute("aria-selected", "true");
  item?.scrollIntoView({ block: "nearest" });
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
  const listed = ["role", "name", "value", "state", "visible", "intended", "parent", "displayed", "p", "px"];
  for (const [field, fact] of Object.entries(node)) {
    if (!listed.includes(field)) facts.push([field, typeof fact === "string" ? literal(fact) : JSON.stringify(fact)]);
  }
  return facts.map(([label, text, field]) => [label, text, sourceOf(node, field ?? label)]);
}

class Viewer {
  constructor(trace) {
    Object.assign(this, { trace, entries: entriesOf(trace), selected: null, hovered: null, cell: null });
    const failure = this.entries.findIndex(({ step }) => step?.error);
    const frames = trace.moments.filter((moment) => moment.roots).length;
    const dropped = trace.dropped ? `; the first ${trace.dropped} are left out` : "";
    document.title = `${trace.title} · twinstrument trace`;
    ui("title").textContent = trace.title;
    ui("summary").textContent = `${trace.steps.length} steps, ${frames} frames${dropped}`;
    for (const [index, entry] of this.entries.entries()) ui("timeline").append(this.entryItem(entry, index));
    this.wire();
    const lastTree = this.entries.findLastIndex(({ moment }) => trace.moments[moment]?.roots?.length);
    this.show([failure, lastTree, this.entries.length - 1].find((index) => index >= 0) ?? 0);
    ui("timeline").focus();
  }

  entryItem({ step, moment }, index) {
    const { ms, revision } = step ?? this.trace.moments[moment];
    const label = step?.label ?? (revision ? `frame ${revision}` : "screen, without a frame");
    const kind = step ? `${step.kind} ${step.error ? "failed" : ""}` : "frame";
    return listItem("option", `entry-${index}`, kind, element("span", "time", `${ms} ms`), label);
  }

  wire() {
    wireList(ui("timeline"), () => this.at, (index) => this.show(index));
    wireList(ui("tree"), () => this.listed.indexOf(this.selected), (index) => this.select(this.listed[index]));
    const hover = (node) => {
      this.hovered = node ?? null;
      this.mark();
    };
    ui("tree").addEventListener("mousemove", ({ target }) =>
      hover(this.listed[[...ui("tree").children].indexOf(target.closest("li"))]),
    );
    ui("tree").addEventListener("mouseleave", () => hover(null));
    // A click keeps the selection while the pointer travels to the button.
    ui("screen").addEventListener("mousemove", (event) => this.pinned || this.point(this.cellUnder(event)));
    ui("screen").addEventListener("click", (event) => {
      this.point(this.cellUnder(event));
      this.pinned = true;
    });
    ui("screen").addEventListener("mouseleave", () => (this.pinned = false));
    ui("screen").addEventListener("keydown", (event) => {
      if (!(event.key in ARROWS)) return;
      event.preventDefault();
      const [[row, column], [down, right]] = [this.cell ?? [0, 0], ARROWS[event.key]];
      this.point(this.cell ? [row + down, column + right] : [0, 0]);
    });
    for (const id of ["show-grid", "show-layout"]) ui(id).addEventListener("change", () => this.show(this.at));
    addEventListener("resize", () => this.show(this.at));
    ui("copy").addEventListener("click", () => {
      getSelection().selectAllChildren(ui("locator"));
      // Unlike the Clipboard API, this also works on a page that a CI server sends over HTTP.
      if (document.execCommand("copy")) ui("copy").textContent = "Copied";
    });
    const shortcuts = {
      g: () => ui("show-grid").click(),
      l: () => ui("show-layout").click(),
      "[": () => this.show(clamp(this.at - 1, this.entries.length - 1)),
      "]": () => this.show(clamp(this.at + 1, this.entries.length - 1)),
    };
    addEventListener("keydown", (event) => event.metaKey || (event.ctrlKey && !event.altKey) || shortcuts[event.key]?.());
  }

  cellUnder({ clientX, clientY }) {
    const { top, left, width, height } = ui("cells").getBoundingClientRect();
    const { rows, columns } = this.moment;
    return [Math.floor(((clientY - top) / height) * rows.length), Math.floor(((clientX - left) / width) * columns)];
  }

  show(index) {
    const { step, moment } = this.entries[index] ?? {};
    this.at = index;
    this.moment = this.trace.moments[moment] ?? { columns: 80, rows: [] };
    this.nodes = nodesOf(this.trace, this.moment);
    this.hovered = null;
    markChosen(ui("timeline"), index);
    const { revision, columns, rows, onViewport } = this.moment;
    const caveat = onViewport === false ? "; its first row on the terminal is not known" : "";
    ui("moment").textContent = `${columns}×${rows.length}, ${revision ? `frame ${revision}` : "no frame"}${caveat}`;
    ui("error").hidden = !step?.error;
    ui("error").textContent = step?.error ?? "";
    ui("output").hidden = typeof step?.output !== "string";
    ui("output").textContent = step?.output || "(nothing)";
    paintScreen(this.trace, this.moment, ui("screen"), ui("cells"));
    ui("grid").replaceChildren(...(ui("show-grid").checked ? gridOf(this.trace, this.moment) : []));

    const isListed = (node) => ui("show-layout").checked || !isAnonymous(node);
    this.listed = this.nodes.filter(isListed);
    const depthOf = (node) => [...ancestorsOf(node)].filter(isListed).length;
    ui("tree").replaceChildren(...this.listed.map((node, at) => this.nodeItem(node, at, depthOf(node))));
    const same = this.nodes.find((node) => node.id === this.selected?.id);
    this.select(same ?? this.nodes.find((node) => node.state?.focused) ?? null);
  }

  nodeItem(node, index, depth) {
    const states = ["checked", "disabled", "expanded", "focused", "selected"].filter((state) => node.state?.[state]);
    const short = (text) => literal(text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL)}…` : text);
    const item = listItem(
      "treeitem", `node-${index}`, node.state?.hidden ? "unseen" : "",
      element("span", "role", node.role),
      node.name ? ` ${short(node.name)}` : element("span", "type", ` ${node.frameworkType ?? ""}`),
      element("span", "states", states.map((state) => ` [${state}]`).join("")),
      node.value?.value ? `: ${short(node.value.value)}` : "",
    );
    item.ariaLevel = depth + 1;
    item.style.setProperty("--depth", depth);
    return item;
  }

  // With the hit grid on, a cell's node is the one that a press would reach.
  point([row, column]) {
    this.cell = [clamp(row, this.moment.rows.length - 1), clamp(column, this.moment.columns - 1)];
    const recipient = recipientAt(this.trace, this.moment, ...this.cell);
    const painted = this.moment.onViewport ? nodeAt(this.nodes, ...this.cell) : null;
    const node = ui("show-grid").checked
      ? this.nodes.find(({ id }) => id === recipient)
      : painted && ([painted, ...ancestorsOf(painted)].find((each) => this.listed.includes(each)) ?? painted);
    if ((node ?? null) === this.selected) this.mark();
    else this.select(node ?? null);
  }

  select(node) {
    this.selected = node;
    markChosen(ui("tree"), this.listed.indexOf(node));
    ui("hint").hidden = Boolean(node);
    ui("selection").hidden = !node;
    if (node) {
      ui("locator").textContent = locatorFor(node, this.nodes);
      ui("copy").textContent = "Copy locator";
      const rows = factsOf(node).map((cells) => element("tr", "", ...cells.map((text) => element("td", "", text))));
      ui("facts").replaceChildren(...rows);
    }
    this.mark();
  }

  mark() {
    const node = this.moment.onViewport ? (this.hovered ?? this.selected) : null;
    const { cursor } = this.moment;
    const marks = {
      cursor: cursor && [...cursor, 1, 1],
      intended: node?.intended,
      visible: node?.visible,
      pointer: this.cell && [...this.cell, 1, 1],
    };
    const drawn = Object.entries(marks).filter(([, box]) => box && box[2] && box[3]);
    ui("marks").replaceChildren(...drawn.map(([name, box]) => boxOf(name, box)));
  }
}

readTrace().then((trace) => new Viewer(trace));
