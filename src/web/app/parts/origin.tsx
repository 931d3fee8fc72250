// Who wrote some lines, in words, with a way to the turn.
import type { LineCounts } from "../../../attribution/authorship.ts";
import { thousands } from "../../../reports/words.ts";
import type { NamedTurns, Stretch } from "../../answers/files.ts";
import { linkTo } from "../route.ts";

const MEANINGS: Record<Stretch["origin"], string> = {
  agent: "Written by a recorded agent",
  outside: "Changed while no recorded agent was at work",
  ambiguous: "More than one may have written it",
  unknown: "The record does not say",
};

export function Origin({
  stretch: { origin, turnIds, source },
  turns,
}: {
  stretch: Stretch;
  turns: NamedTurns;
}) {
  const known = turnIds.flatMap((id) => turns[id] ?? []);
  if (known.length === 0)
    return <span title={MEANINGS[origin]}>{source ? `${origin}, ${source}` : origin}</span>;
  return known.map(({ id, conversation_id, agent, prompt }) => (
    <a
      key={id}
      data-stop
      href={linkTo("conversation", { id: conversation_id, turn: id })}
      title={prompt ?? undefined}
    >
      <b>{origin === "ambiguous" ? `perhaps ${agent}` : agent}</b> {prompt ?? "(prompt not recorded)"}
    </a>
  ));
}

export function OriginCounts({ counts }: { counts: LineCounts }) {
  const origins = (Object.keys(MEANINGS) as Stretch["origin"][]).filter((origin) => counts[origin] > 0);
  return (
    <span class="origin-counts">
      {origins.map((origin) => (
        <span key={origin} class={`by-${origin}`} title={MEANINGS[origin]}>
          {thousands(counts[origin])} {origin}
        </span>
      ))}
    </span>
  );
}
