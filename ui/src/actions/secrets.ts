import { count } from "../lib/format";
import { engine, type Params } from "../lib/ipc";
import type { Secret } from "../lib/types";
import { preview, withProgress } from "../state/erasing.svelte";
import { ask, type Outcome, toast } from "../state/overlays.svelte";

type What = Params<"redact">;

async function outcomeOf(what: What, title: string): Promise<Outcome> {
  const { chats, files, blocked, stays } = await withProgress(engine("redact_plan", what));
  const ofNoChat = files.flatMap(({ path, what, line }) =>
    line === null ? [] : [{ id: path, title: `No chat's: ${what}`, detail: path, snippet: line }],
  );
  return {
    title,
    summary: `${count(chats.length, "chat")} and ${count(files.length, "file")}`,
    items: [...chats, ...ofNoChat],
    changes: files.map(({ path, what, places }) => ({
      path,
      reason: `${places ? `${count(places, "place")} in` : "the freed pages of"} ${what}`,
    })),
    blocked,
    stays,
  };
}

/** What to redact, if the person agrees. */
async function agreed(what: What, title: string): Promise<What | undefined> {
  const first = await outcomeOf(what, title);
  // They go along, so that the receipt names them.
  const blocked = first.blocked.map(({ chat }) => chat.id);
  const limited = (ticked: string[]) => ({ ...what, only: [...ticked, ...blocked] });
  const ticked = await preview({
    body: "Each copy in what is ticked is overwritten, with no backup. The chats stay. The provider keeps its own copy, so rotate a key or a password first.",
    confirm: "Redact",
    query: "••••",
    first,
    outcomeOf: (ticked) => outcomeOf(limited(ticked), title),
  });
  return ticked && limited(ticked);
}

export function confirmRedaction(secrets: Secret[]): Promise<What | undefined> {
  const [only] = secrets.length === 1 ? secrets : [];
  const subject = only ? `${only.kind} ${only.masked}` : count(secrets.length, "secret");
  return agreed({ ids: secrets.map(({ id }) => id) }, `Redact ${subject}?`);
}

export async function askForText(): Promise<What | undefined> {
  const text = await ask({
    title: "Redact other text",
    body: "You will see each chat that has it before anything changes.",
    field: { label: "Text to redact", value: "" },
    confirm: "Find",
  });
  return text ? agreed({ ids: [], text: text.toWellFormed() }, "Redact that text?") : undefined;
}

export async function redact(what: What): Promise<void> {
  const { chats, files, kept, failed } = await withProgress(engine("redact", what));
  const body = files
    ? `Redacted ${count(chats, "chat")} and ${count(files, "file")}.`
    : "Nothing was overwritten.";
  if (!kept.length && !failed.length) return toast({ text: body });
  const notes = [
    { title: "Could not be redacted", paths: failed },
    { title: "Left as it was", paths: kept },
  ];
  const title = failed.length ? "Some places were not reached" : "Some copies stay";
  await ask({ title, body, notes });
}

/** The keys to rotate, masked, as plain text. */
export function keyList(secrets: Secret[]): string {
  const line = ({ kind, masked, label, revoke }: Secret) =>
    [`${kind} ${masked}`, label && `(${label})`, revoke].filter(Boolean).join(" ");
  return secrets.map((secret) => `${line(secret)}\n`).join("");
}
