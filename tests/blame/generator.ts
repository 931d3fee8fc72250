// Seeded histories in real Git, in which the author of every line is known.
//
// The truth is kept apart from the code under test. A file is a list of functions, and each line that says anything has
// a number that no other line has, under which its author is noted. Lines that anyone might write (`}`, `return null;`,
// a blank line) belong to whoever wrote the block that they stand in, and a bare import to whoever added it to that file.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Studio } from "./studio.ts";

const AGENTS = ["claude", "codex"];
const MODULES = ["fs", "path", "os", "url", "util", "zlib"];

/** Mulberry32. */
function randomFrom(seed) {
  let state = seed;
  return (below) => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) % below;
  };
}

const numberIn = (line) => /_(\d+)\b/.exec(line)?.[1];

export class GeneratedHistory {
  box = new Studio({ commit: false });
  log = [];
  /** By a line's number, or a file's number and an import: `{ who, turnId }`. */
  #authors = new Map();
  #author = { who: "older" };
  #numbers = 0;
  #random;

  constructor(seed) {
    this.#random = randomFrom(seed);
  }

  async play(steps) {
    const { box } = this;
    box.skewMs = -3_600_000;
    box.commit(Object.fromEntries([0, 1, 2].map(() => this.#newFile())));
    box.skewMs = 0;
    await box.turn("claude", "Look around");
    box.git("switch", "--quiet", "--create", "work");
    for (let step = 0; step < steps; step++) {
      if (this.#random(5) < 3)
        await this.#as(this.#pick([...AGENTS, "person"]), (hands) => this.#edits(hands));
      else await this.#pick(this.#operations)();
    }
    await box.turn("claude", "Look around again");
  }

  files() {
    return readdirSync(this.box.root)
      .filter((name) => name.endsWith(".js"))
      .sort();
  }

  /** The author of each line of a file's text. */
  truthOf(text) {
    const lines = text.split("\n").slice(0, -1);
    const open = [];
    let closed = numberIn(lines[0]);
    return lines.map((line) => {
      let key = numberIn(line);
      if (line.startsWith("import")) key = `${numberIn(lines[0])} ${line}`;
      else if (line.endsWith("{")) open.push(key);
      else if (line.trim() === "}") key = closed = open.pop();
      else key ??= line === "" ? closed : open.at(-1);
      return this.#authors.get(key);
    });
  }

  #pick(items) {
    return items[this.#random(items.length)];
  }

  #name(word) {
    this.#authors.set(String(++this.#numbers), this.#author);
    return `${word}_${this.#numbers}`;
  }

  #statement(indent) {
    const [before, word, after] = this.#pick([
      ["const ", "total", " = rows.length;"],
      ["", "log", "();"],
      ["await ", "save", "(rows, options);"],
      ["// ", "note", " explains the next step"],
    ]);
    return `${indent}${before}${this.#name(word)}${after}`;
  }

