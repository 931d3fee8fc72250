// A real repository, and what a hook would do with the events of each moment.
import * as v from "valibot";
import { observeMoment } from "../../src/changes/observe.ts";
import { conversationEvent } from "../../src/conversation/events.ts";
import { foldConversation } from "../../src/conversation/fold.ts";
import { locateWorktree } from "../../src/git/locate.ts";
import { nativeDisk } from "../../src/platform/native-disk.ts";
import { Snapshots } from "../../src/snapshots/snapshots.ts";
import { Sandbox } from "../support/sandbox.ts";

export const ANN = { conversationId: "ann", turn: "t1" };
export const BOB = { conversationId: "bob", turn: "t1" };

export class Recorder extends Sandbox {
  events = [];
  #calls = 0;

  /** Commits `files`, runs `setup`, and takes the first look. */
  static async start(files = {}, setup = "", options = {}) {
    const recorder = new Recorder({ commit: false });
    if (files) recorder.commit(files);
    recorder.sh(setup);
    recorder.options = {
      disk: nativeDisk(),
      location: locateWorktree(recorder.root, {}),
      keepsFiles: true,
      slowStatusMs: 60_000,
      timeoutMs: 60_000,
      ...options,
    };
    recorder.snapshots = new Snapshots(recorder.options.disk, recorder.options.location.commonDir);
    await recorder.tell({ type: "prompt", actor: ANN });
    return recorder;
  }

  sh(script) {
    const done = this.exec(["sh", "-ec", script]);
    if (done.code !== 0) throw new Error(`${script}: ${done.stderr}`);
    return done.stdout;
  }

  /** The events of one moment. */
  async tell(moment, options = {}) {
    const observation = await observeMoment(moment, { ...this.options, ...options });
    const events = JSON.parse(JSON.stringify(observation.events));
    for (const { event } of events) v.parse(conversationEvent, event);
    this.events.push(...events);
    observation.acknowledge();
    return events;
  }

  began = (callId, rest = {}) => this.tell({ type: "call_began", actor: ANN, callId, ...rest });
  ended = (callId, rest = {}) => this.tell({ type: "call_ended", actor: ANN, callId, ...rest });

  /** An agent runs a shell command. Returns what its end recorded. */
  async command(command, actor = ANN) {
    const callId = `call${this.#calls++}`;
    await this.began(callId, { actor, command });
    this.sh(command);
    return this.ended(callId, { actor });
  }

  /** An agent's edit tool writes a file. */
  async edit(path, content, actor = ANN) {
    const [callId, files] = [`call${this.#calls++}`, [path]];
    await this.began(callId, { actor, files });
    this.write(path, content);
    return this.ended(callId, { actor, files });
  }

  /** Each changed file as `[path, whose, before, after]`, with the contents read back from the snapshots. */
  changesIn(events) {
    const text = (version) =>
      version && (this.snapshots.read(version.sha256 ?? "")?.toString("latin1") ?? "(not stored)");
    return events
      .map((each) => each.event ?? each)
      .flatMap(({ origin, basis, files = [] }) =>
        files.map((file) => [
          file.path,
          [origin, basis, file.source].filter(Boolean).join(" "),
          text(file.before),
          text(file.after),
        ]),
      )
      .sort(([a], [b]) => (a === b ? 0 : a < b ? -1 : 1));
  }

  /** All that a conversation has recorded, as its readers see it. */
  changesOf({ conversationId }) {
    const began = {
      type: "conversation_began",
      conversation_id: conversationId,
      agent: "claude",
      origin: "hooks",
    };
    const own = this.events
      .filter((each) => each.conversationId === conversationId)
      .map(({ event }) => event);
    return this.changesIn(
      foldConversation([{ at: new Date().toISOString(), events: [began, ...own] }]).changes,
    );
  }

  stored = () => this.snapshots.list().map(({ sha256 }) => this.snapshots.read(sha256).toString());
}

export const ofType = (events, type) =>
  events.map(({ event }) => event).filter((event) => event.type === type);
export const filesIn = (events) => ofType(events, "files_changed").flatMap(({ files }) => files);
export const gapsIn = (events) =>
  ofType(events, "gap_noted")
    .map(({ reason, paths = [] }) => [reason, ...paths].join(" "))
    .sort();
