/** Splits `text` so that each odd part is a match of `query`, in any letter case. */
export function splitAtMatches(text: string, query: string | undefined): string[] {
  if (!query) return [text];
  const literal = query.replace(/[$()*+.?[\\\]^{|}/]/g, "\\$&");
  return text.split(new RegExp(`(${literal})`, "iu"));
}

/** For a tree that Svelte does not update. */
export function markMatches(root: Node, query: string | undefined): void {
  if (!query) return;
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts: Text[] = [];
  while (walker.nextNode()) texts.push(walker.currentNode as Text);
  for (const text of texts) {
    const parts = splitAtMatches(text.data, query).map((part, index) =>
      index % 2 ? Object.assign(document.createElement("mark"), { textContent: part }) : part,
    );
    if (parts.length > 1) text.replaceWith(...parts);
  }
}
