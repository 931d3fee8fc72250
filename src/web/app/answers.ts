// Asking the server, and noticing when the record has changed or the server is gone.
import { createContext } from "preact";
import { useContext, useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Api } from "../api.ts";
import { type Parameters, queryOf } from "./route.ts";

const PULSE_MS = 2000;

export interface Problem {
  code: string;
  message: string;
}

export interface Asked<Data> {
  /** While a new question is on its way, these are still of the one before. */
  data?: Data;
  problem?: Problem;
  /** The question that they answer. */
  url?: string;
  isCurrent: boolean;
}

const STOPPED: Problem = { code: "server_stopped", message: "The server does not answer." };

async function ask<Data>(url: string, signal?: AbortSignal): Promise<{ data?: Data; problem?: Problem }> {
  try {
    const response = await fetch(url, { signal });
    // A server that was started anew on this port has another token.
    if (response.status === 403) return { problem: STOPPED };
    return response.ok ? { data: await response.json() } : { problem: await response.json() };
  } catch {
    return { problem: STOPPED };
  }
}

export interface Pulse {
  data?: Api["pulse"];
  isStopped: boolean;
  /** Goes up when the record changes, and when the server answers again. */
  changes: number;
}

export const PulseContext = createContext<Pulse>({ isStopped: false, changes: 0 });

export function usePulse(): Pulse {
  const [pulse, setPulse] = useState<Pulse>({ isStopped: false, changes: 0 });
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout>;
    async function beat() {
      if (!document.hidden) {
        const { data, problem } = await ask<Api["pulse"]>("api/pulse");
        setPulse((old) => {
          const hasChanged = data && (old.isStopped || (old.data && old.data.revision !== data.revision));
          return {
            data: data ?? old.data,
            isStopped: problem === STOPPED,
            changes: old.changes + (hasChanged ? 1 : 0),
          };
        });
      }
      timer = setTimeout(beat, PULSE_MS);
    }
    void beat();
    return () => clearTimeout(timer);
  }, []);
  return pulse;
}

/** For the `version` of an answer that follows the agents' work. */
export const useChanges = (): number => useContext(PulseContext).changes;

/** Asks whenever the parameters or `version` change. With null for parameters, it asks nothing. */
export function useAnswer<Name extends keyof Api>(
  name: Name,
  parameters: Parameters | null = {},
  version?: string | number,
): Asked<Api[Name]> {
  const url = parameters && `api/${name}${queryOf(parameters)}`;
  const [answer, setAnswer] = useState<Omit<Asked<Api[Name]>, "isCurrent">>({});
  // Not `useEffect`, which would wait for a frame to be drawn.
  useLayoutEffect(() => {
    if (url === null) return undefined;
    const controller = new AbortController();
    void ask<Api[Name]>(url, controller.signal).then((found) => {
      if (controller.signal.aborted) return;
      // What was read before the server stopped is still worth reading.
      setAnswer((old) => (found.problem === STOPPED && old.url === url ? old : { ...found, url }));
    });
    return () => controller.abort();
  }, [url, version]);
  return { ...answer, isCurrent: answer.url === url };
}
