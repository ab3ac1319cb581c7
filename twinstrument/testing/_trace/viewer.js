// The page's state, and what changes it.

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const SIDES = ["before", "after", "difference"];
const PANELS = ["timeline", "step", "tree"];
const MOST_FRAMES_LISTED_AT_FIRST = 200;
const NO_MOMENT = { columns: 80, rows: [] };

class Viewer {
  constructor(trace) {
    Object.assign(this, { trace, selected: null, hovered: null, cell: null, zoom: "auto" });
    describeTest(trace);
    ui("show-frames").checked = trace.moments.length <= MOST_FRAMES_LISTED_AT_FIRST;
    ui("logs-option").hidden = !trace.logs.length;
    ui("show-tree").checked = trace.moments.some((moment) => moment.roots?.length);
    this.wireLists();
    this.wireScreen();
    this.wireControls();
    wireComparison();
    this.list(firstShown(trace));
    ui("timeline").focus({ preventScroll: true });
  }

  wireLists() {
    wireList(ui("timeline"), () => this.at, (index) => this.show(index));
    wireList(ui("tree"), () => this.listed.indexOf(this.selected), (index) => this.select(this.listed[index]));
    ui("tree").addEventListener("mousemove", ({ target }) =>
      this.hover(this.listed[[...ui("tree").children].indexOf(target.closest("li"))]),
    );
    ui("tree").addEventListener("mouseleave", () => this.hover(null));
  }

  // Only a click or a key selects, so the way to the copy button may cross any node.
  wireScreen() {
    ui("screen").addEventListener("mousemove", (event) => this.hover(this.nodeOf(this.cellUnder(event))));
    ui("screen").addEventListener("mouseleave", () => this.hover(null));
    ui("screen").addEventListener("click", (event) => this.point(this.cellUnder(event)));
    ui("screen").addEventListener("keydown", (event) => {
      if (!(event.key in ARROWS)) return;
      event.preventDefault();
      const [down, right] = ARROWS[event.key];
      const from = this.cell ?? this.selectedText() ?? this.moment.cursor ?? [0, 0];
      const [row, column, width] = characterAt(this.trace, this.moment, from);
      this.point(right ? [row, column + (right > 0 ? width : -1)] : [row + down, from[1]]);
    });
  }

  wireControls() {
    const on = (id, event, act) => ui(id).addEventListener(event, act);
    const change = (changes) => Object.assign(this, changes).draw();
    for (const id of ["grid", "layout", ...PANELS]) on(`show-${id}`, "change", () => this.draw());
    for (const side of ["before", "after"]) on(side, "click", () => change({ side }));
    on("difference", "click", () => {
      const difference = this.side === "difference" ? this.difference + 1 : 0;
      if (this.step?.comparison) change({ side: "difference", difference });
    });
    for (const id of ["frames", "logs"]) on(`show-${id}`, "change", () => this.list(this.cause));
    on("zoom-fit", "click", () => change({ zoom: "fit" }));
    on("zoom-in", "click", () => change({ zoom: Math.min(FONTS.largest, this.fontSize + 2) }));
    on("zoom-out", "click", () => change({ zoom: Math.max(FONTS.smallest, this.fontSize - 2) }));
    addEventListener("resize", () => this.draw());
    on("copy", "click", () => {
      getSelection().selectAllChildren(ui("locator"));
      // Unlike the Clipboard API, this also works on a page that a CI server sends over HTTP.
      if (document.execCommand("copy")) ui("copy").textContent = "Copied";
    });
    const buttons = {
      g: "show-grid", l: "show-layout", f: "show-frames", 1: "show-timeline", 2: "show-step", 3: "show-tree",
      b: "before", a: "after", d: "difference", "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", 0: "zoom-fit",
    };
    addEventListener("keydown", ({ key, metaKey, ctrlKey, altKey }) => {
      if (metaKey || (ctrlKey && !altKey)) return;
      if (key === "[" || key === "]") this.show(clamp(this.at + (key === "[" ? -1 : 1), this.entries.length - 1));
      else if (key in buttons) ui(buttons[key]).click();
    });
  }

