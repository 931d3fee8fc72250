import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { FakeAgent, recordedSandbox } from "../capture/support.ts";

/** A recorded repository with `files` committed, and an agent in it. */
export function withAgent(files = {}, options = {}) {
  const box = recordedSandbox(options);
  if (Object.keys(files).length > 0) box.commit(files);
  return { box, agent: new FakeAgent(box) };
}

/** Lines that all differ, with `edits` by line number. */
export const numbered = (edits = {}, count = 40, end = "\n") =>
  Array.from({ length: count }, (_, index) => `${edits[index + 1] ?? `line ${index + 1}`}${end}`).join("");

/** Every byte, permission and link under `root` but for Git's own, by path. Names need not be UTF-8. */
export function contentsOf(root, folder = "") {
  const absolute = (path) => Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, "latin1")]);
  const found = {};
  for (const name of readdirSync(absolute(folder), "buffer")) {
    const path = folder + Buffer.from(name).toString("latin1");
    const stats = lstatSync(absolute(path));
    if (path.split("/").includes(".git")) continue;
    if (stats.isDirectory()) Object.assign(found, contentsOf(root, `${path}/`));
    else if (stats.isSymbolicLink()) found[path] = `link to ${readlinkSync(absolute(path))}`;
    else found[path] = `${(stats.mode & 0o777).toString(8)} ${readFileSync(absolute(path), "latin1")}`;
  }
  return found;
}

export const undo = (box, ...args) => box.ok(["undo", "--yes", "--json", ...args]).json;

/** The error of an undo that must be refused, and must change no file. */
export function refusal(box, ...args) {
  const before = contentsOf(box.root);
  const done = box.slipway(["undo", "--yes", "--json", ...args]);
  if (done.code !== 3) throw new Error(`undo exited with ${done.code}: ${done.stdout}${done.stderr}`);
  if (!Bun.deepEquals(contentsOf(box.root), before))
    throw new Error(`A refusal changed files: ${done.stderr}`);
  return done.error;
}

/** Runs the command that a refusal offers. */
export const follow = (box, { next }) =>
  undo(box, ...next.variants[0].base_argv.slice(2).filter((word) => word !== "--yes"));

export const sh = (box, script, options) => {
  const { code, stderr } = box.exec(["sh", "-ec", script], options);
  if (code !== 0) throw new Error(`${script}: ${stderr}`);
};

export const turnIdsOf = async (agent) => (await agent.recorded()).turns.map(({ id }) => id);
