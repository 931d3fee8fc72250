import { refusalsOf } from "../protocol/errors.ts";
import { runCommand } from "../protocol/next.ts";
import { EDITIONS, HOSTS, SURFACES } from "./hosts.ts";
import type { ChangeReport } from "./report.ts";

export type Operation = "install" | "uninstall";

const { usageError, failure } = refusalsOf<
  | `${Operation}_failed`
  | "host_adapter_required"
  | "unknown_host_adapter"
  | "invalid_adapter_surface"
  | "invalid_usage"
>();

export const CHOOSE_HOSTS = `Give --tool with all, or with any of ${HOSTS.map(({ id }) => id).join(", ")}.`;

const listHosts = runCommand("list-host-adapters", ["list"]);

export const noHostNamed = () =>
  usageError("host_adapter_required", `--tool names no host. ${CHOOSE_HOSTS}`, listHosts);

export function unknownHost(id: string) {
  const hint = id === "devin" ? "For Devin, give --tool windsurf --layout revised." : CHOOSE_HOSTS;
  return usageError("unknown_host_adapter", `There is no host "${id}". ${hint}`, listHosts);
}

export const unknownLayout = (text: string) =>
  usageError("invalid_usage", `--layout takes ${EDITIONS.join(" or ")}, not "${text}".`, listHosts);

export const invalidSurface = (message: string) =>
  usageError(
    "invalid_adapter_surface",
    message,
    runCommand("install-kiro", ["install"], ["--tool", "kiro"], {
      name: "surface",
      type: "enum",
      flag: "--surface",
      required: true,
      choices: [...SURFACES],
    }),
  );

export const changeFailed = (operation: Operation, message: string, report: ChangeReport) =>
  failure(`${operation}_failed`, message, runCommand("inspect-host-adapters", ["list"]), {
    transaction_outcome: report.transaction_outcome,
    report,
  });
