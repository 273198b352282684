import { toast } from "../state/overlays.svelte";
import { workspace } from "../state/workspace.svelte";
import { deleteChat } from "./closing";
import { forget } from "./earlier";

/** For a chat that has gone on in incognito. It waits, since the new window covers this one. */
export function offerToErase(id: string): void {
  const saved = workspace.chats.get(id);
  const action = saved
    ? { label: "Delete it…", run: () => deleteChat(saved, { alwaysAsk: true }) }
    : { label: "Forget it…", run: () => forget([id]) };
  toast({ text: "Continued in incognito. The original stays on disk.", action, lasting: true });
}
