// A command's output as a terminal would show it, in the theme's own readable colours.

import Anser from "anser";

export interface Run {
  text: string;
  /** The name of a variable of the theme. */
  colour?: string;
  bold: boolean;
}

/** By hue, from red round to magenta. */
const COLOURS = ["danger", "warning", "added", "syntax-cyan", "syntax-name", "syntax-keyword"];
/** Titles, links, character sets, and every control sequence but those for colour. */
const UNSHOWN =
  // eslint-disable-next-line no-control-regex
  /\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[()].|\x1b[=>78]|\x1b\[[0-?]*[ -/]*[@-ln-~]|\x07/g;

function nearest(rgb: string | null): string | undefined {
  const [red = 0, green = 0, blue = 0] = rgb?.split(",").map(Number) ?? [];
  if (Math.max(red, green, blue) - Math.min(red, green, blue) < 48) return undefined;
  const hue = Math.atan2(Math.sqrt(3) * (green - blue), 2 * red - green - blue);
  return COLOURS.at(Math.round((3 * hue) / Math.PI));
}

/** A progress bar draws over its own line, of which only the last state is kept. */
function lastDrawn(line: string): string {
  return line.split("\r").findLast((part) => Anser.ansiToText(part)) ?? line.replaceAll("\r", "");
}

export function runsOf(output: string): Run[] {
  const lines = output.replace(UNSHOWN, "").split("\n");
  const shown = lines.map((line) => (line.includes("\r") ? lastDrawn(line) : line)).join("\n");
  return Anser.ansiToJson(shown, { remove_empty: true }).map((run) => ({
    text: run.content,
    colour: nearest(run.fg) ?? nearest(run.bg),
    bold: run.decorations.includes("bold"),
  }));
}

export function plainText(output: string): string {
  return runsOf(output).reduce((all, { text }) => all + text, "");
}

/** The end of `text`, from the start of a line if there is one. */
export function tail(text: string, length: number): string {
  if (text.length <= length) return text;
  const end = text.slice(-length);
  return end.slice(end.indexOf("\n") + 1) || end;
}
