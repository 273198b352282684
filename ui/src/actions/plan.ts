// What a person is told before a chat is made in a folder, or from another chat.

import { engine } from "../lib/ipc";
import { confirm } from "../state/overlays.svelte";
import { system } from "../state/system.svelte";
import { offerToErase } from "./original";

interface Wanted {
  agent?: string | null;
  dir?: string | null;
  from?: string | null;
  local?: string | null;
}

/**
 * Resolves to whether the chat may be made in this window. If it goes to a new incognito window
 * instead, by `inIncognito` or by its folder's rule, that is opened here.
 */
export async function clear(wanted: Wanted, inIncognito = false): Promise<boolean> {
  const { agent, dir, from, local } = wanted;
  if (!dir && !from) return true;
  const plan = await engine("chat_plan", { agent, dir, from });
  const why = inIncognito ? null : plan.incognito;
  const question = why
    ? {
        title: "Use incognito instead?",
        body: system.short(why),
        warnings: plan.sends ? [plan.sends] : [],
        confirm: "Open incognito window",
      }
    : plan.sends && {
        title: `Continue with ${system.agentTitle(plan.agent ?? "")}?`,
        body: plan.sends,
        confirm: "Continue",
      };
  if (question && !(await confirm(question))) return false;
  if (!why && !inIncognito) return true;
  await engine("window_incognito", { agent: plan.agent, dir, from, local });
  if (from) offerToErase(from);
  return false;
}

export async function continueInIncognito(from: string, agent?: string): Promise<void> {
  await clear({ from, agent }, true);
}
