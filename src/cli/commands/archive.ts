import { join, relative } from "node:path";
import { ENDED, ONLY, selectRun } from "../../engine/select.ts";
import { realPath } from "../../platform/files.ts";
import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { plural } from "../../protocol/text.ts";
import { ARCHIVES } from "../../query/archives.ts";
import type { DeclaredFile } from "../../share/archive/declared.ts";
import { planArchive } from "../../share/archive/plan.ts";
import { isIgnored, writeArchive } from "../../share/archive/write.ts";
import { defineCommand } from "../command.ts";
import { checkRunReference, RUN_REFERENCE } from "../input/flags.ts";
import { shellCommand } from "../prose/next.ts";
import { textLine } from "../screen.ts";
import { SHARE_YES_FLAG, shareWithConsent } from "../share-consent.ts";

export default defineCommand({
  description: "Write an ended Run under .slipway/changes/archive/, to be committed with the code",
  examples: ["archive add-a-csv-export", "archive add-a-csv-export --yes"],
  args: { run: RUN_REFERENCE, yes: SHARE_YES_FLAG },
  async run(args, context) {
    const reference = checkRunReference(args.run);
    const repository = await context.repository();
    const root = repository.workspace.worktree_root;
    const id = await selectRun(repository, reference, ONLY, ENDED);
    const plan = await planArchive(repository, id);
    const { run, folder, files, parts, declared, replaces, isUpToDate } = plan;
    const write = () => writeArchive(root, plan);
    // Even with nothing to write, it clears away what an interrupted command left.
    if (isUpToDate) await write();
    else {
      const warnings = declared.flatMap((file) => warningAbout(file, files.has(file.name)));
      const sharing = { runId: id, fate: `written to ${folder}/, for you to commit`, parts, warnings };
      await shareWithConsent(sharing, { yes: args.yes, json: context.json }, write);
    }
    const ignored = await isIgnored(root, folder);

    return {
      json: () => ({
        contract_version: CONTRACT_VERSION,
        run_id: id,
        path: folder,
        changed: !isUpToDate,
        files: [...files.keys()].sort(),
        declared_files: declared.map(({ path, role, name, status }) => ({
          ...{ path, role, status },
          file: files.has(name) ? name : null,
        })),
        ignored,
      }),
      prose(screen) {
        const name = `Run ${screen.id(id)} (${textLine(run.slug)})`;
        const isInside = context.root === ".";
        const pathOf = (each: string) => (isInside ? relative(realPath("."), join(root, each)) || "." : each);
        const gone = replaces.filter((each) => each !== folder);
        const add = [
          ...(isInside ? [] : ["-C", root]),
          "add",
          ...(ignored ? ["--force"] : []),
          // Naming the folder that is gone would be an error, unless it had been committed.
          pathOf(gone.length > 0 ? ARCHIVES : folder),
        ];
        return [
          isUpToDate
            ? `The archive of ${name} in ${folder}/ is up to date.`
            : `Archived ${name}: ${plural(files.size, "file")} in ${folder}/`,
          ...gone.map((each) => `It replaces ${textLine(each)}/, whose removal is to be committed too.`),
          ...(ignored ? [screen.notable("Git ignores that folder, so only --force adds it.")] : []),
          `Next: ${shellCommand(["git", ...add])}`,
        ].join("\n");
      },
    };
  },
});

function warningAbout({ path, role, status, content }: DeclaredFile, isArchived: boolean): string[] {
  if (status === "same") return [];
  const state =
    status === "changed" ? "has changed since the Run last saw it" : `cannot be copied (${status})`;
  const fate = content ? "is archived as it is now" : isArchived ? "its earlier copy stays" : "is left out";
  return [`The ${role} ${textLine(path)} ${state}, and ${fate}.`];
}
