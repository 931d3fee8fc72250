// Decides whether an Issue is a valid Change, from the manifest in its body and the comments that it lists.
import * as v from "valibot";
import { framed } from "../digest.ts";
import {
  describeIssue,
  digestText,
  filledPlainText,
  positiveInt64,
  SECTION_KEY_PATTERN,
  withinBytes,
} from "../fields.ts";
import { MAX_ALL_CHAPTERS, MAX_CHAPTER, MAX_MANIFEST } from "../limits.ts";
import { parseStrictJson, StrictJsonError } from "../strict-json.ts";
import { byteSize, clip, compareUtf8, isBlank, normaliseLineEnds, splitFirstLine } from "../text.ts";
import { SECTION_ROLES, type SourceFault } from "../vocabulary.ts";
import {
  type Catalog,
  type FetchedSource,
  HOST,
  type Locator,
  materialDigest,
  PROFILE,
  type Section,
  sectionRevision,
  sourceRevision,
} from "./catalog.ts";
import { areDistinct, type Comment, type Envelope, nodeId } from "./envelope.ts";

const MAX_FAULT_MESSAGE = 1024;

const CHANGE_MARKER = `<!-- slipway-level: ${PROFILE} -->`;
const MANIFEST_FENCE = "```slipway-manifest";

const manifestEntry = v.strictObject({
  key: v.pipe(
    v.string(),
    v.regex(SECTION_KEY_PATTERN, "must be lowercase letters, digits, dots, dashes or underscores"),
  ),
  role: v.picklist(SECTION_ROLES),
  title: v.pipe(filledPlainText, withinBytes(512)),
  comment_node_id: nodeId,
  comment_database_id: positiveInt64,
  body_sha256: digestText,
});

const manifestSchema = v.strictObject({
  manifest_version: v.literal(2),
  profile: v.literal(PROFILE),
  parent_requirements_revision: v.optional(
    v.pipe(
      v.string(),
      v.transform((revision) => revision || undefined),
      v.optional(digestText),
    ),
  ),
  sections: v.pipe(
    v.array(manifestEntry),
    v.maxLength(64, "must hold at most 64 sections"),
    v.check(
      (all) => SECTION_ROLES.every((role) => all.some((section) => section.role === role)),
      `must cover each role: ${SECTION_ROLES.join(", ")}`,
    ),
    v.check(
      (all) =>
        (["key", "comment_node_id", "comment_database_id"] as const).every((key) => areDistinct(all, key)),
      "must not repeat a key or a comment",
    ),
  ),
});

type Manifest = v.InferOutput<typeof manifestSchema>;
type ManifestEntry = v.InferOutput<typeof manifestEntry>;

/** An Issue that is not a valid Change. */
export class ClassificationError extends Error {
  readonly code: SourceFault;

  constructor(code: SourceFault, message: string) {
    super(message);
    this.code = code;
  }
}

export const commentDigest = (body: string): string =>
  framed("slipway-comment-body/v1", normaliseLineEnds(body));

/** Turns an envelope into a catalog and its chapters, or names the first reason why it is not a Change. */
export async function classify(envelope: Envelope): Promise<FetchedSource> {
  const { repository_id, issue_id, issue_number, canonical_url, parent } = envelope;
  const locator: Locator = { repository_id, issue_id, issue_number, canonical_url, url_aliases: [], parent };
  const body = normaliseLineEnds(envelope.body);
  try {
    const manifest = await readManifest(body);
    const { sections, materials } = readChapters(manifest, envelope.comments);
    return { locator, catalog: buildCatalog(locator, envelope.title, manifest, sections), materials };
  } catch (error) {
    if (!(error instanceof ClassificationError)) throw error;
    const message = clip(error.message, MAX_FAULT_MESSAGE);
    return {
      locator,
      fault: { code: error.code, message, observation_sha256: observationDigest(envelope, body) },
    };
  }
}

const invalid = (message: string) => new ClassificationError("source_manifest_invalid", message);

