// The paths that narrow a diff or an undo. Each is a file or directory from the root of the worktree, where `.` is all
// of it. As in Git, one that starts with `:!` is left out.

export const EXCLUDED = ":!";

const isAtOrUnder = (path: string, place: string): boolean =>
  place === "." || path === place || path.startsWith(`${place}/`);

/** With no path to include, all that is not left out is covered. */
export function coversPath(filter: readonly string[], path: string): boolean {
  const included = filter.filter((place) => !place.startsWith(EXCLUDED));
  return (
    (included.length === 0 || included.some((place) => isAtOrUnder(path, place))) &&
    !filter.some((place) => place.startsWith(EXCLUDED) && isAtOrUnder(path, place.slice(EXCLUDED.length)))
  );
}
