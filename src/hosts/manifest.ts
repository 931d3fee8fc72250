// The list of files that an install claims. Anyone can edit it, so a claim alone never permits a change.
import * as v from "valibot";
import { decodeStrictJson, StrictJsonError } from "../protocol/strict-json.ts";
import { clip, compareUtf8, escapeControls } from "../protocol/text.ts";
import { generateFiles } from "./generate.ts";
import { type Edition, type Host, hasSurfaces, SURFACES, type Surface } from "./hosts.ts";

export const MAX_MANIFEST = 256 * 1024;

export interface Manifest {
  surface: Surface | undefined;
  edition: Edition;
  /** The SHA-256 claimed for each path, in bare hex. */
  claims: Map<string, string>;
}

const schemaFor = (host: Host) =>
  v.strictObject({
    version: v.literal(2),
    tool_id: v.literal(host.id),
    surface: hasSurfaces(host) ? v.strictObject({ [host.id]: v.picklist(SURFACES) }) : v.optional(v.never()),
    layout: v.optional(host.revised ? v.literal("revised") : v.never()),
    files: v.array(
      v.strictObject({ path: v.string(), sha256: v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/)) }),
    ),
  });

/** A manifest, or what is wrong with it as the rest of a sentence. */
export function parseManifest(host: Host, bytes: Uint8Array): Manifest | { problem: string } {
  let json: unknown;
  try {
    json = decodeStrictJson(bytes);
  } catch (error) {
    if (error instanceof StrictJsonError) return { problem: error.message };
    throw error;
  }
  const { success, output, issues } = v.safeParse(schemaFor(host), json, { abortEarly: true });
  if (!success) {
    const field = v.getDotPath(issues[0]);
    return { problem: field ? `has a missing, unknown or wrong field ${quoted(field)}` : "is not an object" };
  }

  const surface = output.surface?.[host.id];
  const edition = output.layout ?? "original";
  const generated = new Set(generateFiles(host, { surface, edition }).map(({ path }) => path));
  const claims = new Map<string, string>();
  for (const { path, sha256 } of output.files) {
    if (!generated.has(path)) return { problem: `claims ${quoted(path)}, which slipway does not generate` };
    if (claims.has(path)) return { problem: `claims ${path} twice` };
    claims.set(path, sha256);
  }
  return { surface, edition, claims };
}

const quoted = (text: string) => `"${escapeControls(clip(text, 120))}"`;

export function formatManifest(host: Host, { surface, edition, claims }: Manifest): string {
  const files = [...claims].sort(([a], [b]) => compareUtf8(a, b)).map(([path, sha256]) => ({ path, sha256 }));
  const manifest = {
    version: 2,
    tool_id: host.id,
    surface: surface && { [host.id]: surface },
    layout: edition === "revised" ? edition : undefined,
    files,
  };
  return `${JSON.stringify(manifest, null, 2)}\n`;
}
