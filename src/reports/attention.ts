// What in a change deserves a reviewer's attention first.
import type { EvidenceCheck, EvidenceFile, EvidenceRun } from "../protocol/evidence.ts";

/** A statement's predicate is one. */
export interface ReviewedChange {
  checks: Pick<EvidenceCheck, "name" | "command" | "status" | "required">[];
  files: Pick<EvidenceFile, "path" | "old_path" | "status" | "by_agent" | "checked_after">[];
  runs: Pick<EvidenceRun, "id" | "open_findings">[];
}

/** A file that decides whether the change passes. */
export type SafeguardRole = "test" | "ci" | "check_configuration";

export type AttentionItem =
  | { kind: "check_not_passed"; name: string; status: EvidenceCheck["status"] }
  | { kind: "safeguard_changed"; path: string; role: SafeguardRole; status: EvidenceFile["status"] }
  | { kind: "file_unchecked"; path: string }
  | { kind: "finding_open"; run_id: string; location: string; summary: string };

export const SAFEGUARD_WORDS: Record<SafeguardRole, string> = {
  check_configuration: "check configuration",
  ci: "CI files",
  test: "tests",
};

export const CHECK_PROBLEMS = {
  failed: "failed",
  stale: "did not run on this tree unchanged",
  unknown: "has no known result",
  missing: "was not run",
  passed: "passed",
};

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join("|"));

/** By the names that are customary. The first that matches counts. */
const ROLES: [SafeguardRole, RegExp][] = [
  [
    "ci",
    anyOf(
      /^\.(github\/(workflows|actions)|gitlab\/ci|circleci|buildkite|woodpecker|ci|(forgejo|gitea)\/workflows)\//,
      /(^|\/)(\.(gitlab-ci|travis|drone|woodpecker)|(azure|bitbucket)-pipelines)\.ya?ml$/,
      /(^|\/)(Jenkinsfile|CODEOWNERS)$/,
    ),
  ],
  [
    "check_configuration",
    anyOf(
      /^\.slipway\/(config\.json|allowed_signers)$|^\.husky\//,
      /(^|\/)(package\.json|[Mm]akefile|[Jj]ustfile|Rakefile|pom\.xml|build\.gradle(\.kts)?)$/,
      /(^|\/)((pytest|tox|mypy)\.ini|setup\.cfg|(pyproject|bunfig|\.?ruff|\.?clippy)\.toml|noxfile\.py)$/,
      /(^|\/)((jest|vitest|playwright|cypress|eslint)\.config|biome|deno|tsconfig|phpunit)(\.[\w-]+)+$/,
      /(^|\/)\.(eslintrc|mocharc|golangci|rubocop|pre-commit-config|flake8|coveragerc)(\.\w+)?$/,
    ),
  ],
  [
    "test",
    anyOf(
      /(^|\/)([Tt]ests?|spec|e2e|testdata|__(tests|snapshots|mocks)__)\//,
      /[._-](test|spec)\.\w+$|[a-z]Tests?\.\w+$|(^|\/)(test_[^/]+|conftest\.py|tests?\.\w+)$/,
    ),
  ],
];

/** The most pressing kind first. */
export function attentionOf({ checks, files, runs }: ReviewedChange): AttentionItem[] {
  // A script that a check runs is as good as its command.
  const scripts = new Set(
    checks.flatMap(({ command }) => command ?? []).map((word) => word.replace(/^\.\//, "")),
  );
  const roleOf = (path: string | null) =>
    path === null
      ? undefined
      : scripts.has(path)
        ? "check_configuration"
        : ROLES.find(([, names]) => names.test(path))?.[0];
  const byAgents = files.filter(({ by_agent }) => by_agent);
  return [
    ...checks
      .filter(({ required, status }) => required && status !== "passed")
      .map(({ name, status }) => ({ kind: "check_not_passed", name, status }) as const),
    ...byAgents.flatMap(({ path, old_path, status }) => {
      // Renaming a test can be a way to switch it off.
      const role = roleOf(path) ?? roleOf(old_path);
      return role ? [{ kind: "safeguard_changed", path, role, status } as const] : [];
    }),
    ...byAgents
      .filter(({ status, checked_after }) => status !== "deleted" && !checked_after)
      .map(({ path }) => ({ kind: "file_unchecked", path }) as const),
    ...runs.flatMap(({ id, open_findings }) =>
      open_findings.map((finding) => ({ kind: "finding_open", run_id: id, ...finding }) as const),
    ),
  ];
}
