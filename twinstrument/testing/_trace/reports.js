// A step's long texts, arranged so that what matters is in view.

const SECTION_START = /(?<=\n\n)(?=\S.*:\n  )/;
const FRAME_OR_LINE = /^([ |]+)File "(.*)", line \d.*\n?(?:\1  .*\n?)*|.+\n?|\n/gm;
const STANDARD_LIBRARY = /^<frozen |\/lib\w*\/python\d[^/]*\/(?!(site|dist)-packages\/)/;
const FRAMEWORK = /-packages\/(urwid|prompt_toolkit|questionary|InquirerPy)\/|\/twinstrument\/(channel|loader|probes)\//;
const INSTALLED = /\/(site|dist)-packages\//;

// The reason and each section have a box, so that none pushes the next out of view.
function errorOf({ error, label }) {
  const brief = error.replace(label, () => shortened(label));
  return brief.split(SECTION_START).map((part) => element("pre", "", part.trimEnd()));
}

// An installed package counts as the app only where no frame is outside one.
function tracebackOf(text) {
  const parts = [...text.matchAll(FRAME_OR_LINE)].map(([lines, , file]) => ({ lines, file }));
  const candidates = parts.filter(({ file }) => file && !STANDARD_LIBRARY.test(file) && !FRAMEWORK.test(file));
  const outside = candidates.filter(({ file }) => !INSTALLED.test(file));
  const own = new Set(outside.length ? outside : candidates);
  const boxes = [];
  for (const part of parts) {
    const box = element("pre", own.has(part) ? "own" : "", part.lines);
    if (!part.file || !own.size || own.has(part)) {
      boxes.push(box);
      continue;
    }
    if (boxes.at(-1)?.tagName !== "DETAILS") boxes.push(element("details", "", element("summary", "")));
    const fold = boxes.at(-1);
    fold.append(box);
    fold.firstChild.textContent = `${counted(fold.children.length - 1, "frame")} in libraries`;
  }
  return boxes;
}

// Show the end of the traceback, but never at the cost of the app's innermost frame.
function revealCrash() {
  const crash = ui("crash");
  crash.scrollTop = crash.scrollHeight;
  const frame = [...crash.querySelectorAll(".own")].at(-1);
  if (frame) crash.scrollTop += Math.min(0, frame.getBoundingClientRect().top - crash.getBoundingClientRect().top);
}

// An exception of the test's own may be about the output that it last got.
function describeOutput(trace, step) {
  const isOutside = step?.kind === "failure" && step.stack.length;
  const earlier = isOutside ? trace.steps.slice(0, trace.steps.indexOf(step)) : [];
  const source = [...earlier, step].findLast((each) => typeof each?.output === "string");
  const whole = trace.outputs[source?.wholeOutput];
  const button = whole && element("button", "", `Show all ${whole.split("\n").length.toLocaleString("en")} lines`);
  if (button) {
    button.addEventListener("click", () => {
      fill("output", whole);
      button.remove();
    });
  }
  fill("output-title", source && (source === step ? "Output" : `Output of ${shortened(source.label)}`), button);
  fill("output", source && (source.output || "(nothing)"));
}
