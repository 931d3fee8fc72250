// Before anything leaves the Git directory, it is searched for credentials and a person agrees to it.
import { escapeControls } from "../protocol/text.ts";
import { Redactor } from "../secrets/redactor.ts";
import { refuse } from "./errors.ts";

/** One thing that would be shared. */
export interface SharedPart {
  name: string;
  bytes: number;
  /** What a reader would find in it, in a few words. */
  about?: string;
  /** What to search, as a reader would see it: JSON is to be parsed first. */
  passages: Iterable<Passage>;
}

export interface Passage {
  /** Where in the part it is, if that helps to find it. */
  place?: string;
  /** A text, or any JSON value that holds texts. */
  content: unknown;
  /** What to do about a credential in it, if `redact` would not reach it. A sentence. */
  remedy?: string;
}

/** What a person is asked to agree to. */
export interface Disclosure {
  /** Null for the evidence of a change, which is no one Run's. */
  runId: string | null;
  /** Finishes "This would be …", such as `pushed to origin`. */
  destination: string;
  parts: SharedPart[];
  /** Shown whole, for what is short enough to read at a prompt. */
  text?: string;
  /** Sentences about this case in particular. */
  warnings?: string[];
}

/** Returns if the person agrees, and throws `confirmation_required` if not. */
export type AskConsent = (disclosure: Disclosure) => void | Promise<void>;

/** Nobody is asked about what holds a recognised credential. */
export async function requireConsent(disclosure: Disclosure, ask: AskConsent): Promise<void> {
  await requireNoCredentials(disclosure.runId, disclosure.parts);
  await ask(disclosure);
}

export const textPart = (name: string, text: string, about?: string): SharedPart => ({
  name,
  bytes: Buffer.byteLength(text),
  about,
  passages: [{ content: text }],
});

/** A file's content, to be searched. Without its NULs, a token reads the same in UTF-16 as in UTF-8. */
export const textIn = (file: Buffer): string => file.toString().replaceAll("\0", "");

const MAX_NAMED = 10;

/** Refuses if any part holds a recognised credential. The message says where, and never what. */
async function requireNoCredentials(runId: string | null, parts: SharedPart[]): Promise<void> {
  const redact = `Take it out of the ${runId === null ? "record" : "Run"} with: slipway redact ${runId ?? "--all"} --secret-file FILE`;
  const places: string[] = [];
  const remedies = new Set<string>();
  for (const { name, passages } of parts) {
    for (const { place, content, remedy = redact } of passages) {
      const redactor = new Redactor();
      await redactor.redactAll(content);
      if (redactor.rules.length === 0) continue;
      places.push(`${escapeControls(place ? `${name} ${place}` : name)} (${redactor.rules.join(", ")})`);
      remedies.add(remedy);
    }
  }
  if (places.length === 0) return;
  const named = [...places.slice(0, MAX_NAMED), ...(places.length > MAX_NAMED ? ["…"] : [])].join("; ");
  // The command goes last, so that no full stop is copied with it.
  const advice = [...remedies].sort((a, b) => Number(a === redact) - Number(b === redact)).join(" ");
  throw refuse("credential_found", `Nothing was shared: there is a credential in ${named}. ${advice}`);
}
