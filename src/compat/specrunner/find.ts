// Finds and reads the jobs in a SpecRunner directory. It never writes there.
import { existsSync } from "node:fs";
import { basename, join, relative } from "node:path";
import * as v from "valibot";
import { parseSettings, readSettingsFile } from "../../config/load.ts";
import { isDirectory, pathsIn } from "../../platform/files.ts";
import { jsonObjectIn, linesOf } from "../../platform/lines.ts";
import { isSystemError } from "../../platform/system-error.ts";
import { refusalsOf, SlipwayError } from "../../protocol/errors.ts";
import { describeEncoding } from "../../protocol/text.ts";
import {
  attemptEvent,
  type Job,
  type JobFiles,
  jobOf,
  lineageEvent,
  slugOfFolder,
  stateFile,
  usageFile,
} from "./job.ts";

const { usageError, failure } = refusalsOf<
  "specrunner_not_found" | "job_unreadable" | "run_not_found" | "run_id_ambiguous"
>();

const MAX_FILE = 32 * 1024 * 1024;

export interface JobListing {
  /** Oldest first, and one for each ID. */
  jobs: Job[];
  /** `id` is the folder, from the directory that holds `changes/`. */
  unavailable: { id: string; code: string; detail: string }[];
}

export function listJobs(directory: string): JobListing {
  const changes = join(directory, "changes");
  if (!isDirectory(changes))
    throw usageError("specrunner_not_found", `${directory} has no changes/ folder; name the one that has.`);

  const jobs = new Map<string, Job>();
  const unavailable: JobListing["unavailable"] = [];
  for (const folder of [...pathsIn(changes), ...pathsIn(join(changes, "archive"))]) {
    try {
      const job = readJob(folder);
      // An archiving that was cut short leaves a job in two places.
      if (job && updatedAt(job) >= updatedAt(jobs.get(job.id) ?? job)) jobs.set(job.id, job);
    } catch (error) {
      if (!(error instanceof SlipwayError || isSystemError(error))) throw error;
      unavailable.push({ id: relative(directory, folder), code: "job_unreadable", detail: error.message });
    }
  }
  const createdAt = ({ state }: Job) => Date.parse(state.createdAt);
  return { jobs: [...jobs.values()].sort((a, b) => createdAt(a) - createdAt(b)), unavailable };
}

const updatedAt = ({ state }: Job): number => Date.parse(state.updatedAt ?? state.createdAt);

/** By ID, by slug (the latest updated), or by the unique start of an ID. */
export function findJob(directory: string, reference: string): Job {
  const { jobs, unavailable } = listJobs(directory);
  const isSlug = (slug: string) => slug.normalize() === reference.normalize();
  const bySlug = jobs.filter(({ slug }) => isSlug(slug)).sort((a, b) => updatedAt(b) - updatedAt(a));
  const byPrefix = jobs.filter(({ id }) => id.startsWith(reference));
  const job = jobs.find(({ id }) => id === reference) ?? bySlug[0] ?? (byPrefix.length === 1 && byPrefix[0]);
  if (job) return job;
  if (byPrefix.length > 1)
    throw usageError("run_id_ambiguous", `The IDs of ${byPrefix.length} jobs start with ${reference}.`);
  const damaged = unavailable.find(({ id }) => isSlug(slugOfFolder(basename(id))));
  if (damaged) throw failure("job_unreadable", damaged.detail);
  const others = unavailable.length > 0 ? ` that can be read; \`stats\` lists those that cannot` : "";
  throw failure("run_not_found", `${directory} has no job ${reference}${others}.`);
}

const refusing = (path: string) => (problem: string) => failure("job_unreadable", `${path} ${problem}.`);

function readJson<Schema extends v.GenericSchema>(path: string, schema: Schema) {
  const text = readSettingsFile(path, MAX_FILE, refusing(path));
  return text === undefined ? undefined : parseSettings(text, schema, refusing(path));
}

function readJob(folder: string): Job | undefined {
  const state = readJson(join(folder, "state.json"), stateFile);
  if (!state) return undefined;
  const invocations = readJson(join(folder, "usage.json"), usageFile)?.commandInvocations ?? [];
  return jobOf({ folder: basename(folder), state, invocations, ...readEvents(join(folder, "events.jsonl")) });
}

function readEvents(path: string): Pick<JobFiles, "attempts" | "lineage" | "hasTornTail"> {
  const found: ReturnType<typeof readEvents> = { attempts: [], lineage: [], hasTornTail: false };
  const refuse = refusing(path);
  let number = 0;
  let badLine: number | undefined;
  for (const { bytes } of existsSync(path) ? linesOf(path) : []) {
    number++;
    if (number === 1 && (bytes?.[0] === 0xff || bytes?.[0] === 0xfe)) throw refuse(describeEncoding(bytes));
    const event = bytes && jsonObjectIn(bytes);
    if (!event && bytes?.toString().trim() === "") continue;
    if (badLine) throw refuse(`is damaged: line ${badLine} is not a JSON object`);
    // Such a file is one bad line, which would pass for a torn tail.
    if (!event && bytes?.includes("}\r{"))
      throw refuse("ends its lines with CR alone; save it with LF or CRLF");
    if (!event) badLine = number;
    else if (event.type === "step-attempt") {
      const { success, output } = v.safeParse(attemptEvent, event);
      if (!success) throw refuse(`is damaged: the attempt on line ${number} names no step`);
      found.attempts.push(output);
    } else if (event.type === "lineage") {
      const { success, output } = v.safeParse(lineageEvent, event);
      if (success) found.lineage.push(output);
    }
  }
  return { ...found, hasTornTail: badLine !== undefined };
}
