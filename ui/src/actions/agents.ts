import { chatName, count } from "../lib/format";
import { engine } from "../lib/ipc";
import type { AgentInfo } from "../lib/types";
import { confirm, overlays } from "../state/overlays.svelte";
import { system } from "../state/system.svelte";
import { workspace } from "../state/workspace.svelte";

export async function checkAgent({ name }: { name: string }): Promise<void> {
  system.putAgent(await engine("agent_check", { name }));
}

/** Scrolls to its row, after a dialog has handed the focus back, which scrolls too. */
export function showAgent(name: string): void {
  requestAnimationFrame(() => {
    const row = document.querySelector(`[data-agent="${CSS.escape(name)}"]`);
    row?.scrollIntoView({ block: "center" });
  });
}

export async function installAgent({ name }: AgentInfo): Promise<void> {
  system.putAgent(await engine("agent_install", { name }));
}

export async function signIn(agent: AgentInfo, method: string): Promise<void> {
  const terminal = await engine("agent_sign_in", { name: agent.name, method });
  if (terminal) {
    await new Promise<void>((done) => {
      overlays.signIn = { title: `Sign in to ${agent.title}`, terminal: terminal.id, done };
    });
    overlays.signIn = undefined;
    // It may have ended by itself.
    await engine("terminal_close", { terminal: terminal.id }).catch(() => {});
  }
  await checkAgent(agent);
}

export async function removeAgent({ name, title, account_folder }: AgentInfo): Promise<void> {
  const chats = await engine("agent_chat_count", { name });
  const holding = [...workspace.chats.values()].filter(
    (chat) => chat.agent === name && chat.kind === "quick" && chat.has_files,
  );
  const stays = account_folder
    ? ` So do its sign-in and its other chats, in ${system.short(account_folder)}.`
    : "";
  const question = {
    title: `Remove ${title}?`,
    body: `${chats ? `This deletes its ${count(chats, "quick chat")}` : "It has no quick chats"}. Kept chats stay.${stays}`,
    warnings: holding.length
      ? [`Files will be deleted with ${holding.map((chat) => `“${chatName(chat)}”`).join(", ")}.`]
      : [],
    confirm: "Remove",
    danger: true,
  };
  if (!(await confirm(question))) return;
  await engine("agent_remove", { name });
  await system.loadAgents();
}
