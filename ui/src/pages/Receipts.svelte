<script lang="ts">
  import { ago } from "../lib/format";
  import { engine } from "../lib/ipc";
  import { groups, summary } from "../lib/receipt";
  import type { PastReceipt } from "../lib/types";
  import { system } from "../state/system.svelte";
  import PageBar from "../widgets/PageBar.svelte";
  import PathGroups from "../widgets/PathGroups.svelte";

  const BATCH = 20;
  const TITLES: Record<PastReceipt["of"], string> = {
    window: "Incognito window",
    command: "Private command",
    chat: "Deleted chat",
    review: "Review",
  };

  let all = $state.raw<PastReceipt[]>();
  let drawn = $state(BATCH);

  $effect(() => {
    void system.status;
    void engine("receipt_list", {}).then((listed) => (all = listed));
  });

  /** A change may have been decided since, and the banner says which still wait. */
  const asOfThen = (title: string) =>
    title === "Waiting for you" ? "Left for you to decide" : title;
</script>

<PageBar title="Receipts" detail="Kept in memory until Sennight quits" />

<!-- svelte-ignore a11y_no_noninteractive_tabindex -->
<div class="scroll receipts" tabindex="0">
  {#each all?.slice(0, drawn) ?? [] as { of, at, receipt }, index (index)}
    <section>
      <div class="heading">
        <h2 class="grow">{TITLES[of]}</h2>
        <time class="hint" datetime={at}>{ago(at, system.now)}</time>
      </div>
      <p>{summary(receipt)}</p>
      {#if receipt.ended.length}
        <p class="hint">Ended what was still running: {receipt.ended.join(", ")}.</p>
      {/if}
      <PathGroups groups={groups(receipt).map((it) => ({ ...it, title: asOfThen(it.title) }))} />
    </section>
  {:else}
    {#if all}
      <p class="hint">
        None yet. When an incognito window closes or a chat is deleted, its receipt says what was
        removed, what was saved and what is still on disk.
      </p>
    {/if}
  {/each}
  {#if all && all.length > drawn}
    <button class="link" onclick={() => (drawn += BATCH)}>{all.length - drawn} more…</button>
  {/if}
</div>

<style>
  section {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
    padding-bottom: 14px;
    font-size: 13px;
  }

  section + section {
    padding-top: 14px;
    border-top: 1px solid var(--line);
  }

  .heading {
    display: flex;
    align-items: baseline;
  }

  h2 {
    font-size: 14px;
    font-weight: 600;
  }
</style>
