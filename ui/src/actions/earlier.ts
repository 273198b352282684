import { engine } from "../lib/ipc";
import { confirm } from "../state/overlays.svelte";
import { system } from "../state/system.svelte";
import { workspace } from "../state/workspace.svelte";
import { showReceipt, showReceiptDetails } from "./receipts";

export async function forget(id: string): Promise<void> {
  const { chat, erases } = await engine("forget_plan", { id });
  const question = {
    title: `Forget “${chat.title}”?`,
    body: `This erases the chat from ${system.agentTitle(chat.agent)}'s own files, and cannot be undone. The provider may keep its own copy.`,
    notes: [{ title: "What will go", paths: erases }],
    confirm: "Forget",
    danger: true,
  };
  if (!(await confirm(question))) return;
  const receipt = await engine("forget", { id });
  if (workspace.view.id === id) workspace.show({ type: "earlier" });
  if (receipt.failed.length) await showReceiptDetails("Some of the chat is left", receipt);
  else showReceipt("Chat forgotten.", receipt);
}
