import { type Screen, textLine } from "../screen.ts";

/** A paragraph for each thing that qualifies a verdict without changing it. */
export const printNotices = (notices: { message: string }[], screen: Screen): string[] =>
  notices.map(({ message }) => `${screen.notable("Note:")} ${textLine(message)}`);
