<script lang="ts">
  import { onMount, tick } from "svelte";
  import { askForText, confirmRedaction, redact } from "../actions/secrets";
  import { count } from "../lib/format";
  import { engine, messageOf, type Params } from "../lib/ipc";
  import { arrowTarget } from "../lib/keys";
  import type { SecretList } from "../lib/types";
  import { overlays } from "../state/overlays.svelte";
  import { workspace } from "../state/workspace.svelte";
  import PageBar from "../widgets/PageBar.svelte";
  import PathList from "../widgets/PathList.svelte";
  import Spinner from "../widgets/Spinner.svelte";
  import SecretRow from "./SecretRow.svelte";

  const BATCH = 50;

  let found = $state.raw<SecretList>();
  let problem = $state<string>();
  let busy = $state<string>();
  let drawn = $state(BATCH);
  let page = $state<HTMLElement>();

  const secrets = $derived(found?.secrets ?? []);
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
      found = await engine("secret_list", {});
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
    const what = busy ? undefined : await asking();
    if (what) await run(what, row);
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
  {#if busy}<Spinner label={busy} />{/if}
  {#if secrets.length > 1}
    <button class="button" onclick={() => act(() => confirmRedaction(secrets))}>Redact all…</button>
  {/if}
</PageBar>

<div class="scroll" aria-busy={Boolean(busy)} bind:this={page}>
  {#if problem}<p class="callout failed verbatim" role="alert">{problem}</p>{/if}
  {#if secrets.length}
    <p class="callout warning">
      <strong>Rotate these first.</strong> What was in a chat has reached the model's provider. Redacting
      only takes it off this device.
    </p>
  {/if}
  {#if found?.unreadable.length}
    <details class="callout">
      <summary>{count(found.unreadable.length, "file")} could not be read</summary>
      <PathList paths={found.unreadable} />
    </details>
  {/if}
  <ul>
    {#each secrets.slice(0, drawn) as secret, row (secret.id)}
      <SecretRow {secret} {chats} onredact={() => act(() => confirmRedaction([secret]), row)} />
    {/each}
  </ul>
  {#if secrets.length > drawn}
    <button class="link" onclick={() => (drawn += 2 * BATCH)}>Show more</button>
  {/if}
  {#if found}
    <div class="end hint">
      <p role="status">
        {secrets.length ? "" : "No key, token or password was recognised in any chat."}
        Nothing is stored, or checked with a provider.
      </p>
      <button class="link" onclick={() => act(askForText)}>Redact other text…</button>
    </div>
  {/if}
</div>

<style>
  .callout + .callout {
    margin-top: 8px;
  }

  summary {
    line-height: 24px;
  }

  .end {
    max-width: 320px;
    margin: 24px auto 0;
    text-align: center;
  }
</style>
