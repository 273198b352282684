<script lang="ts">
  import { X } from "lucide";
  import { tick, untrack } from "svelte";
  import { count } from "../lib/format";
  import { isComposing } from "../lib/keys";
  import type { Conversation } from "../state/conversation.svelte";
  import { overlays } from "../state/overlays.svelte";
  import { workspace } from "../state/workspace.svelte";
  import Diff from "../transcript/Diff.svelte";
  import Counts from "../widgets/Counts.svelte";
  import Failure from "../widgets/Failure.svelte";
  import IconButton from "../widgets/IconButton.svelte";
  import Spinner from "../widgets/Spinner.svelte";

  const BATCH = 10;
  const FATES = { added: "New", changed: "", deleted: "Deleted" };

  let { conversation }: { conversation: Conversation } = $props();
  let scroller = $state<HTMLElement>();
  /** The files whose diffs are drawn. Hundreds at once would hold up the window. */
  let first = $state(0);
  let drawn = $state(BATCH);

  const { changes, entries } = $derived(conversation);
  const files = $derived(changes.found?.files ?? []);
  const running = $derived(workspace.chat?.running);
  const folder = $derived(workspace.chat?.folder);

  $effect(() => {
    void [entries.total, running];
    changes.refresh();
  });

  $effect(() => {
    if (conversation.session?.requests.length && untrack(() => !wasAsking && changes.covering))
      close();
    wasAsking = Boolean(conversation.session?.requests.length);
  });
  let wasAsking = true;

  $effect(() => {
    if (changes.beside) return;
    entries.turnPage = (step) => scroller?.scrollBy(0, step * scroller.clientHeight * 0.85);
  });

  function close() {
    changes.shown = false;
    workspace.focus();
  }

  function onEscape(event: KeyboardEvent) {
    if (event.key !== "Escape" || isComposing(event) || overlays.menu || overlays.modal) return;
    event.preventDefault();
    close();
  }

  async function goTo(index: number) {
    if (index < first || index >= first + drawn) [first, drawn] = [index, BATCH];
    await tick();
    const diff = scroller?.querySelector(`[data-file="${index}"]`);
    diff?.querySelector("button")?.focus();
    diff?.scrollIntoView();
  }
</script>

<svelte:window onkeydowncapture={onEscape} onfocus={changes.refresh} />

<div class="bar">
  <h2>Changes</h2>
  <Counts {...changes.total} />
  <span class="grow"></span>
  <IconButton small icon={X} label="Close changes" shortcut="Esc" onclick={close} />
</div>
<!-- svelte-ignore a11y_no_noninteractive_tabindex -->
<section id="changes" class="scroll" aria-label="Changed files" tabindex="0" bind:this={scroller}>
  {#if changes.problem}
    <Failure text={changes.problem} />
  {:else if !changes.found}
    <Spinner label="Comparing" />
  {:else}
    <ul>
      {#each files as { path, fate, added, removed }, index (path)}
        <li>
          <button class="quiet" onclick={() => goTo(index)}>
            <span class="name clip" title={path}>{path}</span>
            <span class="grow">{FATES[fate]}</span>
            <Counts {added} {removed} />
          </button>
        </li>
      {:else}
        <li>This chat has changed no file.</li>
      {/each}
    </ul>
    {#if changes.found.left_out}
      <p class="hint">
        {count(changes.found.left_out, "more file is", "more files are")} not listed.
      </p>
    {/if}
    {#if !changes.found.with_commands}
      <p class="hint">
        These are the agent's own edits. What its commands change is seen only in a git repository.
      </p>
    {/if}
    {#if first}<button class="link" onclick={() => goTo(0)}>Show from the first file</button>{/if}
    {#each files.slice(first, first + drawn) as { path, hunks, note }, index (path)}
      <div data-file={first + index}><Diff {path} {folder} {hunks} {note} numbered whole /></div>
    {/each}
    {#if files.length > first + drawn}
      <button class="link" onclick={() => (drawn += BATCH)}>
        Show more ({count(files.length - first - drawn, "file")} left)
      </button>
    {/if}
  {/if}
</section>

<style>
  .bar {
    display: flex;
    flex: none;
    align-items: center;
    gap: 8px;
    padding: 4px var(--gutter);
    border-bottom: 1px solid var(--line);
  }

  h2 {
    font-size: 13px;
    font-weight: 600;
  }

  section {
    padding-top: 8px;
    outline-width: 1px;
  }

  section > * + * {
    margin-top: 8px;
  }

  li button {
    display: flex;
    gap: 8px;
    width: 100%;
  }

  li .grow {
    min-width: fit-content;
  }

  .name {
    color: var(--text);
    font-family: var(--mono);
  }
</style>
