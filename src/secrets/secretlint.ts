// Loaded only for a text that seems to hold a token: the rule set takes milliseconds to set up.
import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import type { SecretLintRuleContext, SecretLintSourceCode } from "@secretlint/types";
import type { Credential } from "./patterns.ts";

/** Rules that report a whole URL, of which we take the password alone: the `url-password` pattern. */
const URL_RULES = ["basicauth", "database-connection-string"];
/** `gcp` reads the disk, `privatekey` misses short and encrypted keys, and `filter-comments` lets a text opt out. */
const DISABLED_RULES = ["gcp", "privatekey", "filter-comments"];
/** An account number grants nothing. The other two misplace their ranges, and have patterns of ours. */
const IGNORED_MESSAGES = ["AWSAccountID", "AWSSecretAccessKey", "PackageJSON_xOauthToken"];

const ruleName = (rule: (typeof rules)[number]) => rule.meta.id.replace("@secretlint/secretlint-rule-", "");
const scanners = rules.filter((rule) => ![...URL_RULES, ...DISABLED_RULES].includes(ruleName(rule)));

/** The names of the secretlint rules in use. */
export const SECRETLINT_RULES = scanners.map(ruleName);

// The rules are called directly. secretlint's own runner is asynchronous, keeps profiling data for
// every text, and under DEBUG=* writes to stderr, where hosts expect nothing.
export function bySecretlint(text: string): Credential[] {
  // The rules pass over a token that follows a letter, as it does in Japanese or after the escape `\n`.
  const content = text.replace(/[\u0080-\uffff]|\\[nrt]/g, (each) => " ".repeat(each.length));
  const found: Credential[] = [];
  for (const scanner of scanners) {
    const context = {
      createTranslator: () => (id: string) => id,
      report({ message, range: [start, end] }: { message: string; range: [number, number] }) {
        if (!IGNORED_MESSAGES.includes(message)) found.push({ rule: ruleName(scanner), start, end });
      },
    };
    const handlers = scanner.create(context as unknown as SecretLintRuleContext, { enableIDScanRule: true });
    handlers.file?.({ content } as SecretLintSourceCode);
  }
  return found;
}
