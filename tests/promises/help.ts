// What an executable's own --help says that it takes.

/** Every command and group under `path`, as `{path, flags}`. A flag is one word, with a value if it takes one. */
export function commandsOf(box, path = []) {
  const help = box.ok([...path, "--help"]).stdout;
  const listed = help.replace(/^(ARGUMENTS|OPTIONS|EXAMPLES)\n\n( .*\n)*/gm, "");
  const below = [...listed.matchAll(/^ {2}([a-z-]+) {2}/gm)].flatMap(([, word]) =>
    commandsOf(box, [...path, word]),
  );
  const isGroup = /^USAGE.* COMMAND /m.test(help);
  return isGroup ? below : [{ path, flags: flagsIn(help) }, ...below];
}

function flagsIn(help) {
  const options = [...help.matchAll(/^ +(?:(-\w), )?(--[\w-]+)(?:=<([^>]+)>)?/gm)];
  const spelled = options.flatMap(([, short, long, hint]) => {
    const values = hint?.split("|").map((value) => `=${value}`) ?? [""];
    return [short ?? [], long].flat().flatMap((name) => values.map((value) => name + value));
  });
  const positionals = [...help.matchAll(/also as (--[\w-]+)/g)].map(([, name]) => `${name}=VALUE`);
  return [...spelled, ...positionals];
}
