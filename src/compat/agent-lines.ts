/** The lines of one file that one turn wrote, as other tools' formats take them. */
export interface AgentLines {
  path: string;
  agent: string;
  conversationId: string;
  turnId: string;
  /** Null unless exactly one is known. */
  model: string | null;
  /** Ascending, counted from 1, and inclusive. */
  ranges: [from: number, to: number][];
}
