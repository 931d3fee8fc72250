import { CONTRACT_VERSION, jsonInteger } from "../../protocol/fields.ts";
import { HOST, type Locator, PROFILE, type Section, type Source } from "../../protocol/source/catalog.ts";
import type { Run, SourceCandidate } from "../run.ts";

function locatorView(locator: Locator) {
  const versions = { source_version: 2, parser_version: 2, provider: "github", host: HOST };
  return { ...versions, ...locator, issue_number: jsonInteger(locator.issue_number) };
}

export function sourceView({ locator, catalog }: Source) {
  const sections = catalog.sections.map(({ provenance, ...section }) => ({
    ...section,
    provenance: { ...provenance, comment_database_id: jsonInteger(provenance.comment_database_id) },
  }));
  return { ...locatorView(locator), manifest_version: 2, profile: PROFILE, ...catalog, sections };
}

export function candidateView({ id, createdAt, locator, catalog, fault }: SourceCandidate) {
  return {
    candidate_id: id,
    valid: catalog !== undefined,
    classification: catalog ? "valid" : "invalid",
    classification_code: fault?.code ?? "valid_change",
    classification_error: fault?.message,
    observation_sha256: fault?.observation_sha256,
    ...locatorView(locator),
    source_revision: catalog?.source_revision,
    requirements_revision: catalog?.requirements_revision,
    title: catalog?.title,
    snapshot: catalog && sourceView({ locator, catalog }),
    created_at: createdAt,
  };
}

/** A section of the Run's pinned source, with its text. */
export interface Chapter {
  run: Run;
  source: Source;
  section: Section;
  markdown: string;
}

function chapterFields({ run, source, section, markdown }: Chapter) {
  const { key, role, title, section_revision } = section;
  return {
    contract_version: CONTRACT_VERSION,
    run_id: run.id,
    requirements_revision: source.catalog.requirements_revision,
    section: { key, role, title, section_revision, markdown },
  };
}

export function actionMaterialView(chapter: Chapter, actionId: string) {
  return { message_type: "action_material", action_id: actionId, ...chapterFields(chapter) };
}

export function pinnedMaterialView(chapter: Chapter) {
  const { source_revision } = chapter.source.catalog;
  return {
    message_type: "pinned_material",
    run_state: chapter.run.state,
    source_revision,
    ...chapterFields(chapter),
  };
}
