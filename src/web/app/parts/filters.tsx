// The filters that Activity and Search share. They live in the address.
import { useAnswer } from "../answers.ts";
import { linkTo, type Parameters, type ScreenName } from "../route.ts";

export const PERIODS: [days: string, label: string][] = [
  ["1", "Last 24 hours"],
  ["7", "Last 7 days"],
  ["30", "Last 30 days"],
  ["90", "Last 90 days"],
];

interface PickerProps {
  label: string;
  value: string | undefined;
  /** What it says when nothing is chosen. */
  none: string;
  options: (string | [value: string, label: string])[];
  onPick(value: string): void;
}

export function Picker({ label, value = "", none, options, onPick }: PickerProps) {
  const labels = new Map([
    ["", none],
    ...options.map((each): [string, string] => (typeof each === "string" ? [each, each] : each)),
  ]);
  // The address may name a branch that has since been deleted.
  if (!labels.has(value)) labels.set(value, value);
  return (
    <select aria-label={label} value={value} onChange={(event) => onPick(event.currentTarget.value)}>
      {Array.from(labels, ([each, words]) => (
        <option key={each} value={each}>
          {words}
        </option>
      ))}
    </select>
  );
}

/** Without the parameters that page through a list, which a new filter starts afresh. */
export const filtersIn = ({ q, days, agent, branch, path }: Parameters): Parameters => ({
  q,
  days,
  agent,
  branch,
  path,
});

export function Filters({ screen, parameters }: { screen: ScreenName; parameters: Parameters }) {
  const { agents = [], branches = [] } = useAnswer("choices").data ?? {};
  const { q, days, agent, branch, path } = parameters;
  const set = (name: string) => (value: string) =>
    location.assign(linkTo(screen, { ...filtersIn(parameters), [name]: value }));
  return (
    <div class="filters">
      <Picker label="Period" none="Any time" value={days} options={PERIODS} onPick={set("days")} />
      <Picker label="Agent" none="Any agent" value={agent} options={agents} onPick={set("agent")} />
      <Picker label="Branch" none="Any branch" value={branch} options={branches} onPick={set("branch")} />
      <input
        key={path}
        aria-label="Changed file or directory"
        placeholder="Changed path"
        defaultValue={path}
        onChange={(event) => set("path")(event.currentTarget.value.trim())}
      />
      {(days || agent || branch || path) && <a href={linkTo(screen, { q })}>Clear</a>}
    </div>
  );
}
