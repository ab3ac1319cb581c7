// The two screens of a failed to_match_screen, one above the other.

const COMPARED = ["expected", "actual"];

function captionOf({ differences }) {
  if (!differences.length) return "No cell differs";
  const count = differences.reduce((sum, [, , width]) => sum + width, 0);
  const [row, column] = differences[0];
  return `${counted(count, "cell")} ${count === 1 ? "differs:" : "differ, from"} row ${row}, column ${column}`;
}

// Both get the smaller font, so that their columns line up. Returns its size.
function paintComparison(trace, comparison, zoom) {
  const paint = (side, size) => paintScreen(trace, ui(side), comparison[side], size);
  const size = Math.min(...COMPARED.map((side) => paint(side, zoom)));
  for (const side of COMPARED) {
    paint(side, size);
    ui(side).querySelector(".marks").replaceChildren(...comparison.differences.map((box) => boxOf("differs", box)));
  }
  return size;
}

function revealDifference(index) {
  for (const side of COMPARED) {
    const boxes = ui(side).querySelectorAll(".differs");
    if (boxes.length) reveal(boxes[index % boxes.length]);
  }
}

// Whichever the user scrolls, the other follows as far as it can.
function wireComparison() {
  for (const [side, other] of [COMPARED, COMPARED.toReversed()]) {
    ui(side).addEventListener("scroll", () => {
      if (ui(side).matches(":hover, :focus")) ui(other).scrollTo(ui(side).scrollLeft, ui(side).scrollTop);
    });
  }
}
