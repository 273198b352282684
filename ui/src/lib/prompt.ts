import type { Attachment } from "./types";

export const PROMPT_LIMIT_BYTES = 32 * 2 ** 20;

/** A text field lays out all of its text at each key, so anything longer is held beside it. */
export const INLINE_LIMIT_CHARS = 20_000;

const PNG = "image/png";
const GAP = "\n\n";

export interface PromptText {
  typed: string;
  pastes: string[];
}

export function joinPrompt({ typed, pastes }: PromptText): string {
  return [typed, ...pastes].filter(Boolean).join(GAP);
}

/** The inverse of `joinPrompt`: joining the result gives `text` back exactly. */
export function splitPrompt(text: string): PromptText {
  if (text.length <= INLINE_LIMIT_CHARS) return { typed: text, pastes: [] };
  const gap = text.indexOf(GAP);
  const rest = text.slice(gap + GAP.length);
  if (gap < 1 || gap > INLINE_LIMIT_CHARS || !rest) return { typed: "", pastes: [text] };
  return { typed: text.slice(0, gap), pastes: [rest] };
}

export function promptBytes(text: string, attachments: Attachment[]): number {
  const pasted = attachments.map((file) => (file.type === "data" ? file.data.length : 0));
  return pasted.reduce((sum, bytes) => sum + bytes, new Blob([text]).size);
}

export function readAttachment(file: File): Promise<Attachment> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onerror = () => reject(new Error(`Could not read ${file.name}.`));
    reader.onload = () => {
      const url = String(reader.result);
      resolve({
        type: "data",
        name: file.name || "Pasted file",
        mime: file.type || "application/octet-stream",
        data: url.slice(url.indexOf(",") + 1),
      });
    };
    reader.readAsDataURL(file);
  });
}

/** WebKitGTK leaves a pasted image out of the paste event, so it is read from the clipboard. */
export async function clipboardImages(): Promise<File[]> {
  const images = (await navigator.clipboard.read()).filter(({ types }) => types.includes(PNG));
  const blobs = await Promise.all(images.map((image) => image.getType(PNG)));
  return blobs.map((blob) => new File([blob], "image.png", { type: PNG }));
}

export interface Trigger {
  sign: "/" | "@";
  query: string;
  /** Where the sign is in the text. */
  start: number;
}

/** The slash command or `@` file that is being typed at the caret. */
export function triggerAt(text: string, caret: number): Trigger | undefined {
  const before = text.slice(Math.max(0, caret - 256), caret);
  const word = before.split(/\s/).at(-1) ?? "";
  const start = caret - word.length;
  if (word.startsWith("@")) return { sign: "@", query: word.slice(1), start };
  if (word.startsWith("/") && start === 0) return { sign: "/", query: word.slice(1), start };
  return undefined;
}
