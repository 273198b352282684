/** Whether each word of `query` starts a word of `label`, so that "port" does not find "Export". */
export function startsWords(label: string, query: string): boolean {
  const words = label.toLowerCase().split(" ");
  const parts = query.toLowerCase().split(" ");
  return parts.every((part) => words.some((word) => word.startsWith(part)));
}

/** Splits a command line at spaces outside quotes. A backslash is literal, as in a Windows path. */
export function splitWords(line: string): string[] {
  const words = line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}
