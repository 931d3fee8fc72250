// The SDK's client on the real `slipway mcp`.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

export async function connect(box, cwd = box.root) {
  const [command, ...args] = box.argv(["mcp"]);
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command, args, cwd, env: box.env }));

  /** A refusal has `error`. Any other answer has its `rows`, and the lines before and after them. */
  async function call(name, input = {}) {
    const { content, isError } = await client.callTool({ name, arguments: input });
    const [{ text }] = content;
    if (isError) return { text, error: text };
    const lines = text.split("\n");
    return {
      text,
      notice: lines[0],
      rows: lines.slice(1, -1).map((line) => JSON.parse(line)),
      end: lines.at(-1),
    };
  }

  /** The rows of every page. */
  async function all(name, input = {}) {
    const { rows, end, error } = await call(name, input);
    if (error) throw new Error(error);
    const offset = /offset (\d+)/.exec(end)?.[1];
    return offset ? [...rows, ...(await all(name, { ...input, offset: Number(offset) }))] : rows;
  }

  return { client, call, all, [Symbol.asyncDispose]: () => client.close() };
}
