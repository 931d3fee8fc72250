// Adds the adapter files of this source to the ledger, so that later builds know them as ours and upgrade
// them. Run it after changing a capability's text: bun scripts/adapter-ledger.ts
import { writeFileSync } from "node:fs";
import { everyFile } from "../src/hosts/generate.ts";
import { HOSTS } from "../src/hosts/hosts.ts";
import ledger from "../src/hosts/ledger.txt" with { type: "text" };

const current = HOSTS.flatMap(everyFile).map(({ sha256, path }) => `${sha256}  ${path}`);
const lines = new Set([...ledger.split("\n").filter(Boolean), ...current]);
writeFileSync(new URL("../src/hosts/ledger.txt", import.meta.url), `${[...lines].join("\n")}\n`);
