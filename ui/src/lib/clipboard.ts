// Clipboard managers save what is copied, so an incognito window marks it as not for them.

import { desktop, incognito } from "./ipc";

export async function copyText(text: string): Promise<void> {
  if (incognito) await desktop("copy_privately", { text: text.toWellFormed() });
  else await navigator.clipboard.writeText(text);
}

function selectedText(): string {
  const field = document.activeElement;
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) {
    const text = field.value.slice(field.selectionStart ?? 0, field.selectionEnd ?? 0);
    if (text) return text;
  }
  return getSelection()?.toString() ?? "";
}

/** Takes over a copy or a cut that the webview would make without the mark. */
export function takeOverCopy(event: ClipboardEvent): void {
  // A terminal has put its own selection there.
  const text = event.clipboardData?.getData("text/plain") || selectedText();
  event.clipboardData?.clearData();
  event.preventDefault();
  if (!text) return;
  // After the webview's own write, which is now an empty one.
  setTimeout(() => void copyText(text));
  // Unlike a change of the field's value, this can be undone.
  if (event.type === "cut") document.execCommand("delete");
}
