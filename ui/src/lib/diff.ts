import { structuredPatch } from "diff";

export interface DiffLine {
  kind: "added" | "removed" | "same" | "gap";
  text: string;
}

function every(kind: DiffLine["kind"], text: string): DiffLine[] {
  const lines = text ? text.replace(/\n$/, "").split("\n") : [];
  return lines.map((line) => ({ kind, text: line }));
}

/** The changed lines, with three lines of context around each change. */
export function diffLines(before: string, after: string): DiffLine[] {
  const patch = structuredPatch("", "", before, after, "", "", { context: 3, timeout: 200 });
  // Texts too different to compare in time are shown as a whole replacement.
  if (!patch) return [...every("removed", before), ...every("added", after)];
  return patch.hunks.flatMap((hunk, index): DiffLine[] => {
    const lines = hunk.lines
      .filter((line) => !line.startsWith("\\"))
      .map((line): DiffLine => {
        const kind = line.startsWith("+") ? "added" : line.startsWith("-") ? "removed" : "same";
        return { kind, text: line.slice(1) };
      });
    return index ? [{ kind: "gap", text: "" }, ...lines] : lines;
  });
}
