// Paint the terminal. An app's text only ever becomes a text node.

const XTERM_COLOURS = [
  "#000000", "#cd0000", "#00cd00", "#cdcd00", "#0000ee", "#cd00cd", "#00cdcd", "#e5e5e5",
  "#7f7f7f", "#ff0000", "#00ff00", "#ffff00", "#5c5cff", "#ff00ff", "#00ffff", "#ffffff",
];
const FONTS = { smallest: 3, readable: 10, usual: 16, largest: 32 };
const STAGE_PADDING = 12;

function colourOf(colour, fallback) {
  if (colour === null) return fallback;
  if (Array.isArray(colour)) return `rgb(${colour})`;
  if (colour < 16) return XTERM_COLOURS[colour];
  if (colour >= 232) return `rgb(${Array(3).fill(8 + (colour - 232) * 10)})`;
  const levels = [36, 6, 1].map((unit) => Math.floor((colour - 16) / unit) % 6);
  return `rgb(${levels.map((level) => level && 55 + level * 40)})`;
}

function runOf([foreground, background, flags], text, width) {
  const span = element("span", "", Object.assign(element("bdo", "", text), { dir: "ltr" }));
  const has = (flag) => flags.includes(flag);
  const colours = [colourOf(foreground, XTERM_COLOURS[7]), colourOf(background, XTERM_COLOURS[0])];
  const [ink, paper] = has("inverse") ? colours.reverse() : colours;
  Object.assign(span.style, {
    width: `${width}ch`,
    color: has("invisible") ? paper : has("faint") ? `color-mix(in srgb, ${ink} 60%, ${paper})` : ink,
    backgroundColor: paper,
    fontWeight: has("bold") ? "bold" : "",
    fontStyle: has("italic") ? "italic" : "",
    textDecoration: `${has("underline") ? "underline" : ""} ${has("strikethrough") ? "line-through" : ""}`,
  });
  return span;
}

// Outside ASCII a font's widths cannot be trusted, so each such cell gets a box of its own.
function rowOf(trace, runs) {
  const spans = runs.flatMap(([index, cells]) => {
    const style = trace.styles[index];
    if (typeof cells === "string") return [runOf(style, cells, cells.length)];
    return cells.flatMap((cell, at) => (cell ? [runOf(style, cell, cells[at + 1] === "" ? 2 : 1)] : []));
  });
  return element("div", "", ...spans);
}

function boxOf(className, [row, column, width, height]) {
  const box = element("div", className);
  Object.assign(box.style, { top: `${row}lh`, left: `${column}ch`, width: `${width}ch`, height: `${height}lh` });
  return box;
}

// `zoom` is a font size, "fit", or "auto": fit, but no smaller than can be read. Returns the size.
function paintScreen(trace, stage, { columns, rows }, zoom) {
  const [screen, cells] = [".screen", ".cells"].map((each) => stage.querySelector(each));
  const { scrollLeft, scrollTop } = stage;
  const resize = (size) => Object.assign(screen.style, { fontSize: `${size}px`, lineHeight: `${Math.round(size * 1.17)}px` });
  const fits = () =>
    screen.offsetWidth <= stage.offsetWidth - STAGE_PADDING && screen.offsetHeight <= stage.offsetHeight - STAGE_PADDING;
  cells.replaceChildren(); // measuring is then cheap
  Object.assign(screen.style, { width: `${columns}ch`, height: `${rows.length}lh` });
  let size = typeof zoom === "number" ? zoom : FONTS.usual;
  const least = { auto: FONTS.readable, fit: FONTS.smallest }[zoom] ?? size;
  for (resize(size); size > least && !fits(); ) resize(--size);
  cells.replaceChildren(...rows.map((index) => rowOf(trace, trace.rows[index])));
  stage.scrollTo(scrollLeft, scrollTop);
  return size;
}

// Scroll a box of the screen into its stage's view. One that is too big shows its start.
function reveal(box) {
  const stage = box.closest(".stage");
  const [outer, inner] = [stage, box].map((each) => each.getBoundingClientRect());
  const distance = (start, whole, room) => {
    const length = whole > room * 0.8 ? room / 4 : whole;
    return start >= 0 && start + length <= room ? 0 : start - (room - length) / 2;
  };
  stage.scrollBy(
    distance(inner.left - outer.left, inner.width, stage.clientWidth),
    distance(inner.top - outer.top, inner.height, stage.clientHeight),
  );
}

function gridOf(trace, moment) {
  const hues = new Map();
  return (moment.hits ?? []).flatMap((index, row) =>
    trace.hits[index].map(([column, width, recipient]) => {
      if (!hues.has(recipient)) hues.set(recipient, hues.size * 137.5); // the golden angle
      const box = boxOf("", [row, column, width, 1]);
      box.style.background = `hsl(${hues.get(recipient)} 85% 55%)`;
      return box;
    }),
  );
}