  list(step) {
    this.entries = entriesOf(this.trace, ui("show-frames").checked, ui("show-logs").checked);
    ui("timeline").replaceChildren(...this.entries.map((entry, index) => entryItem(this.trace, entry, index)));
    this.show(this.entries.findIndex((entry) => entry.step === step));
  }

  show(index) {
    this.at = index;
    this.step = this.entries[index].step;
    this.cause = this.entries.slice(0, index + 1).findLast(({ step }) => step)?.step ?? this.trace.steps[0];
    Object.assign(this, { cell: null, side: this.step?.comparison ? "difference" : "after", difference: 0 });
    const { log } = this.entries[index];
    describeStep(this.trace, log ? null : this.cause, log); // a frame keeps the step that it is listed under
    this.draw(true);
  }

  draw(isNewEntry = false) {
    const { trace, step } = this;
    for (const panel of PANELS) ui(`${panel}-panel`).hidden = !ui(`show-${panel}`).checked;
    markChosen(ui("timeline"), this.at);
    this.moment = trace.moments[step ? step[this.side === "before" ? "before" : "after"] : this.entries[this.at].moment] ?? NO_MOMENT;
    this.nodes = nodesOf(trace, this.moment);
    this.hovered = null;
    const byId = (id) => this.nodes.find((node) => node.id === id);
    this.targets = (step?.target?.ids ?? []).map(byId).filter(Boolean);

    ui("sides").hidden = !step;
    for (const side of SIDES) ui(side).ariaPressed = side === this.side;
    const comparison = this.side === "difference" && step.comparison;
    ui("difference").hidden = !step?.comparison;
    ui("comparison").hidden = !comparison;
    for (const id of ["stage", "selection"]) ui(id).hidden = Boolean(comparison);
    ui("zoom-fit").ariaPressed = this.zoom === "fit";
    fill("moment", comparison ? captionOf(comparison) : this.caption());
    fill("notice", ...this.notices((step?.target?.near_misses ?? []).map(byId).filter(Boolean)));
    const hasGrid = ui("show-grid").checked && this.moment.hasMouse && this.moment.onViewport;
    ui("grid").replaceChildren(...(hasGrid ? gridOf(trace, this.moment) : []));

    const isListed = (node) => ui("show-layout").checked || !isAnonymous(node) || this.targets.includes(node);
    this.listed = this.nodes.filter(isListed);
    const depthOf = (node) => [...ancestorsOf(node)].filter(isListed).length;
    ui("tree").replaceChildren(...this.listed.map((node, at) => nodeItem(node, at, depthOf(node))));
    for (const node of this.targets) ui("tree").children[this.listed.indexOf(node)].classList.add("target");

    // A step with a locator selects what that found, and nothing in its place.
    const kept = isNewEntry && step ? null : byId(this.selected?.id);
    const own = step?.target ? this.targets[0] : this.nodes.find((node) => node.state?.focused);
    this.describe(kept ?? own ?? null); // first, as it may take room from the screen
    this.fontSize = paintScreen(trace, ui("stage"), this.moment, this.zoom);
    this.mark(".visible", ".match", ".cursor");
    if (comparison) {
      this.fontSize = paintComparison(trace, comparison, this.zoom);
      revealDifference(this.difference);
    }
  }

  caption() {
    const { revision, isFrame, columns, rows } = this.moment;
    if (this.moment === NO_MOMENT) return "This screen is older than those that were kept";
    const tree = isFrame ? `frame ${revision}` : revision ? `written since frame ${revision}` : "no tree";
    return `${columns}×${rows.length}, ${tree}`;
  }

