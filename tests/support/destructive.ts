import { scopeDigest } from "../../src/protocol/outcome.ts";

/** The fields of an Implement's Outcome that asks to destroy `path`. */
export function askingToDestroy(path = "build/") {
  const scope = {
    request_id: "11111111-1111-4111-8111-111111111111",
    targets: [{ kind: "path", value: path }],
    impact: "It is gone for good",
  };
  const destructive_request = { ...scope, scope_sha256: scopeDigest(scope) };
  return { pause: { reason: "destructive_confirmation_required", question: "May I?", destructive_request } };
}
