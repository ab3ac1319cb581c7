// The shortest locator that finds one node alone. It follows the matching of queries.py.

const LONGEST_NAME = 40;
const normalized = (text) => text.trim().split(/\s+/).join(" ").normalize("NFC");
// Upper then lower case folds as Python's casefold does, or further, which is the safe side.
const folded = (text) => normalized(text).toUpperCase().toLowerCase().replaceAll("ς", "σ");

// A string literal for Python, with nothing in it that a terminal or an editor would act on.
function literal(text) {
  return JSON.stringify(text).replace(
    /[\u007f-\u009f\u200e\u200f\u2028-\u202e\u2066-\u2069]/g,
    (character) => "\\u" + character.charCodeAt(0).toString(16).padStart(4, "0"),
  );
}

// Each way to ask for the node, as [source, test], the most telling first.
function stepsFor(node) {
  const steps = [];
  const hidden = node.displayed ? "" : ", include_hidden=True";
  const byRole = (options, named) => [
    `get_by_role(${literal(node.role)}${options}${hidden})`,
    (other) => other.role === node.role && (hidden || other.displayed) && named(other.name),
  ];
  if (node.testId) {
    steps.push([`get_by_test_id(${literal(node.testId)})`, (other) => other.testId === node.testId]);
  }
  if (node.name && !node.name.includes("•••")) {
    const start = [...node.name].slice(0, LONGEST_NAME).join("").trim();
    const part = folded(start);
    steps.push(byRole(`, name=${literal(start)}`, (name) => folded(name).includes(part)));
    const whole = normalized(node.name);
    steps.push(byRole(`, name=${literal(node.name)}, exact=True`, (name) => normalized(name) === whole));
  } else if (node.role !== "generic") {
    steps.push(byRole("", () => true));
  }
  if (!node.name && node.frameworkType) {
    const type = node.frameworkType;
    steps.push([`get_by_type(${literal(type)})`, (other) => other.frameworkType === type]);
  }
  return steps.length ? steps : [byRole("", () => true)];
}

function locatorFor(node, nodes) {
  const shortest = (sources) => "app." + sources.sort((a, b) => a.length - b.length)[0];
  const steps = stepsFor(node).map(([source, test]) => [source, nodes.filter(test)]);
  const alone = steps.filter(([, found]) => found.length === 1).map(([source]) => source);
  if (alone.length) return shortest(alone);

  const nested = [];
  for (const above of ancestorsOf(node)) {
    if (isAnonymous(above)) continue;
    for (const [outer, test] of stepsFor(above)) {
      for (const [inner, found] of steps) {
        const within = found.filter((other) => [...ancestorsOf(other)].some(test));
        if (within.length === 1) nested.push(`${outer}.${inner}`);
      }
    }
  }
  if (nested.length) return shortest(nested);
  return shortest(steps.map(([source, found]) => `${source}.nth(${found.indexOf(node)})`));
}
