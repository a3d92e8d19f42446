const trial = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
const names = JSON.parse(process.argv[1]);
const calls = trial.tool_calls.map((call) => ({
  name: names[call.name] ?? call.name.replace(/^mcp__(.+?)__/, "$1-"),
  arguments: { path: call.input?.file_path, ...call.input },
  success: call.success,
}));
try {
  const holds = new Function("output", "duration_ms", "tool_calls", "errors", `return (${process.argv[2]}\n)`);
  process.exitCode = holds(trial.reply, trial.duration_ms, calls, []) ? 0 : 1;
} catch (error) {
  console.error(String(error));
  // 126 leaves the check unmeasured, since the fault is the expression's own.
  process.exitCode = error instanceof ReferenceError || (error instanceof SyntaxError && !/JSON/.test(error.message)) ? 126 : 1;
}
