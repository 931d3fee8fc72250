// The files of an adapter, exactly as this build writes them.
import { dirname } from "node:path/posix";
import { sha256Hex } from "../platform/sha256.ts";
import { CAPABILITIES, type Capability } from "./capabilities.ts";
import {
  EDITIONS,
  frontMatter,
  type Host,
  type Layout,
  layoutsOf,
  skillFields,
  type Variant,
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
export function generateFiles(host: Host, variant: Variant): GeneratedFile[] {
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
