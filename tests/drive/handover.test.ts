import { expect } from "bun:test";
import { testWith } from "../support/tools.ts";
import { byKind, Stage } from "./stage.ts";

testWith("claude")("the first prompt of a fork's conversation has what its parent knew", async () => {
  using stage = new Stage(byKind({}));
  const { run_id: parent } = stage.start("Greet the world");
  stage.ok(["done", "-m", "Read it", "--observation", "It greets nobody", "--then", "implement"]);
  stage.write("README.md", "helo\n");
  stage.ok(["done", "-m", "Greeted", "--uncertainty", "Not read aloud"]);
  stage.ok(["done", "-m", "One problem", "--finding", "README.md:1: it says helo"]);
  const { run_id } = stage.ok(["fork", parent, "--json"]).json;

  expect((await stage.drive([run_id, "--agent", "claude"])).last.open_findings).toBe(1);
  for (const text of ["It greets nobody", "Not read aloud", "README.md:1: it says helo"])
    expect(stage.model.requests[0].prompt.split(text)).toHaveLength(2);
});
