// A process that answers an agent from outside its sandbox keeps to the record. Its queries write no index, and open
// no file elsewhere that a journal names, such as a transcript: the agent can have written that journal.
let isKept = false;

/** For the rest of this process, which then serves one repository. */
export function keepToRecord(): void {
  isKept = true;
}

export const isKeptToRecord = (): boolean => isKept;
