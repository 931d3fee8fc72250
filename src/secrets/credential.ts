export interface Credential {
  /** The name of the rule that found it, such as `github`. */
  rule: string;
  start: number;
  end: number;
}
