<script lang="ts">
  import { diffLines } from "../lib/diff";
  import { count } from "../lib/format";
  import LongText from "../widgets/LongText.svelte";

  const BATCH = 400;
  const SIGNS = { added: "+", removed: "−", same: "", gap: "⋯" };

  let { path, before, after }: { path: string; before: string | null; after: string } = $props();
  let drawn = $state(BATCH);

  const lines = $derived(diffLines(before ?? "", after));
  const added = $derived(lines.filter(({ kind }) => kind === "added").length);
  const removed = $derived(lines.filter(({ kind }) => kind === "removed").length);
</script>

<div class="diff">
  <div class="head">
    <span class="grow verbatim">{path}</span>
    {#if added}<span class="plus">+{added}</span>{/if}
    {#if removed}<span class="minus">−{removed}</span>{/if}
  </div>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <div class="lines" tabindex="0">
    {#each lines.slice(0, drawn) as { kind, text }, index (index)}
      <div class="line {kind}">
        <span class="sign">{SIGNS[kind]}</span>
        <div class="grow"><LongText {text} /></div>
      </div>
    {/each}
    {#if lines.length > drawn}
      <button class="link" onclick={() => (drawn += 5 * BATCH)}>
        Show more ({count(lines.length - drawn, "line")} left)
      </button>
    {/if}
  </div>
</div>

<style>
  .diff {
    overflow: hidden;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    font: 12px/1.6 var(--mono);
  }

  .head {
    display: flex;
    gap: 8px;
    padding: 5px 10px;
    border-bottom: 1px solid var(--line);
    background: var(--sunken);
  }

  .lines {
    max-height: 240px;
    overflow-y: auto;
  }

  .line {
    display: flex;
    min-height: 1.6em;
    padding-inline-end: 8px;
  }

  .sign {
    flex: none;
    width: 26px;
    color: var(--muted);
    text-align: center;
    -webkit-user-select: none;
    user-select: none;
  }

  .added {
    background: var(--added-soft);
  }

  .removed {
    background: var(--danger-soft);
  }

  .plus,
  .added .sign {
    color: var(--added);
  }

  .minus,
  .removed .sign {
    color: var(--danger);
  }
</style>
