import { engine } from "../lib/ipc";
import { toast } from "../state/overlays.svelte";
import { workspace } from "../state/workspace.svelte";

/** Copies an Earlier chat into a kept one. */
export async function keepEarlier(id: string): Promise<void> {
  const chat = await engine("earlier_keep", { id });
  workspace.add(chat);
  const action = { label: "Open", run: () => workspace.show({ type: "chat", id: chat.id }) };
  toast({ text: "Kept a copy, which never expires.", action });
}
