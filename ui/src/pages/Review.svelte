<script lang="ts">
  import { count } from "../lib/format";
  import { outcomes } from "../lib/receipt";
  import type { HeldChange } from "../lib/types";
  import { confirm } from "../state/overlays.svelte";
  import { type Answer, review } from "../state/review.svelte";
  import { system } from "../state/system.svelte";
  import { workspace } from "../state/workspace.svelte";
  import PageBar from "../widgets/PageBar.svelte";
  import PathGroups from "../widgets/PathGroups.svelte";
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
    if (await confirm(question)) await decide(review.settle(changes, "discard"));
  }

  async function answerOne(change: HeldChange, answer: Answer) {
    const question = {
      title: `Always discard changes in ${system.short(change.path)}?`,
      body: "This one goes now, and later ones from private chats go without a question. To be asked again, take the path out of always_discard in the settings file.",
      confirm: "Always discard",
      danger: true,
    };
    if (answer !== "always" || (await confirm(question)))
      await decide(review.settle([change], answer));
  }
</script>

<PageBar title="Review" />

<!-- svelte-ignore a11y_no_noninteractive_tabindex -->
<div class="scroll review" tabindex="0" bind:this={page}>
  <div class="failures" role="status">
    {#if review.failed.length}
      <div class="callout failed">That did not work:<PathList paths={review.failed} /></div>
    {/if}
  </div>

  {#if review.unasked.length}
    <section>
      <h2>Already done</h2>
      <PathGroups groups={outcomes({ kept: review.unasked, left: [] })} />
    </section>
  {/if}

  {#if held.length}
    <section>
      <h2>{held.length > 1 ? `Keep these ${held.length} changes?` : "Keep this change?"}</h2>
      <p class="hint">
        {held.length > 1 ? "These were" : "This was"} made in a private folder, and may be your work.
      </p>
      {#if held.length > 1}
        <div class="buttons">
          <button class="button" onclick={() => decide(review.settle(held, "keep"))}>
            Keep all
          </button>
          <button class="button" onclick={() => discardAll(held)}>Discard all…</button>
        </div>
      {/if}
      <ul>
        {#each held.slice(0, drawn) as change (change.id)}
          <li data-held={change.path}>
            <div class="about" id="held-{change.id}">
              <h3 class="verbatim">{system.short(change.reason)}</h3>
              <code class="hint">{system.short(change.path)}</code>
            </div>
            <HeldDiff {change} label="What changes in {system.short(change.path)}" />
            <div class="row">
              {#snippet button(label: string, answer: Answer)}
                <button
                  class={answer === "always" ? "quiet" : "button"}
                  aria-describedby="held-{change.id}"
                  onclick={(event) =>
                    // The next change slides under a double click.
                    event.detail < 2 && answerOne(change, answer)}
                >
                  {label}
                </button>
              {/snippet}
              {@render button("Keep", "keep")}
              {@render button("Discard", "discard")}
              {#if change.may_always_discard}{@render button("Always discard here…", "always")}{/if}
            </div>
            <p class="hint">
              {change.on_disk ? "It waits on disk." : "It waits in memory until you log out."}
            </p>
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
      <h2>Still on disk, in the project</h2>
      <p class="hint">These may hold some of the chat. They stay unless you delete them.</p>
      <ul>
        {#each review.left as file, index (file.path)}
          <li class="row" data-left={file.path}>
            <div class="about">
              <code id="left-{index}">{system.short(file.path)}</code>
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

  <div class="outcome" role="status">
    {#if review.decided.length}<h2>Your answers</h2>{/if}
    <PathGroups groups={outcomes({ kept: review.decided, left: [] })} />
  </div>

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
  .failures:has(.callout),
  .outcome:has(:global(.callout)) {
    margin-bottom: 16px;
  }

  h3 {
    font-size: 14px;
    font-weight: 600;
  }

  h2 {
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
