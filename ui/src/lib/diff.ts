import { diffWordsWithSpace, structuredPatch } from "diff";
import type { Hunk, Tool } from "./types";

export interface DiffLine {
  kind: "added" | "removed" | "same" | "gap";
  text: string;
  /** In the new file, so a removed line has none. */
  number?: number;
  /** The line that replaced this one, or that this one replaced. */
  twin?: string;
}

const COUNTED_CHARS = 200_000;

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

/** Pairs each run of removed lines with the added ones that follow it, in order. */
function pair(lines: DiffLine[]): void {
  let [removed, taken]: [DiffLine[], number] = [[], 0];
  for (const line of lines) {
    if (line.kind === "same" || (line.kind === "removed" && taken)) [removed, taken] = [[], 0];
    if (line.kind === "removed") removed.push(line);
    const old = line.kind === "added" ? removed[taken++] : undefined;
    if (old) [old.twin, line.twin] = [line.text, old.text];
  }
}

/** Where a line differs from its twin. Lines with little in common are not told apart by word. */
export function changedWords({ text, twin }: DiffLine): [start: number, end: number][] {
  if (twin === undefined) return [];
  const ranges: [number, number][] = [];
  let [at, shared] = [0, 0];
  for (const { added, removed, value } of diffWordsWithSpace(twin, text, { timeout: 10 }) ?? []) {
    if (removed) continue;
    if (added) ranges.push([at, at + value.length]);
    else shared += value.trim().length;
    at += value.length;
  }
  return shared * 4 >= Math.max(text.trim().length, twin.trim().length) ? ranges : [];
}

/** How many lines a tool's edits add and remove. Huge ones are not counted. */
export function changedLines(content: Tool["content"]): { added: number; removed: number } {
  const edits = content.flatMap((part) =>
    part.type === "diff" ? [[part.old_text ?? "", part.new_text] as const] : [],
  );
  const isHuge = edits.flat().reduce((sum, text) => sum + text.length, 0) > COUNTED_CHARS;
  const lines = isHuge ? [] : edits.flatMap(([old, now]) => diffLines(hunksBetween(old, now, 1)));
  const total = (wanted: string) => lines.filter(({ kind }) => kind === wanted).length;
  return { added: total("added"), removed: total("removed") };
}

export function diffLines(hunks: Hunk[]): DiffLine[] {
  return hunks.flatMap((hunk, index): DiffLine[] => {
    let now = hunk.new_start;
    const lines = hunk.lines.map((line): DiffLine => {
      const text = line.slice(1);
      if (line.startsWith("-")) return { kind: "removed", text };
      if (line.startsWith("+")) return { kind: "added", text, number: now++ };
      return { kind: "same", text, number: now++ };
    });
    pair(lines);
    return index ? [{ kind: "gap", text: "" }, ...lines] : lines;
  });
}
