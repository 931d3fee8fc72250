// Who wrote a line, as far as is known.
import type { Evidence, EvidenceTurn } from "../protocol/evidence.ts";

export interface Signer {
  /** The principal in the allowed-signers file. Unless `allowed`, it is only the name that the statement gives. */
  name: string | null;
  /** The key's fingerprint. */
  key: string;
  allowed: boolean;
}

/** Evidence whose signature holds. */
export interface SharedStatement {
  tree: string;
  signer: Signer;
  evidence: Evidence;
  /** Its turns, by ID. */
  turns: Map<string, EvidenceTurn>;
}

export interface Author {
  conversationId: string;
  turnId: string | null;
}

export interface Authorship {
  /** `outside` means no recorded agent, which need not be a person. */
  origin: "agent" | "outside" | "ambiguous" | "unknown";
  basis: "edit" | "command" | null;
  /** The one for `agent`, the candidates for `ambiguous`, and otherwise none. */
  authors: Author[];
  /** When the line was first seen, in milliseconds. */
  seenAt: number | null;
  /** Whose word this is. Null for `unknown`. */
  source: "record" | "shared" | "git-ai" | null;
  /** Only if `source` is `shared`. */
  statement?: SharedStatement;
}

export const UNKNOWN_AUTHORSHIP: Authorship = {
  origin: "unknown",
  basis: null,
  authors: [],
  seenAt: null,
  source: null,
};

export const isKnown = ({ origin }: Authorship): boolean => origin !== "unknown";

/** The same for lines that were written together: in one turn, by the same candidates, or else in one change. */
export function workOf(authorship: Authorship): unknown {
  const { origin, authors } = authorship;
  if (origin === "ambiguous") return `any of ${authors.map(({ turnId }) => turnId)}`;
  return authors[0]?.turnId ?? authorship;
}

/** Whether one conversation wrote both, or none did. */
export const haveOneWriter = (a: Authorship, b: Authorship): boolean =>
  a === b ||
  (a.origin === b.origin &&
    a.origin !== "ambiguous" &&
    a.authors[0]?.conversationId === b.authors[0]?.conversationId);

/** For a line that either may have written. */
export function eitherOf(latest: Authorship, other: Authorship): Authorship {
  if (!isKnown(latest) || !isKnown(other) || haveOneWriter(latest, other)) return latest;
  const authors = new Map(
    [...latest.authors, ...other.authors].map((each) => [`${each.conversationId} ${each.turnId}`, each]),
  );
  return { ...latest, origin: "ambiguous", basis: null, authors: [...authors.values()] };
}

export type LineCounts = Record<Authorship["origin"], number>;

export function countByOrigin(lines: Iterable<{ authorship: Authorship }>): LineCounts {
  const counts = { agent: 0, outside: 0, ambiguous: 0, unknown: 0 };
  for (const { authorship } of lines) counts[authorship.origin]++;
  return counts;
}
