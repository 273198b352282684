import { count, receiptSummary } from "../lib/format";
import type { Receipt } from "../lib/types";
import { ask, toast } from "../state/overlays.svelte";

export function showReceiptDetails(title: string, receipt: Receipt): Promise<unknown> {
  const notes = [
    { title: "Could not be removed", paths: receipt.failed },
    { title: "Kept", paths: receipt.kept },
  ];
  return ask({ title, body: receiptSummary(receipt), notes });
}

/** A quiet notice. A purge that failed is shown from the engine's status instead, with Retry. */
export function showReceipt(heading: string, receipt: Receipt): void {
  if (receipt.failed.length) return;
  const details = { label: "What was kept", run: () => showReceiptDetails(heading, receipt) };
  const action = receipt.kept.length ? details : undefined;
  toast({ text: `${heading} ${receiptSummary(receipt)}`, action });
}

/** For a tab, which usually goes without a word. */
export function showKept(heading: string, receipt: Receipt): void {
  if (!receipt.kept.length) return;
  const action = { label: "What was kept", run: () => showReceiptDetails(heading, receipt) };
  toast({ text: `${heading} Kept ${count(receipt.kept.length, "item")}.`, action });
}
