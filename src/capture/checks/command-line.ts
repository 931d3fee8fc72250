// Whether a shell's command line runs configured checks in such a way that its exit code is theirs.
import { type Command, parse, type Word } from "unbash";

export interface CheckLine {
  /** The arguments of each `cd` that comes first. The checks count only if these lead to the root of the worktree. */
  directories: string[];
  names: string[];
}

/** Nobody types a longer check, and a here-document can be megabytes. */
const MAX_LINE = 16 * 1024;

/** It takes `cd DIR && CHECK && CHECK`, with any redirection of output, and nothing else. */
export function checksIn(
  line: string,
  checks: readonly { name: string; argv: string[] }[],
): CheckLine | undefined {
  const found: CheckLine = { directories: [], names: [] };
  for (const words of chainOf(line) ?? []) {
    if (!words) return undefined;
    const [program, directory, ...rest] = words;
    const same = checks.filter(
      ({ argv }) => argv.length === words.length && argv.every((word, at) => word === words[at]),
    );
    if (same.length > 0) found.names.push(...same.map(({ name }) => name));
    else if (
      program === "cd" &&
      directory &&
      !directory.startsWith("-") &&
      rest.length + found.names.length === 0
    )
      found.directories.push(directory);
    else return undefined;
  }
  return found.names.length > 0 ? { ...found, names: [...new Set(found.names)] } : undefined;
}

/** The words of each command in a line that has no operator but `&&`. */
function chainOf(line: string): (string[] | undefined)[] | undefined {
  if (line.length > MAX_LINE) return undefined;
  const { commands, errors } = parse(line);
  const [statement] = commands;
  if (errors?.length || !statement || commands.length > 1 || statement.background) return undefined;
  const { command } = statement;
  if (command.type === "AndOr" && command.operators.includes("||")) return undefined;
  const chain = command.type === "AndOr" ? command.commands : [command];
  return chain.map((each) => (each.type === "Command" ? wordsOf(each) : undefined));
}

/** Undefined if it sets a variable, is given input, or has a word that only the shell can work out. */
function wordsOf({ name, prefix, args, redirects }: Command): string[] | undefined {
  const isOutput = redirects.every(
    (each) =>
      each.type === "Redirect" && !each.operator.startsWith("<") && each.target && isLiteral(each.target),
  );
  const words = [name, ...args].map((word) =>
    word?.type === "Word" && isLiteral(word) ? word.value : undefined,
  );
  return prefix.length === 0 && isOutput && words.every((word) => word !== undefined) ? words : undefined;
}

const isLiteral = ({ text, parts = [] }: Word): boolean =>
  !text.startsWith("~") &&
  parts.every((part) =>
    part.type === "DoubleQuoted"
      ? part.parts.every(({ type }) => type === "Literal")
      : ["Literal", "SingleQuoted", "AnsiCQuoted"].includes(part.type),
  );
