// The least that reading transcripts can cost: JSON.parse of every line of every file in a folder.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const folder = process.argv[2] as string;
for (const name of readdirSync(folder))
  for (const line of readFileSync(join(folder, name), "utf8").split("\n")) if (line) JSON.parse(line);
