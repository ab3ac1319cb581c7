// NOT RUN: Termwright's npm packages were not available to us. The options follow its published
// source, and may need adjusting to the version that you install.
// Run `twinstrument build` first, and set PYTHON to the absolute path of the interpreter.
import { fileURLToPath } from "node:url";
import { runAdapterConformance } from "@termwright/conformance";

const app = fileURLToPath(new URL("../urwid/order.py", import.meta.url));
const python = process.env.PYTHON ?? "python3";

await runAdapterConformance({
  name: "twinstrument (urwid)",
  spawn: () => ({
    command: [python, "-m", "twinstrument.run", app],
    // The suite that we read counts only `semantic-full` messages.
    env: { TWINSTRUMENT_DELTAS: "0" },
  }),
  // No `baseline`: urwid 5.4.0's start-up bytes vary with when the terminal answers its queries.
  // `twinstrument conform` makes that comparison, and answers only while the app is idle.
  ready: "Choose an item",
  interaction: { input: "Z", expect: "Customer: Z" },
  quit: { input: "\u001b[21~", exitCode: 3 }, // F10
  columns: 80,
  rows: 24,
});
