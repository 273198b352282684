// The field in index.html. It stands where the composer will, and takes text until the page is ready.

const box = document.getElementById("early");
const field = box?.querySelector("textarea");
let composing = false;

export const earlyField = {
  get isOpen(): boolean {
    return Boolean(box?.isConnected);
  },

  open(): void {
    field?.addEventListener("compositionstart", () => (composing = true));
    field?.addEventListener("compositionend", () => (composing = false));
    field?.focus();
  },

  remove(): void {
    box?.remove();
  },

  /** `take` must move the caret at once, so that no key falls between the two fields. */
  handOver(take: (text: string, selection: [number, number]) => void): void {
    if (!field || !this.isOpen) return;
    // An input method would be cut off in the middle of a word.
    if (composing) {
      const again = () => setTimeout(() => this.handOver(take));
      return field.addEventListener("compositionend", again, { once: true });
    }
    this.remove();
    take(field.value, [field.selectionStart, field.selectionEnd]);
  },
};
