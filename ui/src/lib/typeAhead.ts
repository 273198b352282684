import { keyIsModifier } from "./keys";

const CODES: Partial<Record<string, string>> = { Enter: "\r", Backspace: "\x7f", Tab: "\t" };

/**
 * While `move` takes the caret elsewhere, what is typed must not land where it was.
 * Returns that, as a terminal would be given it.
 */
export async function catchingKeys(move: () => Promise<unknown>): Promise<string> {
  let typed = "";
  let isWhole = true;
  function take(event: KeyboardEvent) {
    event.preventDefault();
    event.stopImmediatePropagation();
    if (keyIsModifier(event)) return;
    const text = /^.$/u.test(event.key) ? event.key : CODES[event.key];
    if (!text || event.ctrlKey || event.metaKey || event.altKey) isWhole = false;
    // A command that lacks a paste or an edit must not be run.
    else if (isWhole || text !== CODES.Enter) typed += text;
  }
  addEventListener("keydown", take, true);
  try {
    await move();
  } finally {
    removeEventListener("keydown", take, true);
  }
  return typed;
}
