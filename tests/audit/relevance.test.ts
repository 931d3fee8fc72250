import { expect, test } from "bun:test";
import { join } from "node:path";
import { finish, implementing } from "./support.ts";

test("verify --checks says when its verdict is about another tree or branch, and still exits 0", () => {
  const { box, id } = implementing();
  box.write("csv.ts", "1");
  box.ok(["check", "--", "true"]);
  finish(box, id);
  const notices = (args = [], options = {}) =>
    box.ok(["verify", "--checks", "--json", ...args], options).json.notices.map(({ code }) => code);
  box.commit({});
  expect(notices()).toEqual([]);
  expect(notices([], { env: { TMPDIR: join(box.base, "absent") } })).toEqual(["worktree_unread"]);

  box.git("switch", "--quiet", "--create", "other");
  expect([notices(), notices([id])]).toEqual([["other_branch"], []]);
  box.write("csv.ts", "2");
  expect([notices(), notices([id])]).toEqual([["other_branch", "worktree_changed"], ["worktree_changed"]]);
  expect(box.ok(["verify", "--checks"]).stdout).toMatch(
    /started on the branch main, while you are on the branch other.*The worktree has changed since the Run ended/s,
  );
});
