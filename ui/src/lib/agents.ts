import type { AgentInfo, AgentState } from "./types";

export const STATE_LABELS: Record<AgentState, string> = {
  found: "Installed",
  checking: "Checking…",
  ready: "Ready",
  needs_sign_in: "Needs sign-in",
  needs_adapter: "Needs setting up",
  installing: "Installing…",
  node_too_old: "Needs a newer Node",
  missing: "Not installed",
  failed: "Could not start",
};

/** Nothing is known to be wrong with the agent. */
export function isUsable({ state }: AgentInfo): boolean {
  return state === "found" || state === "checking" || state === "ready";
}
