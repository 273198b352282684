import { structuredPatch } from "diff";
import type { Hunk } from "./types";

export interface DiffLine {
  kind: "added" | "removed" | "same" | "gap";
  text: string;
  /** In the old file if it was removed, and otherwise in the new one. */
  number?: number;
}

function every(sign: string, text: string): string[] {
  const lines = text ? text.replace(/\n$/, "").split("\n") : [];
  return lines.map((line) => sign + line);
}

/** The changes, with three lines of context around each. The texts start at line `first`. */
export function hunksBetween(before: string, after: string, first: number): Hunk[] {
  const patch = structuredPatch("", "", before, after, "", "", { context: 3, timeout: 200 });
  // Texts too different to compare in time are shown as a whole replacement.
  const hunks = patch?.hunks ?? [
    { oldStart: 1, newStart: 1, lines: [...every("-", before), ...every("+", after)] },
  ];
  return hunks.map(({ oldStart, newStart, lines }) => ({
    old_start: oldStart + first - 1,
    new_start: newStart + first - 1,
    lines: lines.filter((line) => !line.startsWith("\\")),
  }));
}

export function diffLines(hunks: Hunk[]): DiffLine[] {
  return hunks.flatMap((hunk, index): DiffLine[] => {
    let { old_start: old, new_start: now } = hunk;
    const lines = hunk.lines.map((line): DiffLine => {
      const text = line.slice(1);
      if (line.startsWith("-")) return { kind: "removed", text, number: old++ };
      if (line.startsWith("+")) return { kind: "added", text, number: now++ };
      old += 1;
      return { kind: "same", text, number: now++ };
    });
    return index ? [{ kind: "gap", text: "" }, ...lines] : lines;
  });
}
