/** Starts `slipway ui`, and waits for its address. `stop` ends it as Ctrl-C does, and gives its exit code. */
export async function startUi(box, args = ["--no-open"], options = {}) {
  const env = { ...box.env, ...options.env };
  const child = Bun.spawn(box.argv(["ui", "--json", ...args], options), {
    cwd: box.root,
    env,
    stderr: "pipe",
  });
  const { value } = await child.stdout.getReader().read();
  if (!value) throw new Error(`slipway ui printed no address: ${await child.stderr.text()}`);
  const { url } = JSON.parse(Buffer.from(value).toString());
  const stop = () => {
    child.kill("SIGINT");
    return child.exited;
  };
  const ask = async (name, parameters = {}) =>
    (await fetch(`${url}api/${name}?${new URLSearchParams(parameters)}`)).json();
  return { url, child, ask, stop, [Symbol.asyncDispose]: stop };
}
