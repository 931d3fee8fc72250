// The parts of `show`, in their order.
import type { Section } from "./document.ts";
import type { Integrity } from "./integrity.ts";
import type { Body, Header } from "./report.ts";
import { checksSection, costSection, lineageSection } from "./sections/evidence.ts";
import { headerSection, integritySection } from "./sections/record.ts";
import {
  attestationSection,
  decisionsSection,
  findingsSection,
  namerOf,
  requestSection,
  timelineSection,
} from "./sections/story.ts";

export interface Report {
  id: string;
  /** The path of the diagnostic log, if there is one. */
  log: string | null;
  integrity: Integrity;
  header: Header | undefined;
  /** Withheld if the journal is damaged. */
  body: Body | undefined;
}

export function outline({ id, log, integrity, header, body }: Report): Section[] {
  const opening = [headerSection(id, header, log), integritySection(integrity)];
  if (!body) return opening;
  const name = namerOf(body);
  return [
    ...opening,
    requestSection(body),
    decisionsSection(body, name),
    timelineSection(body),
    findingsSection(body, name),
    checksSection(body),
    lineageSection(body, name),
    attestationSection(body, name),
    costSection(body),
  ];
}
