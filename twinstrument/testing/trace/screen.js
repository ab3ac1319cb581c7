// Paint the terminal. An app's text only ever becomes a text node.

const XTERM_COLOURS = [
  "#000000", "#cd0000", "#00cd00", "#cdcd00", "#0000ee", "#cd00cd", "#00cdcd", "#e5e5e5",
  "#7f7f7f", "#ff0000", "#00ff00", "#ffff00", "#5c5cff", "#ff00ff", "#00ffff", "#ffffff",
];
const GLYPH_ASPECT = 0.61; // width to size, of the usual monospace fonts
const [SMALLEST_FONT, LARGEST_FONT] = [7, 15];

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function colourOf(colour, fallback) {
  if (colour === null) return fallback;
  if (Array.isArray(colour)) return `rgb(${colour})`;
  if (colour < 16) return XTERM_COLOURS[colour];
  if (colour >= 232) return `rgb(${Array(3).fill(8 + (colour - 232) * 10)})`;
  const levels = [36, 6, 1].map((unit) => Math.floor((colour - 16) / unit) % 6);
  return `rgb(${levels.map((level) => level && 55 + level * 40)})`;
}

function runOf([foreground, background, flags], text, width) {
  const span = element("span", "", text);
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

function paintScreen(trace, moment, screen, cells) {
  const fitting = (screen.parentElement.clientWidth - 16) / moment.columns / GLYPH_ASPECT;
  screen.style.fontSize = `${Math.max(SMALLEST_FONT, Math.min(LARGEST_FONT, Math.floor(fitting)))}px`;
  screen.style.width = `${moment.columns}ch`;
  cells.replaceChildren(...moment.rows.map((index) => rowOf(trace, trace.rows[index])));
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
