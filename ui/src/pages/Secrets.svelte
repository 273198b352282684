<script lang="ts">
  import { onMount, tick } from "svelte";
  import { askForText, confirmRedaction, keyList, redact } from "../actions/secrets";
  import { copyText } from "../lib/clipboard";
  import { count } from "../lib/format";
  import { desktop, engine, messageOf, type Params } from "../lib/ipc";
  import { arrowTarget } from "../lib/keys";
  import type { Secret, SecretList } from "../lib/types";
  import { withProgress } from "../state/erasing.svelte";
  import { overlays, toast } from "../state/overlays.svelte";
  import { workspace } from "../state/workspace.svelte";
  import PageBar from "../widgets/PageBar.svelte";
  import PathList from "../widgets/PathList.svelte";
  import Spinner from "../widgets/Spinner.svelte";
  import SecretRow from "./SecretRow.svelte";
  import WhereItLooked from "./WhereItLooked.svelte";

  const BATCH = 50;

  /** The chat that a notification was about. */
  let { noticedIn }: { noticedIn?: string } = $props();
  let found = $state.raw<SecretList>();
  let problem = $state<string>();
  let busy = $state<string>();
  let drawn = $state(BATCH);
  let page = $state<HTMLElement>();

  /** No search finds these any more, and they must still be rotated. */
  let redacted = $state.raw<Secret[]>([]);

  const secrets = $derived(found?.secrets.filter(({ doubtful }) => !doubtful) ?? []);
  const noticed = $derived(secrets.filter(({ chats }) => noticedIn && chats.includes(noticedIn)));
  const others = $derived(secrets.filter((secret) => !noticed.includes(secret)));
  const doubtful = $derived(found?.secrets.filter(({ doubtful }) => doubtful) ?? []);
  const toRotate = $derived([...secrets, ...redacted]);
  const chats = $derived(new Map(found?.chats.map((chat) => [chat.id, chat])));

  function redactButtons(): HTMLElement[] {
    return [...(page?.querySelectorAll<HTMLElement>("[data-redact]") ?? [])];
  }

  /** Searches, after any redaction, and leaves the focus on `row` or on what has taken its place. */
  async function run(what?: Params<"redact">, row = 0) {
    problem = undefined;
    try {
      busy = "Redacting";
      if (what) await redact(what);
      busy = "Searching";
      const before = [...redacted, ...(what ? (found?.secrets ?? []) : [])];
      found = await withProgress(engine("secret_list", {}));
      const left = new Set(found.secrets.map(({ id }) => id));
      redacted = before.filter(({ id }) => !left.has(id));
    } catch (error) {
      problem = messageOf(error);
      page?.scrollTo(0, 0);
    }
    busy = undefined;
    await tick();
    const buttons = redactButtons();
    const next = buttons[row] ?? buttons.at(-1) ?? page?.querySelector("button");
    if (!overlays.modal) next?.focus({ preventScroll: problem !== undefined });
  }

  async function act(asking: () => Promise<Params<"redact"> | undefined>, row?: number) {
    if (busy) return;
    busy = "Finding every copy";
    const what = await asking().finally(() => (busy = undefined));
    if (what) await run(what, row);
  }

  async function copyList() {
    await copyText(keyList(toRotate));
    toast({ text: "Copied the list, masked." });
  }

  async function saveList() {
    const path = await desktop("save_key_list", { text: keyList(toRotate) });
    if (path) toast({ text: `Saved to ${path}` });
  }

  function onkeydown(event: KeyboardEvent) {
    if (overlays.modal || overlays.menu) return;
    const buttons = redactButtons();
    const row = document.activeElement?.closest(".secret");
    const current = buttons.findIndex((button) => row?.contains(button));
    const target = arrowTarget(event, current, buttons.length);
    if (target === undefined || current < 0) return;
    event.preventDefault();
    buttons[target]?.focus();
  }

  onMount(() => {
    void workspace.loadOthers();
    void run();
  });
</script>

<svelte:window {onkeydown} />

<PageBar title="Secrets" detail={found && `${count(secrets.length, "secret")} in your chats`}>
  {#if busy && !overlays.modal}<Spinner label={busy} />{/if}
  {#if secrets.length > 1}
    <button class="button" onclick={() => act(() => confirmRedaction(secrets))}>Redact all…</button>
  {/if}
</PageBar>

{#snippet rows(title: string, list: Secret[], firstRow?: number)}
  {#if list.length}
    <h2 class="section-title">{title}</h2>
    <ul>
      {#each list.slice(0, drawn) as secret, row (secret.id)}
        <SecretRow
          {secret}
          {chats}
          onredact={firstRow === undefined
            ? undefined
            : () => act(() => confirmRedaction([secret]), firstRow + row)}
        />
      {/each}
    </ul>
  {/if}
{/snippet}

<div class="scroll" aria-busy={Boolean(busy)} bind:this={page}>
  {#if problem}<p class="callout failed verbatim" role="alert">{problem}</p>{/if}
  {#if toRotate.length}
    <div class="callout warning">
      <p>
        <strong>Rotate these first.</strong> What was in a chat has reached the model's provider. Redacting
        only takes it off this device.
      </p>
      <div class="buttons">
        <button class="link" onclick={copyList}>Copy list</button>
        <button class="link" onclick={saveList}>Save list…</button>
      </div>
    </div>
  {/if}
  {#if found?.unreadable.length}
    <details class="callout">
      <summary>{count(found.unreadable.length, "place")} could not be read</summary>
      <PathList paths={found.unreadable} />
    </details>
  {/if}
  {@render rows("In the chat that you were told of", noticed, 0)}
  {@render rows(
    noticed.length ? "In other chats" : "In your chats",
    others,
    Math.min(noticed.length, drawn),
  )}
  {@render rows("Redacted, and still to rotate", redacted)}
  {@render rows(
    "Doubtful, and no part of Redact all",
    doubtful,
    Math.min(noticed.length, drawn) + Math.min(others.length, drawn),
  )}
  {#if Math.max(noticed.length, others.length, redacted.length, doubtful.length) > drawn}
    <button class="link" onclick={() => (drawn += 2 * BATCH)}>Show more</button>
  {/if}
  {#if found}
    <div class="end hint">
      <p role="status">
        {found.secrets.length
          ? ""
          : "No key, token or password was recognised in the chats that were read."}
        Nothing is stored, or checked with a provider.
      </p>
      <button class="link" onclick={() => act(askForText)}>Redact other text…</button>
    </div>
    <WhereItLooked stores={found.stores} passedOver={found.passed_over} />
  {/if}
</div>

<style>
  .callout + .callout {
    margin-top: 8px;
  }

  .callout .buttons {
    margin: 2px -4px 0;
  }

  h2 {
    margin-top: 16px;
  }

  summary {
    line-height: 24px;
  }

  .end {
    max-width: 320px;
    margin: 24px auto 16px;
    text-align: center;
  }
</style>
