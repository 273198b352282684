import { count, receiptSummary } from "../lib/format";
import { incognito } from "../lib/ipc";
import type { PathNote, Receipt } from "../lib/types";
import { type Action, confirm, toast } from "../state/overlays.svelte";
import { review } from "../state/review.svelte";
import { workspace } from "../state/workspace.svelte";

export function showReview(left: PathNote[] = []): void {
  review.addLeft(left);
  workspace.show({ type: "review" });
}

export async function showReceiptDetails(title: string, receipt: Receipt): Promise<void> {
  const { failed, kept, held, left } = receipt;
  const discarded = Object.entries(receipt.discarded).map(([path, files = 0]) => ({
    path,
    reason: count(files, "file"),
  }));
  const notes = [
    { title: "Could not be removed", paths: failed },
    { title: "Held in RAM until you decide, or log out", paths: held },
    { title: "Kept", paths: kept },
    { title: "Left in the project", paths: left },
    { title: "Records discarded", paths: discarded },
  ];
  const canDecide = left.length > 0 || (held.length > 0 && !incognito);
  const question = { title, body: receiptSummary(receipt), notes };
  if (await confirm({ ...question, confirm: canDecide ? "Review" : undefined })) showReview(left);
}

function whatStayed({ kept, held, left }: Receipt): string[] {
  const when = incognito ? ", for you to review when this window closes" : "";
  return [
    held.length > 0 && `${count(held.length, "change is", "changes are")} held${when}.`,
    kept.length > 0 && `Kept ${count(kept.length, "item")}.`,
    left.length > 0 &&
      `${count(left.length, "hidden file is", "hidden files are")} in the project.`,
  ].filter((sentence) => sentence !== false);
}

function details(heading: string, receipt: Receipt): Action {
  const label = whatStayed(receipt).length ? "What stayed" : "Details";
  return { label, run: () => showReceiptDetails(heading, receipt) };
}

/** A quiet notice. A purge that failed is shown from the engine's status instead, with Retry. */
export function showReceipt(heading: string, receipt: Receipt): void {
  if (receipt.failed.length) return;
  const hasMore = whatStayed(receipt).length || Object.keys(receipt.discarded).length;
  const action = hasMore ? details(heading, receipt) : undefined;
  toast({ text: `${heading} ${receiptSummary(receipt)}`, action });
}

/** For a tab, which usually goes without a word. */
export function showKept(heading: string, receipt: Receipt): void {
  const stayed = whatStayed(receipt);
  if (stayed.length)
    toast({ text: [heading, ...stayed].join(" "), action: details(heading, receipt) });
}
