import { HOSTS } from "../../hosts/hosts.ts";

const IDS = HOSTS.map(({ id }) => id);

export const toolFlag = (unlessGiven: string) =>
  ({
    type: "string",
    multiple: true,
    valueHint: "HOSTS",
    description: `all, or any of ${IDS.join(", ")}, separated by commas (${unlessGiven} unless given)`,
    completes: IDS,
  }) as const;
