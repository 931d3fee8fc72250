import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { formatManifest, generateFiles, parseManifest } from "../../src/hosts/generate.ts";
import { EDITIONS, HOSTS, hasSurfaces, SURFACES } from "../../src/hosts/hosts.ts";

const SEEDED = { seed: 3, numRuns: 200 };

const manifests = fc
  .tuple(fc.constantFrom(...HOSTS), fc.constantFrom(...SURFACES), fc.constantFrom(...EDITIONS))
  .chain(([host, either, wanted]) => {
    const surface = hasSurfaces(host) ? either : undefined;
    const edition = host.revised ? wanted : "original";
    return fc.subarray(generateFiles(host, { surface, edition })).map((files) => ({
      host,
      manifest: { surface, edition, claims: new Map(files.map((f) => [f.path, f.sha256])) },
    }));
  });

test("a manifest reads back as it was written, with either line end, and only for its own host", () => {
  fc.assert(
    fc.property(
      manifests,
      fc.constantFrom("\n", "\r\n"),
      fc.constantFrom(...HOSTS),
      ({ host, manifest }, end, reader) => {
        const bytes = Buffer.from(formatManifest(host, manifest).replaceAll("\n", end));
        expect(parseManifest(host, bytes)).toEqual(manifest);
        if (reader !== host) expect(parseManifest(reader, bytes)).toEqual({ problem: expect.any(String) });
      },
    ),
    SEEDED,
  );
});

test("no damage makes a manifest claim a path that its host does not generate", () => {
  fc.assert(
    fc.property(
      manifests,
      fc.nat(),
      fc.nat(8),
      fc.uint8Array({ maxLength: 4 }),
      ({ host, manifest }, at, cut, junk) => {
        const bytes = Buffer.from(formatManifest(host, manifest));
        const from = at % bytes.length;
        const read = parseManifest(
          host,
          Buffer.concat([bytes.subarray(0, from), junk, bytes.subarray(from + cut)]),
        );
        if ("problem" in read) expect(read.problem).toMatch(/^\P{Cc}+$/u);
        else
          expect(generateFiles(host, manifest).map(({ path }) => path)).toEqual(
            expect.arrayContaining([...read.claims.keys()]),
          );
      },
    ),
    SEEDED,
  );
});
