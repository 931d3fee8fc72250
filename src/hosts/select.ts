// Which hosts a command applies to.
import { invalidSurface, noHostNamed, unknownHost, unknownLayout } from "./failures.ts";
import { managedPaths } from "./generate.ts";
import { EDITIONS, type Edition, HOSTS, type Host, hasSurfaces, SURFACES, type Surface } from "./hosts.ts";
import { type Installation, inspectHost } from "./inspect.ts";
import { adoptShared, releaseShared } from "./shared-folders.ts";
import { hasLeftovers } from "./transaction.ts";

export interface InstallFlags {
  tools: string[];
  surface: string | undefined;
  layout: string | undefined;
}

export interface Selection {
  installations: Installation[];
  warnings: string[];
}

/** The hosts that the values of `--tool` name; undefined if there was no such flag. */
function namedHosts(tools: string[]): Host[] | undefined {
  if (tools.length === 0) return undefined;
  const ids = tools.flatMap((list) => list.split(",").map((id) => id.trim().toLowerCase())).filter(Boolean);
  if (ids.length === 0) throw noHostNamed();
  const unknown = ids.find((id) => id !== "all" && !HOSTS.some((host) => host.id === id));
  if (unknown) throw unknownHost(unknown);
  return HOSTS.filter(({ id }) => ids.includes("all") || ids.includes(id));
}

function checkSurface(text: string | undefined): Surface | undefined {
  const surface = SURFACES.find((each) => each === text);
  if (text !== undefined && !surface) throw invalidSurface(`--surface takes ide or cli, not "${text}".`);
  return surface;
}

function checkEdition(text: string | undefined): Edition | undefined {
  const edition = EDITIONS.find((each) => each === text);
  if (text !== undefined && !edition) throw unknownLayout(text);
  return edition;
}

export function selectForInstall(root: string, flags: InstallFlags): Selection {
  const named = namedHosts(flags.tools);
  const surface = checkSurface(flags.surface);
  const edition = checkEdition(flags.layout);
  const installations = (named ?? HOSTS)
    .map((host) =>
      inspectHost(root, host, {
        surface: hasSurfaces(host) ? surface : undefined,
        edition: host.revised && edition,
      }),
    )
    .filter(({ detected }) => named || detected)
    .map((installation) => adoptShared(root, installation));

  const kiro = installations.find(({ host }) => hasSurfaces(host));
  if (surface && !kiro) throw invalidSurface("--surface applies only to kiro, which is not selected.");
  if (surface && kiro?.surface !== surface)
    throw invalidSurface(
      `kiro is installed for the surface ${kiro?.surface}. To change that, first run: slipway uninstall --tool kiro`,
    );
  if (!kiro || kiro.surface || kiro.manifest.state === "unusable") return { installations, warnings: [] };

  if (named || installations.length === 1) throw invalidSurface("kiro needs --surface ide or --surface cli.");
  return {
    installations: installations.filter((each) => each !== kiro),
    warnings: ["kiro was left out. To add it, run: slipway install --tool kiro --surface ide (or cli)"],
  };
}

export function selectForUninstall(root: string, tools: string[]): Selection {
  const named = namedHosts(tools);
  // An uninstall that was killed while tidying up has removed the manifest already.
  const interrupted = (named ?? HOSTS).filter((host) => hasLeftovers(root, managedPaths(host)));
  const { installations, warnings } = releaseShared(
    root,
    (named ?? HOSTS)
      .map((host) => inspectHost(root, host))
      .filter(({ host, manifest }) => named || manifest.state !== "absent" || interrupted.includes(host)),
  );
  const notices = interrupted.map(({ id }) => `An interrupted command had left temporary files for ${id}.`);
  return { installations, warnings: [...warnings, ...notices] };
}
