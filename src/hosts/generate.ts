// The files of an adapter, exactly as this build writes them, and the manifest that lists them.
import { dirname } from "node:path/posix";
import * as v from "valibot";
import { sha256Hex } from "../platform/sha256.ts";
import { decodeStrictJson, StrictJsonError } from "../protocol/strict-json.ts";
import { clip, compareUtf8, escapeControls } from "../protocol/text.ts";
import { CAPABILITIES, type Capability } from "./capabilities.ts";
import {
  EDITIONS,
  type Edition,
  frontMatter,
  type Host,
  hasSurfaces,
  type Layout,
  type LayoutChoice,
  layoutsOf,
  SURFACES,
  type Surface,
  skillFields,
} from "./hosts.ts";

export interface GeneratedFile {
  path: string;
  content: string;
  sha256: string;
  role: "entry" | "policy" | "support";
  capability: string;
}

const POLICY = "policy:\n  allow_implicit_invocation: false\n";
export const SENTINEL = "generated\n";

export const sentinelPath = ({ owner }: Host): string => `${owner}/slipway/.adapter-generated`;
export const manifestPath = ({ owner }: Host): string => `${owner}/slipway/ownership-manifest.json`;

/** In capability order, each entry after the files that it needs. With no surface, those of every surface. */
export function generateFiles(host: Host, variant: LayoutChoice): GeneratedFile[] {
  const files = layoutsOf(host, variant).flatMap((layout) =>
    CAPABILITIES.flatMap((capability) => filesOf(capability, layout, host.owner)),
  );
  return [...new Map(files.map((file) => [file.path, file])).values()];
}

/** The files of all of a host's layouts, which may give one path several contents. */
export const everyFile = (host: Host): GeneratedFile[] =>
  EDITIONS.flatMap((edition) => generateFiles(host, { edition }));

/** Every path that an install or uninstall of this host may change. */
export const managedPaths = (host: Host): string[] => [
  ...new Set(everyFile(host).map(({ path }) => path)),
  sentinelPath(host),
  manifestPath(host),
];

function filesOf(capability: Capability, layout: Layout, owner: string): GeneratedFile[] {
  const { name, body, references = {} } = capability;
  const file = (role: GeneratedFile["role"], path: string, content: string): GeneratedFile => ({
    path,
    content,
    sha256: sha256Hex(content),
    role,
    capability: name,
  });
  const { fields = skillFields } = layout;
  const entryPath = layout.entryPath(name);
  const bodyPath = layout.pointer ? `${owner}/slipway/capabilities/${name}.md` : entryPath;
  return [
    ...Object.entries(layout.omitsReferences ? {} : references).map(([reference, text]) =>
      file("support", `${dirname(bodyPath)}/references/${reference}`, text),
    ),
    ...(layout.pointer ? [file("support", bodyPath, body)] : []),
    ...(layout.hasPolicy ? [file("policy", `${dirname(entryPath)}/agents/openai.yaml`, POLICY)] : []),
    file("entry", entryPath, layout.pointer?.(capability, bodyPath) ?? frontMatter(fields(capability), body)),
  ];
}

/** The list of files that an install claims. Anyone can edit it, so a claim alone never permits a change. */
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
