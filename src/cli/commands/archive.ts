import { join, relative } from "node:path";
import { ENDED, ONLY, selectRun } from "../../engine/select.ts";
import { realPath } from "../../platform/files.ts";
import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { plural } from "../../protocol/text.ts";
import { ARCHIVES } from "../../query/archives.ts";
import { archiveRun } from "../../share/archive/write.ts";
import { defineCommand } from "../command.ts";
import { checkRunReference, RUN_REFERENCE } from "../input/flags.ts";
import { shellCommand } from "../prose/next.ts";
import { textLine } from "../screen.ts";
import { SHARE_YES_FLAG, withConsent } from "../share-consent.ts";

export default defineCommand({
  description: "Write an ended Run under .slipway/changes/archive/, to be committed with the code",
  examples: ["archive add-a-csv-export", "archive add-a-csv-export --yes"],
  args: { run: RUN_REFERENCE, yes: SHARE_YES_FLAG },
  async run(args, context) {
    const reference = checkRunReference(args.run);
    const repository = await context.repository();
    const root = repository.workspace.worktree_root;
    const id = await selectRun(repository, reference, ONLY, ENDED);
    const { run, folder, files, declared, replaces, isUpToDate, ignored } = await withConsent(
      { yes: args.yes, json: context.json },
      (ask) => archiveRun(repository, id, ask),
    );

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