  notices(nearMisses) {
    const { onViewport, hasMouse, roots } = this.moment;
    const target = this.step?.target;
    const matches = target && target.ids.length + target.runs.length;
    const notices = [];
    if (ui("show-grid").checked && !hasMouse) notices.push("The app has the mouse off, so no press reaches any node. ");
    else if (ui("show-grid").checked && !roots?.length) notices.push("There is no tree, so it is not known where a press would go. ");
    if (onViewport === false && roots.length) notices.push("It is not known where the nodes are on the terminal. ");
    if (matches > 1) notices.push(`The locator has ${matches} matches. `);
    if (matches === 0) notices.push(`The locator has no match.${nearMisses.length ? " Near misses:" : ""}`);
    if (target?.ids.length && !this.targets.length) notices.push("What the locator found is not in this tree.");
    for (const node of nearMisses.slice(0, 3)) {
      const button = element("button", "", `${node.role} ${literal(node.name.slice(0, 30))}`);
      button.addEventListener("click", () => this.select(node));
      notices.push(button);
    }
    return notices;
  }

  cellUnder({ clientX, clientY }) {
    const { top, left, width, height } = ui("screen").getBoundingClientRect();
    const { rows, columns } = this.moment;
    return [Math.floor(((clientY - top) / height) * rows.length), Math.floor(((clientX - left) / width) * columns)];
  }

  // With the hit grid on, a cell's node is the one that a press would reach.
  nodeOf(cell) {
    if (!this.moment.onViewport) return null;
    if (ui("show-grid").checked && this.moment.hasMouse) {
      const recipient = recipientAt(this.trace, this.moment, ...cell);
      return this.nodes.find(({ id }) => id === recipient) ?? null;
    }
    const painted = nodeAt(this.nodes, ...cell);
    return painted && ([painted, ...ancestorsOf(painted)].find((each) => this.listed.includes(each)) ?? painted);
  }

  point([row, column]) {
    this.cell = [clamp(row, this.moment.rows.length - 1), clamp(column, this.moment.columns - 1)];
    this.describe(this.nodeOf(this.cell));
    this.mark(".pointer");
  }

  hover(node) {
    if ((node ?? null) === this.hovered) return;
    this.hovered = node ?? null;
    this.mark();
  }

  select(node) {
    this.cell = null;
    this.describe(node);
    this.mark(".visible");
  }

  describe(node) {
    this.selected = node;
    let hint = this.nodes.length ? "Click a cell, or a node in the tree, for its locator." : "There are no nodes.";
    if (node) hint = node.locator === null ? "No locator is certain to find this node alone." : "This trace is too long to have locators for every frame.";
    fill("hint", !node?.locator && hint);
    fill("locator", node?.locator);
    fill("copy", node?.locator && "Copy locator");
    ui("details").hidden = !node;
    const rows = node ? factsOf(node).map((cells) => element("tr", "", ...cells.map((text) => element("td", "", text)))) : [];
    ui("facts").replaceChildren(...rows);
    markChosen(ui("tree"), this.listed.indexOf(node)); // last, as the facts take room from the list
  }

  selectedText() {
    const box = this.moment.onViewport && this.selected?.visible;
    return box ? textIn(this.trace, this.moment, box) : null;
  }

  // Draw the marks, and scroll to the first that there is of these.
  mark(...revealed) {
    const { cursor, onViewport } = this.moment;
    const { step, selected } = this;
    const judged = step?.kind === "action" && !step.error ? "before" : "after";
    const ofNodes = [
      ...this.targets.filter((node) => node !== selected).map((node) => ["match", node.visible]),
      ["intended", selected?.intended],
      ["visible", selected?.visible],
      ["text", this.selectedText()],
      ["hovered", this.hovered?.visible],
    ];
    const marks = [
      ...(onViewport ? ofNodes : []),
      ...(this.side === judged ? (step?.target?.runs ?? []) : []).map((box) => ["match", box]),
      ["cursor", cursor && characterAt(this.trace, this.moment, cursor)],
      ["pointer", this.cell && characterAt(this.trace, this.moment, this.cell)],
    ];
    ui("marks").replaceChildren(...marks.filter(([, box]) => box?.[2] && box[3]).map(([name, box]) => boxOf(name, box)));
    const box = revealed.map((name) => ui("marks").querySelector(name)).find(Boolean);
    if (box) reveal(box);
    if (box?.matches(".visible")) reveal(ui("marks").querySelector(".text")); // the box may be too big for its text to show
  }
}

readTrace().then((trace) => new Viewer(trace));
