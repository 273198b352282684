import { count } from "../lib/format";
import { engine } from "../lib/ipc";
import type { EarlierChat, ForgetPlan, PathNote } from "../lib/types";
import { browsing } from "../state/browsing.svelte";
import { confirm } from "../state/overlays.svelte";
import { system } from "../state/system.svelte";
import { workspace } from "../state/workspace.svelte";
import { showReceipt, showReceiptDetails } from "./receipts";

function titles(chats: EarlierChat[]): PathNote[] {
  return chats.map(({ title, agent, saved }) => ({
    path: title || "New chat",
    reason: `${system.agentTitle(agent)}${saved ? " · Saved in Sennight" : ""}`,
  }));
}

function question({ chats, erases, stays }: ForgetPlan) {
  const one = chats.length === 1 ? chats[0] : undefined;
  const saved = chats.filter((chat) => chat.saved).length;
  const whose = one && !saved ? `${system.agentTitle(one.agent)}'s own files` : "this device";
  return {
    title: one ? `Forget “${one.title}”?` : `Forget ${count(chats.length, "chat")}?`,
    body: `This erases ${one ? "the chat" : "them"} from ${whose}, and cannot be undone. The provider may keep its own copy.`,
    warnings: saved ? [`${count(saved, "saved chat")} will go, with any scratch files.`] : [],
    notes: [
      { title: "Chats", paths: one ? [] : titles(chats) },
      { title: "What will go", paths: erases },
      { title: "What will stay", paths: stays },
    ],
    confirm: "Forget",
    danger: true,
  };
}

function aboutCopies(copies: EarlierChat[]) {
  return {
    title: `Also forget ${count(copies.length, "continued copy", "continued copies")}?`,
    body: "A copy holds the same turns, and all that was said since. Cancel keeps it.",
    notes: [{ title: "Continued in Sennight", paths: titles(copies) }],
    confirm: "Forget",
    danger: true,
  };
}

export async function forget(...chosen: string[]): Promise<void> {
  const plan = await engine("forget_plan", { ids: chosen });
  if (!(await confirm(question(plan)))) return;
  const copies = plan.copies.length && (await confirm(aboutCopies(plan.copies))) ? plan.copies : [];
  const ids = [...plan.chats, ...copies].map(({ id }) => id);
  const receipt = await engine("forget", { ids });
  for (const id of ids) browsing.selected.delete(id);
  if (ids.some((id) => id === workspace.view.id)) workspace.show({ type: "earlier" });
  const what = ids.length === 1 ? "Chat" : "Chats";
  if (receipt.failed.length) await showReceiptDetails("Some of it is left", receipt);
  else showReceipt(`${what} forgotten.`, receipt);
}
