<script lang="ts">
  import { diffLines } from "../lib/diff";
  import { count } from "../lib/format";
  import type { Hunk } from "../lib/types";
  import { useSought } from "../state/sought";
  import Counts from "../widgets/Counts.svelte";
  import LongText from "../widgets/LongText.svelte";
  import PathLink from "../widgets/PathLink.svelte";
  import "./markdown.css";

  interface Props {
    path: string;
    folder?: string | null;
    hunks: Hunk[];
    /** False if the hunks' places in the file are unknown. */
    numbered: boolean;
    /** It takes all the height that it needs. */
    whole?: boolean;
    note?: string | null;
  }

  const BATCH = 400;
  const COLOURED_CHARS = 500;
  const SIGNS = { added: "+", removed: "−", same: "", gap: "⋯" };

  let { path, folder, hunks, numbered, whole = false, note }: Props = $props();
  let asked = $state(BATCH);
  let highlight = $state.raw<typeof import("../lib/highlight").highlight>();
  void import("../lib/highlight").then((loaded) => (highlight = loaded.highlight));

  const sought = useSought();
  const lines = $derived(diffLines(hunks));
  const added = $derived(lines.filter(({ kind }) => kind === "added").length);
  const removed = $derived(lines.filter(({ kind }) => kind === "removed").length);
  const digits = $derived(String(lines.at(-1)?.number ?? 0).length);
  const language = $derived(path.split(/[./\\]/).at(-1) ?? "");
  const drawn = $derived.by(() => {
    const query = sought()?.toLowerCase();
    const match = query ? lines.findIndex(({ text }) => text.toLowerCase().includes(query)) : 0;
    return Math.max(asked, Math.min(match + 20, 10 * BATCH));
  });

  function colour(element: HTMLElement, text: string) {
    element.replaceChildren(highlight?.(text, language) ?? text);
  }
</script>

<div class="diff">
  <div class="head">
    <span class="grow"><PathLink {path} {folder} /></span>
    <Counts {added} {removed} />
  </div>
  {#if note}<p class="hint">{note}</p>{/if}
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <div class={["lines", { whole }]} tabindex={whole ? undefined : 0}>
    {#each lines.slice(0, drawn) as { kind, text, number }, index (index)}
      <div class="line {kind}">
        {#if numbered}<span class="number" style:width="{digits + 1}ch">{number}</span>{/if}
        <span class="sign">{SIGNS[kind]}</span>
        {#if sought() || text.length > COLOURED_CHARS}
          <div class="grow"><LongText {text} /></div>
        {:else}
          <div class="grow verbatim" {@attach (element) => colour(element, text)}></div>
        {/if}
      </div>
    {/each}
    {#if lines.length > drawn}
      <button class="link" onclick={() => (asked = drawn + 5 * BATCH)}>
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
    align-items: center;
    gap: 8px;
    padding: 2px 10px;
    border-bottom: 1px solid var(--line);
    background: var(--sunken);
  }

  p {
    padding: 6px 10px;
    font-family: system-ui, sans-serif;
  }

  .lines:not(.whole) {
    max-height: 240px;
    overflow-y: auto;
  }

  .line {
    display: flex;
    min-height: 1.6em;
    padding-inline-end: 8px;
  }

  .sign,
  .number {
    flex: none;
    width: 20px;
    color: var(--muted);
    text-align: center;
    -webkit-user-select: none;
    user-select: none;
  }

  .number {
    text-align: end;
  }

  .added {
    background: var(--added-soft);
  }

  .removed {
    background: var(--danger-soft);
  }

  .added .sign {
    color: var(--added);
  }

  .removed .sign {
    color: var(--danger);
  }
</style>
