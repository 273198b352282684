import type { AddOn, Chat, Losses, TimeLeft } from "./types";

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;

let dayFormat: Intl.DateTimeFormat | undefined;

export function count(amount: number, noun: string, plural = `${noun}s`): string {
  // Every tab asks for this at start-up, and the first number formatter is slow to make.
  const digits = amount < 1000 ? amount : amount.toLocaleString("en");
  return `${digits} ${amount === 1 ? noun : plural}`;
}

function age(ms: number): [amount: number, unit: string] {
  if (ms >= 2 * DAY_MS) return [Math.round(ms / DAY_MS), "day"];
  if (ms >= HOUR_MS) return [Math.round(ms / HOUR_MS), "hour"];
  return [Math.floor(ms / MINUTE_MS), "minute"];
}

/** For a tab, such as "3h". */
export function shortTimeLeft({ amount, unit }: TimeLeft): string {
  return amount ? `${amount}${unit.charAt(0)}` : "due";
}

/** Such as "Expires in 3 hours". */
export function longTimeLeft(
  chat: Pick<Chat, "deletes_at">,
  { amount, unit }: Pick<TimeLeft, "amount" | "unit">,
): string {
  if (!amount) return "About to be deleted";
  return `${chat.deletes_at ? "Will be deleted" : "Expires"} in ${count(amount, unit)}`;
}

export function ago(time: string, now: number): string {
  const ms = now - Date.parse(time);
  if (ms < MINUTE_MS) return "just now";
  if (ms >= DAY_MS && ms < 2 * DAY_MS) return "1 day ago";
  if (ms > 30 * DAY_MS) return new Date(time).toLocaleDateString("en", { dateStyle: "medium" });
  return `${count(...age(ms))} ago`;
}

/** Such as "Jan 30, 2027", unless that time has passed. */
export function dayAhead(time: string, now: number): string | undefined {
  if (Date.parse(time) <= now) return undefined;
  dayFormat ??= new Intl.DateTimeFormat("en", { dateStyle: "medium" });
  return dayFormat.format(new Date(time));
}

export function size(bytes: number): string {
  if (bytes < 1024) return count(bytes, "byte");
  if (bytes < 2 ** 20) return `${Math.round(bytes / 1024)} KB`;
  if (bytes < 2 ** 30) return `${(bytes / 2 ** 20).toFixed(1)} MB`;
  return `${(bytes / 2 ** 30).toFixed(1)} GB`;
}

export function baseName(path: string): string {
  return path.split(/[/\\]/).findLast(Boolean) ?? path;
}

/** Drops `folder` from the paths in `text`: a scratch folder's own path says nothing. */
export function relativeTo(folder: string | null | undefined, text: string): string {
  if (!folder || folder.length < 2) return text;
  return text.replaceAll(`${folder}/`, "").replaceAll(`${folder}\\`, "");
}

/** Writes `~` for the home folder, wherever a path in `text` starts with it. */
export function withTilde(home: string | null | undefined, text: string): string {
  if (!home || home.length < 2) return text;
  const literal = home.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return text.replace(new RegExp(`(^|[\\s"'=(])${literal}(?=$|[/\\\\])`, "g"), "$1~");
}

export function chatName(chat: Chat): string {
  return chat.name || "New chat";
}

export function describeLosses({ turn, command, programs, draft, files }: Losses): string[] {
  const names = programs.length ? `: ${programs.join(", ")}` : "";
  const lines = [
    turn && "An agent is still working, and will be stopped.",
    command && `A command is still running, and will be ended${names}.`,
    draft && "An unsent draft will be lost.",
    files && "Files in the scratch folder will be deleted.",
  ];
  return lines.filter((line) => line !== false);
}

/** Such as "2 hooks and 1 MCP server". */
export function countAddOns(all: AddOn[]): string {
  const nouns = { hook: "hook", plugin: "plugin", server: "MCP server" };
  const counts = Object.entries(nouns).flatMap(([wanted, noun]) => {
    const amount = all.filter(({ kind }) => kind === wanted).length;
    return amount ? [count(amount, noun)] : [];
  });
  return [counts.slice(0, -1).join(", "), counts.at(-1)].filter(Boolean).join(" and ");
}

/** Agents wrap a tool's output in a Markdown fence. */
export function unfenced(text: string): string {
  const [opening, fence] = /^(`{3,})[\w-]*\n/.exec(text) ?? [];
  const body = text.trimEnd();
  if (!opening || !fence || !body.endsWith(fence)) return body;
  return body.slice(opening.length, -fence.length).trimEnd();
}
