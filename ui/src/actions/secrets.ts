import { count } from "../lib/format";
import { engine, type Params } from "../lib/ipc";
import type { Secret } from "../lib/types";
import { ask, confirm, toast } from "../state/overlays.svelte";

const EFFECT =
  "is overwritten in every chat on this device, with no backup. The chats stay. The provider keeps its own copy, so rotate";

/** What to redact, if the person agrees. */
export async function confirmRedaction(secrets: Secret[]): Promise<Params<"redact"> | undefined> {
  const [only] = secrets.length === 1 ? secrets : [];
  const agreed = await confirm({
    title: `Redact ${only ? `${only.kind} ${only.masked}` : count(secrets.length, "secret")}?`,
    body: only ? `It ${EFFECT} it first.` : `Each ${EFFECT} them first.`,
    confirm: "Redact",
    danger: true,
  });
  return agreed ? { ids: secrets.map(({ id }) => id) } : undefined;
}

export async function askForText(): Promise<Params<"redact"> | undefined> {
  const text = await ask({
    title: "Redact other text",
    body: `This exact text ${EFFECT} a key or a password first.`,
    field: { label: "Text to redact", value: "" },
    confirm: "Redact",
    danger: true,
  });
  return text ? { ids: [], text: text.toWellFormed() } : undefined;
}

export async function redact(what: Params<"redact">): Promise<void> {
  const { chats, files, kept, failed } = await engine("redact", what);
  const body = files
    ? `Redacted ${count(chats, "chat")} and ${count(files, "file")}.`
    : "Nothing was overwritten.";
  if (!kept.length && !failed.length) return toast({ text: body });
  const notes = [
    { title: "Could not be redacted", paths: failed },
    { title: "Left as it was", paths: kept },
  ];
  await ask({ title: "Some places were not reached", body, notes });
}
