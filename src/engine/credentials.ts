// The one redaction step: a command's texts pass through here before it is decided. The decision gets
// the clean texts, and events that say what was found.
import type { Outcome } from "../protocol/outcome.ts";
import type { FetchedSource } from "../protocol/source/catalog.ts";
import type { EventOf, RunEvent } from "../run/events.ts";
import { Redactor } from "../secrets/redactor.ts";

type Place = EventOf<"credentials_found">["place"];

export interface Screened<T> {
  clean: T;
  findings: RunEvent[];
}

export async function redacted<T>(place: Place, value: T): Promise<Screened<T>> {
  const redactor = new Redactor();
  const clean = await redactor.redactAll(value);
  const { rules } = redactor;
  return {
    clean,
    findings: rules.length > 0 ? [{ type: "credentials_found", place, rules, redacted: true }] : [],
  };
}

/** Reports credentials without redacting them, for text that must stay as it is to match its digest. */
async function warnings(place: Place, value: unknown): Promise<RunEvent[]> {
  const { findings } = await redacted(place, value);
  return findings.map((finding) => ({ ...finding, redacted: false }));
}

export async function screenOutcome(outcome: Outcome): Promise<Screened<Outcome>> {
  const scope = outcome.pause?.destructive_request ?? null;
  const withScope = (each: Outcome, destructive_request: typeof scope): Outcome => ({
    ...each,
    pause: each.pause && { ...each.pause, destructive_request },
  });
  const { clean, findings } = await redacted("outcome", withScope(outcome, null));
  return {
    clean: withScope(clean, scope),
    findings: [...findings, ...(await warnings("destructive_scope", scope))],
  };
}

export async function screenSource(fetched: FetchedSource | undefined): Promise<RunEvent[]> {
  if (!fetched?.catalog) return [];
  const { title, sections } = fetched.catalog;
  return warnings("source", [
    title,
    ...sections.map((section) => section.title),
    ...fetched.materials.values(),
  ]);
}
