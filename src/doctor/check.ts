/** One finding, as the protocol's report has it. Unless all is well, `detail` says what to do. */
export interface DoctorCheck {
  code: string;
  status: "ok" | "warning" | "error";
  host_id: string;
  name: string;
  detail: string;
  durability?: {
    level: "file_and_directory_fsync" | "file_fsync_only";
    file_sync: boolean;
    directory_sync: boolean;
    limitation?: string;
  };
}

/** Makers of the findings under one name. */
export function checksNamed(name: string, hostId = "-") {
  const withStatus =
    (status: DoctorCheck["status"]) =>
    (code: string, detail: string): DoctorCheck => ({ code, status, host_id: hostId, name, detail });
  return { ok: withStatus("ok"), warning: withStatus("warning"), error: withStatus("error") };
}

const MAX_LISTED = 5;

export function someOf(items: string[]): string {
  const more = items.length > MAX_LISTED ? ` and ${items.length - MAX_LISTED} more` : "";
  return items.slice(0, MAX_LISTED).join(", ") + more;
}
