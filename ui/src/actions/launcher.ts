// What the launcher and the other windows share.

import { copyText } from "../lib/clipboard";
import { engine } from "../lib/ipc";
import { lastAnswer } from "../lib/launcher";
import type { Unsent } from "../lib/types";
import type { Conversation } from "../state/conversation.svelte";
import { overlays, toast } from "../state/overlays.svelte";
import { workspace } from "../state/workspace.svelte";
import { edited } from "./compose";

/** An answer that is further back than this many entries is not looked for. */
const REACH = 200;

/** Carries on from the launcher: with its chat, or in an incognito window with its draft alone. */
export async function takeOver(id: string | null, unsent: Unsent): Promise<void> {
  [overlays.menu, overlays.palette] = [undefined, false];
  if (id) await workspace.showChat(id);
  const { draft } = workspace;
  draft.prepend(unsent.typed, unsent.attachments);
  draft.pastes = [...unsent.pastes, ...draft.pastes];
  if (workspace.conversation && !draft.blank) edited();
}

async function readLastAnswer({ id, entries }: Conversation): Promise<string> {
  const range = { start: Math.max(0, entries.total - REACH), end: entries.total };
  return lastAnswer(await engine("chat_entries", { chat: id, ...range }));
}

export async function copyLastAnswer(conversation: Conversation): Promise<void> {
  const answer = await readLastAnswer(conversation);
  if (answer) await copyText(answer);
  toast({ text: answer ? "Copied the last answer." : "There is no answer to copy yet." });
}

export async function copyLastCode(conversation: Conversation): Promise<void> {
  const { codeIn } = await import("../lib/code");
  const code = codeIn(await readLastAnswer(conversation));
  if (code) await copyText(code);
  toast({ text: code ? "Copied the code." : "The last answer has no code." });
}
