import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { forAll } from "../support/properties.ts";
import { contentsOf, numbered, sh, undo, withAgent } from "./support.ts";

const RUNS = Number(process.env.SLIPWAY_UNDO_RUNS ?? 8);

const clear = (path) =>
  `rm -rf ${path}; [ -d "$(dirname ${path})" ] || { rm -f "$(dirname ${path})"; mkdir "$(dirname ${path})"; }`;
const ifFile = (path, command) => `if [ -f ${path} ] && [ ! -L ${path} ]; then ${command}; fi`;

/** Each is a shell command that succeeds whatever is at `path`. */
const OPERATIONS = {
  line: (path, mark, line) => ifFile(path, `sed -i '${line}s/.*/${mark}/' ${path}`),
  insert: (path, mark, line) => ifFile(path, `sed -i '${line}i ${mark}' ${path}`),
  create: (path, mark) => `${clear(path)}; seq -f '${mark} %g' 40 > ${path}`,
  binary: (path, mark) => `${clear(path)}; printf '\\0${mark}' > ${path}`,
  link: (path, mark) => `${clear(path)}; ln -s ${mark} ${path}`,
  remove: (path) => `rm -rf ${path}`,
  chmod: (path) => ifFile(path, `chmod +x ${path}`),
  move: (path, mark) => ifFile(path, `mv ${path} moved-${mark}`),
};

const step = fc.record({
  isAgent: fc.boolean(),
  operation: fc.constantFrom("line", "line", "line", "insert", ...Object.keys(OPERATIONS)),
  path: fc.constantFrom("a", "a", "a", "b", "d", "d/c"),
  line: fc.integer({ min: 1, max: 40 }),
});

test("for any mix of edits, undo keeps the person's and drops the agent's, redo gives the same bytes, and a refusal changes none", () =>
  forAll(
    [fc.array(step, { minLength: 2, maxLength: 6 }), fc.array(step, { maxLength: 2 })],
    (during, later) => {
      const { box, agent } = withAgent({ a: numbered(), b: numbered(), "d/c": numbered() });
      const start = contentsOf(box.root);
      let count = 0;
      const perform = ({ isAgent, operation, path, line }) => {
        const command = OPERATIONS[operation](path, `${isAgent ? "agent" : "person"}${count++}`, line);
        if (isAgent) expect(agent.shell(command).stderr).toBe("");
        else sh(box, command);
      };
      agent.turn("Work", () => during.forEach(perform));
      for (const each of later) perform({ ...each, isAgent: false });
      const changed = contentsOf(box.root);

      const done = box.slipway(["undo", "--yes", "--json"]);
      if (done.code !== 0) {
        expect(["undo_conflict", "nothing_to_undo"]).toContain(done.error.code);
        expect(contentsOf(box.root)).toEqual(changed);
        if (later.length === 0 && during.every(({ isAgent }) => isAgent)) expect(changed).toEqual(start);
        return;
      }
      const undone = contentsOf(box.root);
      const marks = (contents, who) =>
        Object.values(contents)
          .join()
          .match(new RegExp(`${who}\\d+`, "g")) ?? [];
      expect(marks(undone, "person")).toEqual(expect.arrayContaining(marks(changed, "person")));
      // What the person moved elsewhere is out of the undo's reach.
      const inPlace = Object.entries(undone).filter(([path]) => !path.startsWith("moved-person"));
      expect(marks(Object.fromEntries(inPlace), "agent")).toEqual([]);
      if (later.length === 0 && during.every(({ isAgent }) => isAgent)) expect(undone).toEqual(start);
      undo(box, done.json.turn_id);
      expect(contentsOf(box.root)).toEqual(changed);
    },
    RUNS,
  ));
