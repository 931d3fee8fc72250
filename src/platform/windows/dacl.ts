// Who may be let into the store, as rules over SDDL, the text form of a security descriptor.
//
// The store inherits nothing from the repository, and everything in it inherits from the store. So one grant on
// the store, which is how codex's `--add-dir` admits its sandbox's accounts, reaches every Run, and the user
// keeps access to what those accounts create.

interface Entry {
  text: string;
  trustee: string;
  isDenial: boolean;
  isInherited: boolean;
}

/** A user or group that somebody created, or the built-in administrator: not Everyone, Users or Domain Users. */
const PARTICULAR_ACCOUNT = /^(?:LA|S-1-5-21(?:-\d+){3}-\d{4,}|S-1-12-1(?:-\d+){4})$/;

export const isInsideStore = (path: string): boolean =>
  /[\\/]slipway[\\/]runs(?:[\\/]|$)/i.test(path) && !/[\\/]slipway$/i.test(path);

/** A descriptor with no access list lets everyone (`WD`) in. */
function entriesOf(sddl: string): Entry[] {
  const list = sddl.startsWith("D:") && !sddl.includes("NO_ACCESS_CONTROL") ? sddl : "(A;ID;FA;;;WD)";
  return [...list.matchAll(/\((\w+);([^;]*);(?:[^;]*;){3}([^;)]+)\)?/g)].map(
    ([text, type, flags = "", trustee = ""]) => ({
      text,
      trustee,
      isDenial: type === "D",
      isInherited: /^(?:..)*ID/.test(flags),
    }),
  );
}

/** Whom a DACL lets in. */
export const trustees = (sddl: string): string[] =>
  entriesOf(sddl).flatMap(({ isDenial, trustee }) => (isDenial ? [] : [trustee]));

/**
 * Whether an account was given access on purpose: by a grant on the store itself, not one inherited from the
 * repository.
 */
const isGuest = ({ trustee, isInherited }: Entry, isInside: boolean) =>
  PARTICULAR_ACCOUNT.test(trustee) && (isInside || !isInherited);

export const isPrivate = (sddl: string, owners: string[], isInside: boolean): boolean =>
  entriesOf(sddl).every(
    (entry) => entry.isDenial || owners.includes(entry.trustee) || isGuest(entry, isInside),
  );

export const blocksInheritance = (sddl: string): boolean => /^D:[A-Z]*P/.test(sddl);

/** Allows (A) `user` everything (FA) here and below (OICI). The store inherits nothing (P), and keeps its guests. */
export function privateDacl(user: string, isInside: boolean, current = ""): string {
  const guests = entriesOf(current).filter(
    (entry) => !isInside && entry.text.startsWith("(A;") && entry.trustee !== user && isGuest(entry, false),
  );
  return `D:${isInside ? "" : "P"}(A;OICI;FA;;;${user})${guests.map(({ text }) => text).join("")}`;
}
