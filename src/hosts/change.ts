// install and uninstall: select, plan every host, then apply all the plans as one transaction.
import { whenLocked } from "../platform/disk.ts";
import { nativeDisk } from "../platform/native-disk.ts";
import { isSystemError } from "../platform/system-error.ts";
import type { WorkspaceIdentity } from "../protocol/workspace.ts";
import { CHOOSE_HOSTS, changeFailed, type Operation } from "./failures.ts";
import { managedPaths } from "./generate.ts";
import type { Installation } from "./inspect.ts";
import { type Plan, PlanError, planInstall, planUninstall } from "./plan.ts";
import { type ChangeReport, changeReport } from "./report.ts";
import { type InstallFlags, type Selection, selectForInstall, selectForUninstall } from "./select.ts";
import { oncePerFile } from "./shared-folders.ts";
import { type Result, Transaction } from "./transaction.ts";

export interface Change {
  plans: Plan[];
  report: ChangeReport;
}

export interface InstallRequest extends InstallFlags {
  refresh: boolean;
}

interface Procedure {
  operation: Operation;
  select(root: string): Selection;
  ifNoneSelected: string;
  plan(installation: Installation): Plan;
}

export const install = (workspace: WorkspaceIdentity, { refresh, ...flags }: InstallRequest) =>
  change(workspace, {
    operation: "install",
    select: (root) => selectForInstall(root, flags),
    ifNoneSelected: `No host's directory, such as .claude, was found in this worktree. ${CHOOSE_HOSTS}`,
    plan: (installation) => planInstall(installation, refresh),
  });

export const uninstall = (workspace: WorkspaceIdentity, tools: string[]) =>
  change(workspace, {
    operation: "uninstall",
    select: (root) => selectForUninstall(root, tools),
    ifNoneSelected: "No adapter is installed in this worktree.",
    plan: planUninstall,
  });

const AFTERMATH: Record<Result["outcome"], string> = {
  committed: "The change was made, but could not be tidied up",
  rolled_back: "Every file is as it was, because the change could not be made",
  ambiguous: "The change failed, and could not be wholly undone",
};

async function change(workspace: WorkspaceIdentity, procedure: Procedure): Promise<Change> {
  const { operation } = procedure;
  const root = workspace.worktree_root;
  const disk = nativeDisk();
  const plans: Plan[] = [];
  try {
    using _ = await whenLocked(disk, workspace.git_dir, "exclusive", (lock) => lock);
    const { installations, warnings } = procedure.select(root);
    if (installations.length === 0) throw new PlanError(procedure.ifNoneSelected);
    for (const installation of installations) plans.push(procedure.plan(installation));

    const { outcome, errors, leftovers } = new Transaction(disk, root).run(
      oncePerFile(
        root,
        plans.flatMap(({ steps }) => steps),
      ),
      installations.flatMap(({ host }) => managedPaths(host)),
    );
    const report = changeReport(plans, warnings, outcome, leftovers);
    if (errors.length === 0) return { plans, report };
    const left = leftovers.length > 0 ? ` Left behind: ${report.recovery_artifacts.join(", ")}.` : "";
    throw changeFailed(operation, `${AFTERMATH[outcome]}: ${errors[0]}.${left}`, report);
  } catch (error) {
    if (!(error instanceof PlanError || isSystemError(error))) throw error;
    throw changeFailed(
      operation,
      `Nothing was changed. ${error.message}`,
      changeReport(plans, [], "not_committed"),
    );
  }
}
