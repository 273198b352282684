export const mac = navigator.userAgent.includes("Macintosh");

/** WebKit ends a composition before it reports the confirming key, which then has code 229. */
export function isComposing(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === 229;
}

/** The key's name, by position where the layout has no Latin letters. */
export function keyName(event: KeyboardEvent): string {
  if (event.code === "Tab" || event.code === "Space") return event.code;
  if (event.key.length > 1) return event.key;
  return event.key <= "~" ? event.key.toUpperCase() : event.code.replace(/^(Key|Digit)/, "");
}

/** Tests an event against a shortcut such as "Mod+Shift+N". Mod is Cmd on macOS, else Ctrl. */
export function matches(event: KeyboardEvent, shortcut: string): boolean {
  const parts = shortcut.replace("Mod", mac ? "Meta" : "Ctrl").split("+");
  return (
    keyName(event) === parts.at(-1) &&
    event.ctrlKey === parts.includes("Ctrl") &&
    event.metaKey === parts.includes("Meta") &&
    event.altKey === parts.includes("Alt") &&
    event.shiftKey === parts.includes("Shift")
  );
}

export function shortcutLabel(shortcut: string): string {
  if (!mac) return shortcut.replace("Mod", "Ctrl");
  return shortcut.replace("Mod+", "⌘").replace("Shift+", "⇧").replace("Ctrl+", "⌃");
}

/** Where an up or down arrow moves in a list that wraps around. */
export function arrowTarget(event: KeyboardEvent, index: number, length: number) {
  if (!length) return undefined;
  if (event.key === "ArrowDown") return (index + 1) % length;
  if (event.key === "ArrowUp") return (Math.max(index, 0) + length - 1) % length;
  return undefined;
}

export function keyIsModifier({ key }: KeyboardEvent): boolean {
  return ["Control", "Alt", "AltGraph", "Shift", "Meta", "Super"].includes(key);
}
