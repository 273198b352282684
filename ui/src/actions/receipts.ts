import { incognito } from "../lib/ipc";
import { groups, summary, whatStayed } from "../lib/receipt";
import type { PathNote, Receipt } from "../lib/types";
import { type Action, confirm, toast } from "../state/overlays.svelte";
import { review } from "../state/review.svelte";
import { workspace } from "../state/workspace.svelte";

export function showReview(left: PathNote[] = []): void {
  review.addLeft(left);
  workspace.show({ type: "review" });
}

export async function showReceiptDetails(title: string, receipt: Receipt): Promise<void> {
  const { held, left } = receipt;
  const canDecide = left.length > 0 || (held.length > 0 && !incognito);
  const question = { title, body: summary(receipt), notes: groups(receipt) };
  if (await confirm({ ...question, confirm: canDecide ? "Review" : undefined })) showReview(left);
}

function details(heading: string, receipt: Receipt): Action {
  const label = whatStayed(receipt).length ? "What stayed" : "Details";
  return { label, run: () => showReceiptDetails(heading, receipt) };
}

/** A quiet notice. A purge that failed is shown from the engine's status instead, with Retry. */
export function showReceipt(heading: string, receipt: Receipt): void {
  if (receipt.failed.length) return;
  const hasMore = groups(receipt).some(({ paths }) => paths.length);
  const action = hasMore ? details(heading, receipt) : undefined;
  toast({ text: `${heading} ${summary(receipt)}`, action });
}

/** For a tab, which usually goes without a word. */
export function showKept(heading: string, receipt: Receipt): void {
  const stayed = whatStayed(receipt);
  if (incognito && receipt.held.length) stayed.push("You can decide when this window closes.");
  if (stayed.length)
    toast({ text: [heading, ...stayed].join(" "), action: details(heading, receipt) });
}
