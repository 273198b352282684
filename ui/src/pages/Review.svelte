<script lang="ts">
  import { count } from "../lib/format";
  import type { HeldChange } from "../lib/types";
  import { confirm } from "../state/overlays.svelte";
  import { review } from "../state/review.svelte";
  import { system } from "../state/system.svelte";
  import { workspace } from "../state/workspace.svelte";
  import PageBar from "../widgets/PageBar.svelte";
  import PathList from "../widgets/PathList.svelte";
  import HeldDiff from "./HeldDiff.svelte";

  const BATCH = 20;

  let drawn = $state(BATCH);
  let page = $state<HTMLElement>();

  const held = $derived(review.held ?? []);

  $effect(() => {
    void system.status;
    void review.load();
  });

  $effect(() => () => review.finish());

  // The page takes the focus, and no button does: keys meant for another window decide nothing.
  $effect(() => {
    void workspace.focusRequests;
    page?.focus();
  });

  async function decide(work: Promise<void>) {
    page?.focus({ preventScroll: true });
    await work;
  }

  async function discardAll(changes: HeldChange[]) {
    const title = `Discard ${count(changes.length, "change")}?`;
    const question = { title, body: "This cannot be undone.", confirm: "Discard", danger: true };
    if (await confirm(question)) await decide(review.settle(changes, false));
  }
</script>

<PageBar title="Left from incognito" />

<!-- svelte-ignore a11y_no_noninteractive_tabindex -->
<div class="scroll review" tabindex="0" bind:this={page}>
  <div class="outcome" role="status">
    {#if review.failed.length}
      <div class="callout failed">That did not work:<PathList paths={review.failed} /></div>
    {/if}
    {#if review.kept.length}
      <div class="callout">
        <h2 class="section-title">Kept</h2>
        <PathList paths={review.kept} />
      </div>
    {/if}
  </div>

  {#if held.length}
    <section>
      <h2>{held.length > 1 ? `Keep these ${held.length} changes?` : "Keep this change?"}</h2>
      <p class="hint">
        This looks like your work, so it was not deleted. What you leave undecided stays in RAM
        until you log out, and then it is gone.
      </p>
      {#if held.length > 1}
        <div class="buttons">
          <button class="button" onclick={() => decide(review.settle(held, true))}>Keep all</button>
          <button class="button" onclick={() => discardAll(held)}>Discard all…</button>
        </div>
      {/if}
      <ul>
        {#each held.slice(0, drawn) as change (change.id)}
          <li data-held={change.path}>
            <div class="row">
              <div class="about">
                <code id="held-{change.id}">{change.path}</code>
                <span class="hint">{change.reason}</span>
              </div>
              {#each ["Keep", "Discard"] as verb (verb)}
                <button
                  class="button"
                  aria-describedby="held-{change.id}"
                  onclick={(event) =>
                    // The next change slides under a double click.
                    event.detail < 2 && decide(review.settle([change], verb === "Keep"))}
                >
                  {verb}
                </button>
              {/each}
            </div>
            <HeldDiff id={change.id} label="What changes in {change.path}" />
          </li>
        {/each}
      </ul>
      {#if held.length > drawn}
        <button class="link" onclick={() => (drawn += BATCH)}>{held.length - drawn} more…</button>
      {/if}
    </section>
  {/if}

  {#if review.left.length}
    <section>
      <h2>Left in the project</h2>
      <p class="hint">These may hold some of the chat. They stay unless you delete them.</p>
      <ul>
        {#each review.left as file, index (file.path)}
          <li class="row" data-left={file.path}>
            <div class="about">
              <code id="left-{index}">{file.path}</code>
              <span class="hint">{file.reason}</span>
            </div>
            <button
              class="button"
              aria-describedby="left-{index}"
              onclick={(event) => event.detail < 2 && decide(review.deleteLeft(file))}
            >
              Delete
            </button>
          </li>
        {/each}
      </ul>
    </section>
  {/if}

  {#if review.held && !held.length}
    <div class="buttons end">
      {#if !review.left.length}<p class="hint">Nothing is left to decide.</p>{/if}
      <button class="button" onclick={() => workspace.showTabs()}>Done</button>
    </div>
  {/if}
</div>

<style>
  .review:focus-visible {
    outline: none;
  }

  section,
  .outcome,
  li {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 8px;
  }

  section,
  .outcome:has(.callout) {
    margin-bottom: 16px;
  }

  section > h2 {
    margin-bottom: -4px;
    font-size: 15px;
    font-weight: 600;
  }

  li {
    padding-block: 12px;
    border-top: 1px solid var(--line);
  }

  .row {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 8px;
  }

  .about {
    display: grid;
    flex: 1 1 180px;
    overflow-wrap: anywhere;
  }

  .end {
    flex-direction: column;
  }
</style>
