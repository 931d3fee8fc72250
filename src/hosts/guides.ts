// Texts that an agent seldom needs. `slipway guide` prints them, so that they cost no tokens in an ordinary Run.
import envelope from "./texts/guides/envelope.md" with { type: "text" };
import interview from "./texts/guides/interview.md" with { type: "text" };
import powershell from "./texts/guides/powershell.md" with { type: "text" };
import protocol from "./texts/guides/protocol.md" with { type: "text" };
import publish from "./texts/guides/publish.md" with { type: "text" };
import sandbox from "./texts/guides/sandbox.md" with { type: "text" };

export const GUIDES = [
  {
    topic: "sandbox",
    summary: "Letting a sandboxed agent, such as codex, write the journal",
    markdown: sandbox,
  },
  { topic: "interview", summary: "Getting decisions from the user", markdown: interview },
  { topic: "publish", summary: "Writing and amending Changes and Objectives on GitHub", markdown: publish },
  { topic: "envelope", summary: "Starting a Run from an Issue without gh", markdown: envelope },
  { topic: "protocol", summary: "Driving a Run with JSON", markdown: protocol },
  { topic: "powershell", summary: "Quoting and piping text in PowerShell", markdown: powershell },
];