  #guard(indent) {
    return [`${indent}if (!${this.#name("ready")}) {`, `${indent}${indent}return null;`, `${indent}}`];
  }

  #function(indent = "  ") {
    const body = Array.from({ length: 1 + this.#random(4) }, () =>
      this.#random(4) === 0 ? this.#guard(indent) : this.#statement(indent),
    );
    return [`function ${this.#name("step")}(rows) {`, ...body.flat(), "}", ""];
  }

  #newFile() {
    const name = this.#name("file");
    const lines = [`// ${name}`, "", ...[0, 1, 2].flatMap(() => this.#function())];
    return [`${name}.js`, `${lines.join("\n")}\n`];
  }

  /** One edit of a file's text. */
  #edited(text) {
    const lines = text.split("\n").slice(0, -1);
    const where = (pattern) => lines.flatMap((line, index) => (pattern.test(line) ? [index] : []));
    const [starts, statements] = [where(/^function/), where(/^\s+(const|log|await|\/\/)/)];
    const [start, statement] = [this.#pick(starts), this.#pick(statements)];
    const indent = /^\s*/.exec(lines[statement] ?? "  ")[0];
    const somewhere = () => this.#pick([...where(/^function/), lines.length]);
    const cutFunction = () => lines.splice(start, lines.indexOf("", start) + 1 - start);
    const kind = statements.length < 2 || starts.length < 2 ? 0 : this.#random(12);
    if (kind <= 2) lines.splice(somewhere(), 0, ...this.#function(indent));
    else if (kind <= 4) lines.splice(statement + this.#random(2), 0, this.#statement(indent));
    else if (kind === 5) lines.splice(statement + this.#random(2), 0, ...this.#guard(indent));
    else if (kind <= 7) lines[statement] = this.#statement(indent);
    else if (kind === 8) this.#random(2) ? lines.splice(statement, 1) : cutFunction();
    else if (kind === 9) {
      const moved = cutFunction();
      lines.splice(somewhere(), 0, ...moved);
    } else if (kind === 10) {
      return text.includes("\t") ? text.replaceAll("\t", "  ") : text.replaceAll("  ", "\t");
    } else {
      const line = `import "node:${this.#pick(MODULES)}";`;
      const key = `${numberIn(lines[0])} ${line}`;
      if (!this.#authors.has(key)) {
        this.#authors.set(key, this.#author);
        lines.splice(1, 0, line);
      }
    }
    return `${lines.join("\n")}\n`;
  }

  /** `work` gets the hands of an agent in a turn of its own, or those of a person, whom no hook sees. */
  async #as(who, work) {
    const { box } = this;
    const author = { who, turnId: undefined };
    this.#author = author;
    this.log.push(`${who}:`);
    const own = { edit: (path, text) => box.write(path, text), shell: (_, effect) => effect() };
    if (AGENTS.includes(who)) author.turnId = await box.turn(who, `Step ${this.log.length}`, work);
    else await work(own);
  }

  async #edits({ edit, shell }, files = this.files()) {
    for (let count = 1 + this.#random(3); count > 0; count--) {
      const old = this.#random(12) === 0 ? undefined : this.#pick(files);
      const [path, text] = old ? [old, this.#edited(this.box.read(old))] : this.#newFile();
      this.log.push(`  edit ${path}`);
      if (this.#random(3) > 0) await edit(path, text);
      else await shell(`./generate ${path}`, () => this.box.write(path, text));
    }
  }

  /** Git commands as one shell command, by anyone. `undo` runs if one of them fails, as at a conflict. */
  #git(commands, undo = []) {
    return this.#as(this.#pick([...AGENTS, "person", "person"]), ({ shell }) => {
      const line = commands.map((command) => `git ${command}`).join(" && ");
      this.log.push(`  ${line}`);
      return shell(line, () => {
        const run = (command) => this.box.exec(["git", ...command.split(" ")]).code === 0;
        if (commands.every(run)) return;
        this.log.push("  failed");
        for (const command of undo) run(command);
      });
    });
  }

  #commit() {
    return this.#git(["add --all", "commit --quiet --allow-empty --message Work"]);
  }

  /** A colleague's commit on main, which is made in another clone and so is never seen being written. */
  #moveBase() {
    const { box } = this;
    const clone = join(box.base, "colleague");
    if (!existsSync(clone)) box.git("clone", "--quiet", "--branch", "main", ".", clone);
    box.git("-C", clone, "pull", "--quiet", "--ff-only");
    this.#author = { who: "colleague" };
    const path = this.#pick(
      readdirSync(clone)
        .filter((name) => name.endsWith(".js"))
        .sort(),
    );
    box.write(`../colleague/${path}`, this.#edited(box.read(`../colleague/${path}`)));
    box.git("-C", clone, "commit", "--quiet", "--all", "--allow-empty", "--message", "Elsewhere");
    box.git("fetch", "--quiet", clone, "main:main");
    this.log.push(`colleague: edit ${path}`);
  }

  #anyone(work) {
    return this.#as(this.#pick([...AGENTS, "person"]), work);
  }

  #operations = [
    () => this.#commit(),
    () => this.#git(["add --all", "commit --quiet --allow-empty --amend --no-edit"]),
    // An edit that the same command commits.
    () =>
      this.#anyone(({ shell }) =>
        shell("./generate && git commit -am Work", () => {
          const path = this.#pick(this.files());
          this.log.push(`  edit and commit ${path}`);
          this.box.commit({ [path]: this.#edited(this.box.read(path)) });
        }),
      ),
    // A partial commit: the first hunk of one file.
    () =>
      this.#anyone(({ shell }) =>
        shell("git add -p && git commit", () => {
          this.log.push("  partial commit");
          this.box.exec(["git", "add", "--patch"], { input: "y\nq\n" });
          this.box.git("commit", "--quiet", "--allow-empty", "--message", "Part");
        }),
      ),
    async () => {
      await this.#commit();
      this.#moveBase();
      await this.#git(["rebase --quiet main"], ["rebase --abort"]);
    },
    async () => {
      await this.#commit();
      this.#moveBase();
      await this.#git(["merge --quiet --no-edit main"], ["merge --abort"]);
    },
    // A squash onto a base that has moved, after which the branch's commits are gone.
    async () => {
      await this.#commit();
      this.#moveBase();
      await this.#git(
        [
          "switch --quiet main",
          "merge --quiet --squash work",
          "commit --quiet --allow-empty --message Squash",
          "switch --quiet --force-create work",
        ],
        ["reset --quiet --hard", "switch --quiet work"],
      );
    },
    async () => {
      await this.#commit();
      const base = this.box.git("merge-base", "main", "HEAD");
      await this.#git([`reset --quiet --soft ${base}`, "commit --quiet --allow-empty --message Squash"]);
    },
    async () => {
      await this.#commit();
      await this.#git(["switch --quiet --force-create side"]);
      await this.#anyone((hands) => this.#edits(hands));
      await this.#commit();
      await this.#git(["switch --quiet work"]);
      await this.#anyone((hands) => this.#edits(hands));
      await this.#commit();
      await this.#git(["cherry-pick side"], ["cherry-pick --abort"]);
    },
    async () => {
      await this.#anyone((hands) => this.#edits(hands));
      await this.#git(["stash --quiet --include-untracked"]);
      await this.#anyone((hands) => this.#edits(hands));
      await this.#commit();
      await this.#git(["stash pop --quiet"], ["reset --quiet --hard", "stash clear"]);
    },
    () => this.#git(["add --all", `mv ${this.#pick(this.files())} moved${++this.#numbers}.js`]),
  ];
}

/** Compares the lines of `blame --json` with their true authors. */
export function judge(truth, lines) {
  const score = { lines: lines.length, agentLines: 0, found: 0, wrong: [], missed: [] };
  for (const [index, line] of lines.entries()) {
    const { who, turnId } = truth[index];
    const isRight = {
      agent: line.turn_id === turnId,
      outside: who === "person",
      ambiguous: !turnId || line.candidates.some((each) => each.turn_id === turnId),
      unknown: true,
    }[line.origin];
    const account = `${line.line} ${JSON.stringify(line.text)} is ${who}'s, not ${line.origin} ${line.conversation_id ?? ""}`;
    if (!isRight) score.wrong.push(account);
    if (!turnId) continue;
    score.agentLines++;
    if (line.origin === "agent" && isRight) score.found++;
    else score.missed.push(account);
  }
  return score;
}
