<script lang="ts">
  import { untrack } from "svelte";
  import { SvelteSet } from "svelte/reactivity";
  import { ago, baseName, count } from "../lib/format";
  import { messageOf } from "../lib/ipc";
  import { coalesced } from "../lib/tasks";
  import type { Item, Preview } from "../state/overlays.svelte";
  import { system } from "../state/system.svelte";
  import Marked from "../widgets/Marked.svelte";
  import Modal from "../widgets/Modal.svelte";
  import PathList from "../widgets/PathList.svelte";
  import Spinner from "../widgets/Spinner.svelte";

  const BATCH = 200;
  const FEW_PATHS = 8;

  let { preview }: { preview: Preview & { settle: (ticked: string[] | undefined) => void } } =
    $props();

  const { first, query, inLongerWord, start, outcomeOf } = untrack(() => preview);
  const unticked = new SvelteSet<string>(start?.unticked);
  const ticked = $derived(first.items.map(({ id }) => id).filter((id) => !unticked.has(id)));
  let outcome = $state.raw(start?.outcome ?? first);
  /** The ticks that the outcome is for. Nothing is confirmed on an older one. */
  let shownFor = $state.raw(untrack(() => ticked));
  let problem = $state<string>();
  let drawn = $state(BATCH);

  const refresh = coalesced(async () => {
    const asked = ticked;
    try {
      outcome = await outcomeOf(asked);
      [shownFor, problem] = [asked, undefined];
    } catch (error) {
      problem = messageOf(error);
    }
  });

  function tick(id: string, on: boolean) {
    if (on) unticked.delete(id);
    else unticked.add(id);
    refresh();
  }

  function detail(item: Item): string {
    if ("detail" in item) return item.detail;
    const parts = [
      system.agentTitle(item.agent),
      item.saved && "Saved in Sennight",
      item.folder && baseName(item.folder),
      item.found_in && `Found in ${item.found_in}`,
      item.places && count(item.places, "place"),
      ago(item.last_activity, system.now),
    ];
    return parts.filter(Boolean).join(" · ");
  }

  function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    preview.settle(ticked);
  }
</script>

<Modal wide label={outcome.title} ondismiss={() => preview.settle(undefined)}>
  <form {onsubmit}>
    <h2>{outcome.title}</h2>
    <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
    <div class="content" tabindex="0" role="group" aria-label="What will change">
      <p class="about">{preview.body}</p>
      {#if problem}<p class="callout failed verbatim" role="alert">{problem}</p>{/if}
      <ul>
        {#each first.items.slice(0, drawn) as item (item.id)}
          <li>
            <label>
              <input
                type="checkbox"
                bind:checked={() => !unticked.has(item.id), (on) => tick(item.id, on)}
              />
              <span class="item grow">
                <span class="name">
                  <bdi class="title clip">{item.title}</bdi>
                  {#if "kept" in item}<span class="mark">Kept</span>{/if}
                  {#if "has_files" in item}<span class="mark">Holds files</span>{/if}
                  {#if inLongerWord?.has(item.id)}<span class="mark">In a longer word</span>{/if}
                </span>
                {#if item.snippet}
                  <bdi class="snippet"><Marked text={item.snippet} {query} /></bdi>
                {/if}
                <span class="hint clip">{detail(item)}</span>
              </span>
            </label>
          </li>
        {/each}
      </ul>
      {#if first.items.length > drawn}
        <button type="button" class="link" onclick={() => (drawn += 5 * BATCH)}>
          Show {first.items.length - drawn} more
        </button>
      {/if}
      {#each outcome.blocked as { chat, reason } (chat.id)}
        <p class="callout warning"><strong>Not now: <bdi>{chat.title}</bdi></strong> {reason}</p>
      {/each}
      {#each [["What will stay", outcome.stays], ["What will change", outcome.changes]] as const as [title, paths] (title)}
        {#if paths.length}
          <details class="callout" open={paths.length <= FEW_PATHS}>
            <summary>{title}</summary>
            <PathList {paths} />
          </details>
        {/if}
      {/each}
    </div>
    <div class="buttons">
      <span class="hint grow summary" role="status">
        {#if shownFor === ticked}{outcome.summary}{:else}<Spinner label="Counting" />{/if}
      </span>
      <!-- A stray Enter must cancel. -->
      <!-- svelte-ignore a11y_autofocus -->
      <button type="button" class="button" autofocus onclick={() => preview.settle(undefined)}>
        Cancel
      </button>
      <button
        class="button destructive"
        data-confirm
        disabled={shownFor !== ticked || !outcome.changes.length}
      >
        {preview.confirm}
      </button>
    </div>
  </form>
</Modal>

<style>
  form {
    --list-height: none;
    display: flex;
    flex-direction: column;
    max-height: calc(86vh - 2px);
    overflow-wrap: anywhere;
  }

  h2 {
    flex: none;
    max-height: 25vh;
    padding: 16px 20px 4px;
    overflow: hidden;
    font-size: 15px;
    font-weight: 600;
  }

  .content {
    min-height: 0;
    padding: 0 20px 12px;
    overflow: hidden auto;
    outline-offset: -2px;
  }

  .content > * + * {
    margin-top: 8px;
  }

  .about,
  .snippet {
    color: var(--muted);
    font-size: 13px;
  }

  label {
    display: flex;
    align-items: start;
    gap: 10px;
    margin-inline: -8px;
    padding: 6px 8px;
    border-radius: 6px;
  }

  label:hover {
    background: var(--hover);
  }

  input {
    margin: 3px 0 0;
  }

  .item {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
  }

  .name {
    display: flex;
    align-items: baseline;
    gap: 6px;
  }

  .mark {
    flex: none;
    padding: 0 6px;
    border-radius: 4px;
    background: var(--warning-soft);
    color: var(--warning);
    font-size: 12px;
    font-weight: 600;
  }

  summary {
    line-height: 24px;
  }

  .buttons {
    flex: none;
    justify-content: end;
    padding: 12px 20px;
    border-top: 1px solid var(--line);
  }

  .summary {
    flex-basis: 120px;
  }
</style>