/** `body` has LF line ends. Throws a `ClassificationError` for the first fault. */
export async function readManifest(body: string): Promise<Manifest> {
  const [marker, afterMarker] = splitFirstLine(body);
  if (marker !== CHANGE_MARKER) throw markerFault(marker);

  const [fence, afterFence] = splitFirstLine(afterMarker);
  if (fence !== MANIFEST_FENCE) throw invalid(`The marker must be followed by a ${MANIFEST_FENCE} block.`);
  const close = /(?:^|\n)```(?:\n|$)/.exec(afterFence);
  if (!close) throw invalid("The manifest block is never closed.");
  if (await hasStrayMarker(afterFence.slice(close.index + close[0].length))) {
    throw invalid("The body has a second level marker or manifest outside any code fence.");
  }
  return parseManifest(afterFence.slice(0, close.index));
}

function markerFault(line: string): ClassificationError {
  if (line.includes("slipway-level: objective/")) {
    return new ClassificationError(
      "objective_marker",
      "The Issue is an Objective. Run one of its Changes instead.",
    );
  }
  const code = line.includes("slipway-level:") ? "unsupported_marker" : "change_marker_required";
  return new ClassificationError(code, `The first line of the Issue must be ${CHANGE_MARKER}.`);
}

function parseManifest(json: string): Manifest {
  if (byteSize(json) > MAX_MANIFEST) throw invalid(`The manifest is over ${MAX_MANIFEST} bytes.`);
  try {
    const result = v.safeParse(manifestSchema, parseStrictJson(json), { abortEarly: true });
    if (result.success) return result.output;
    throw invalid(`In the manifest, ${describeIssue(result.issues[0])}.`);
  } catch (error) {
    throw error instanceof StrictJsonError ? invalid(`The manifest ${error.message}.`) : error;
  }
}

async function hasStrayMarker(markdown: string): Promise<boolean> {
  const lines = markdown.split("\n");
  const isMarker = (line: string) => line.includes("<!-- slipway-level:") || line.trim() === MANIFEST_FENCE;
  if (!lines.some(isMarker)) return false;

  const { default: MarkdownIt } = await import("markdown-it");
  // The parser gives up on the rest of a body past its limit, which ten nested lists would reach.
  const parser = new MarkdownIt("commonmark", { html: false, maxNesting: 100 }).disable([
    "inline",
    "reference",
  ]);
  // The protocol does not count a tab as indentation, so the parser is shown a letter in its place.
  const blocks = parser.parse(lines.map((line) => line.trimEnd().replaceAll("\t", "t")).join("\n"), {});
  for (const { type, map } of blocks) {
    // A fence's opening line is not inside it.
    if (type === "fence" && map) lines.fill("", map[0] + 1, map[1]);
  }
  return lines.some(isMarker);
}

function readChapters(manifest: Manifest, comments: Comment[]) {
  const unread = new Map(comments.map((comment) => [comment.node_id, comment]));
  const materials = new Map<string, string>();
  let total = 0;
  const sections = manifest.sections.map((entry) => {
    const { section, payload } = readChapter(entry, unread.get(entry.comment_node_id));
    unread.delete(entry.comment_node_id);
    materials.set(section.material_sha256, payload);
    total += section.bytes;
    if (total > MAX_ALL_CHAPTERS) {
      throw new ClassificationError(
        "source_bundle_too_large",
        `The chapters total over ${MAX_ALL_CHAPTERS} bytes.`,
      );
    }
    return section;
  });
  if (unread.size > 0) {
    throw new ClassificationError(
      "source_section_unexpected",
      "The envelope has a comment that the manifest lacks.",
    );
  }
  return { sections, materials };
}

function readChapter(
  entry: ManifestEntry,
  comment: Comment | undefined,
): { section: Section; payload: string } {
  const { key, role, title, body_sha256 } = entry;
  const fault = (code: SourceFault, problem: string) =>
    new ClassificationError(code, `The comment for section ${key} ${problem}.`);

  if (!comment) throw fault("source_section_missing", "is not in the envelope");
  if (comment.database_id !== entry.comment_database_id) {
    throw fault("source_section_invalid", "has another database ID than the manifest gives");
  }
  if (comment.is_minimized) throw fault("source_section_minimized", "is minimized");
  if (commentDigest(comment.body) !== body_sha256) {
    throw fault("source_section_hash_mismatch", "does not have the digest that the manifest gives");
  }
  const [firstLine, payload] = splitFirstLine(normaliseLineEnds(comment.body));
  const marker = `<!-- slipway-section:v1 key=${key} -->`;
  if (firstLine !== marker) throw fault("source_section_invalid", `must start with ${marker}`);
  if (isBlank(payload)) throw fault("source_section_invalid", "has no text after its marker");
  const bytes = byteSize(payload);
  if (bytes > MAX_CHAPTER) throw fault("source_section_too_large", `has over ${MAX_CHAPTER} bytes of text`);

  const section: Section = {
    key,
    role,
    title,
    body_sha256,
    section_revision: sectionRevision(entry, payload),
    material_sha256: materialDigest(payload),
    bytes,
    provenance: {
      comment_node_id: comment.node_id,
      comment_database_id: comment.database_id,
      url: comment.url,
      author_id: comment.author_id,
      observed_updated_at: comment.updated_at,
    },
  };
  return { section, payload };
}

function buildCatalog(locator: Locator, title: string, manifest: Manifest, sections: Section[]): Catalog {
  const parent = manifest.parent_requirements_revision;
  const entries = manifest.sections.flatMap((entry) => [
    ...[entry.key, entry.role, entry.title],
    ...[entry.comment_node_id, String(entry.comment_database_id), entry.body_sha256],
  ]);
  const manifestRevision = framed("slipway-manifest/v2", "2", PROFILE, parent ?? "", ...entries);
  const chapters = sections.flatMap((section) => [
    section.key,
    section.role,
    section.title,
    section.section_revision,
  ]);
  return {
    title,
    source_revision: sourceRevision(locator, title, manifestRevision),
    manifest_revision: manifestRevision,
    requirements_revision: framed("slipway-requirements/v2", PROFILE, ...chapters),
    parent_requirements_revision: parent,
    sections,
  };
}

function observationDigest({ repository_id, issue_id, title, comments }: Envelope, body: string): string {
  const seen = comments
    .toSorted((a, b) => compareUtf8(a.node_id, b.node_id))
    .flatMap((comment) => [comment.node_id, commentDigest(comment.body)]);
  return framed("slipway-source-observation/v2", HOST, repository_id, issue_id, title, body, ...seen);
}
