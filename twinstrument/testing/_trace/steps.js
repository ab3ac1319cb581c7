// Describe the test in the header, and one step above the screen.

const PHASES = { setup: "The test's setup failed here", call: "The test failed here", teardown: "The test's teardown failed here" };

function appName(trace, index) {
  return trace.apps.length > 1 ? `App ${index + 1}: ${trace.apps[index].title}` : trace.title;
}

function appLink(trace, index) {
  const { link } = trace.apps[index];
  const name = appName(trace, index);
  return Object.assign(element(link ? "a" : "span", "", name), link ? { href: link } : { ariaCurrent: "page" });
}

function labelOf(trace, step) {
  if (step.failedIn !== null) return shortened(`${appName(trace, step.failedIn)}: ${step.label}`);
  return shortened((step.kind === "failure" && step.stack[0]?.source) || step.label);
}

function describeTest(trace) {
  const own = appName(trace, trace.apps.findIndex(({ link }) => !link));
  const frames = trace.moments.filter((moment) => moment.isFrame).length;
  const dropped = trace.dropped ? `; the first ${trace.dropped} screens are left out` : "";
  document.title = [trace.test, own, "twinstrument trace"].filter(Boolean).join(" · ");
  fill("title", trace.test ?? trace.title);
  fill("outcome", trace.outcome);
  ui("outcome").dataset.outcome = trace.outcome;
  fill("apps", ...(trace.test ? trace.apps.map((_, index) => appLink(trace, index)) : []));
  fill("summary", `${counted(trace.steps.length, "step")}, ${counted(frames, "frame")}${dropped}`);
}

function placeIn({ file, line, function: name, source }, prefix, suffix = "") {
  return [element("div", "place", `${prefix}${file}:${line} in ${name}${suffix}`), element("pre", "", source)];
}

function verdictOf(trace, step) {
  if (!step?.error) return [];
  if (toneOf(trace, step) === "caught") return ["This error was caught: it did not fail the test"];
  const verdict = PHASES[step.failsTestIn] ?? "The last step failed";
  return step.failedIn === null ? [verdict] : [`${verdict}, in a step of `, appLink(trace, step.failedIn)];
}

// What fails at the end of a test has no line of its own, so it is placed after the last action.
function whereOf(trace, step) {
  if (step?.stack.length) return placeIn(step.stack[0], "", step.took ? `, took ${step.took} ms` : "");
  const earlier = step?.kind === "failure" ? trace.steps.slice(0, trace.steps.indexOf(step)) : [];
  const action = earlier.findLast(({ kind, stack }) => ["launch", "action"].includes(kind) && stack.length);
  return action ? placeIn(action.stack[0], "after ") : [step && element("pre", "", step.label)];
}

function describeStep(trace, step, log) {
  const callers = step?.stack.slice(1) ?? [];
  fill("record", log?.text);
  fill("where", ...whereOf(trace, step));
  fill("verdict", ...verdictOf(trace, step));
  fill("error", ...(step?.error ? errorOf(step) : []));
  fill("crash-title", step?.tracebacks.length && "The app's traceback");
  fill("crash", ...(step?.tracebacks ?? []).flatMap(tracebackOf));
  describeOutput(trace, step);
  fill("callers", ...callers.map((at) => element("div", "caller", ...placeIn(at, "called from "))));
  ui("step-panel").className = `${toneOf(trace, step)} ${step?.error?.includes("\n\nStill at work") ? "has-work" : ""}`;
  for (const id of ["step-panel", "error", "output"]) ui(id).scrollTop = 0;
  revealCrash();
}
