// The main window as a launcher: called up by the shortcut, asked, and put away.

import { copyText } from "../lib/clipboard";
import { engine } from "../lib/ipc";
import { isInUse, lastAnswer } from "../lib/launcher";
import type { Conversation } from "../state/conversation.svelte";
import { overlays, toast } from "../state/overlays.svelte";
import { workspace } from "../state/workspace.svelte";
import { newChat } from "./chats";

/** An answer that is further back than this many entries is not looked for. */
const REACH = 200;

/** It waits for nothing that is already loaded, since the question's first keys are on their way. */
export async function summon(): Promise<void> {
  if (overlays.dialog || overlays.signIn) return;
  [overlays.menu, overlays.palette] = [undefined, false];
  workspace.returnToComposer();
  const { conversation } = workspace;
  // Only the loaded chat tells whether it has a draft.
  if (conversation && !conversation.session) await conversation.load();
  const { chat, draft, pickedAt } = workspace;
  if (!chat || (chat.empty && chat.tab && !chat.terminal)) workspace.conversation?.wake();
  // A failure to make the chat is reported without holding up the keys.
  else if (chat.terminal || !isInUse(chat, { hasDraft: !draft.blank, pickedAt })) void newChat();
}

export async function copyLastAnswer({ id, entries }: Conversation): Promise<void> {
  const range = { start: Math.max(0, entries.total - REACH), end: entries.total };
  const answer = lastAnswer(await engine("chat_entries", { chat: id, ...range }));
  if (answer) await copyText(answer);
  toast({ text: answer ? "Copied the last answer." : "There is no answer to copy yet." });
}
