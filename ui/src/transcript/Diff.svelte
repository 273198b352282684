<script lang="ts">
  import { changedWords, type DiffLine, diffLines } from "../lib/diff";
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
  const digits = $derived(String(lines.findLast(({ number }) => number)?.number ?? 0).length);
  const firstChange = $derived(lines.find(({ kind }) => kind === "added")?.number);
  const language = $derived(path.split(/[./\\]/).at(-1) ?? "");
  const drawn = $derived.by(() => {
    const query = sought()?.toLowerCase();
    const match = query ? lines.findIndex(({ text }) => text.toLowerCase().includes(query)) : 0;
    return Math.max(asked, Math.min(match + 20, 10 * BATCH));
  });

  function colour(element: HTMLElement, line: DiffLine) {
    element.replaceChildren(highlight?.(line.text, language) ?? line.text);
    for (const [start, end] of changedWords(line)) markWords(element, start, end);
  }

  /** A range can cross several colours, so each piece of it is wrapped by itself. */
  function markWords(element: HTMLElement, start: number, end: number) {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    const pieces: Range[] = [];
    for (let at = 0, node; (node = walker.nextNode() as Text | null); at += node.length) {
      if (at >= end || at + node.length <= start) continue;
      const piece = new Range();
      piece.setStart(node, Math.max(start - at, 0));
      piece.setEnd(node, Math.min(end - at, node.length));
      pieces.push(piece);
    }
    for (const piece of pieces)
      piece.surroundContents(Object.assign(document.createElement("span"), { className: "word" }));
  }
</script>

<div class="diff">
  <div class="head">
    <span class="grow"><PathLink {path} {folder} line={numbered ? firstChange : undefined} /></span>
    <Counts {added} {removed} />
  </div>
  {#if note}<p class="hint">{note}</p>{/if}
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <div class={["lines", { whole }]} tabindex={whole ? undefined : 0}>
    {#each lines.slice(0, drawn) as line, index (index)}
      {const { kind, text, number } = $derived(line)}
      <div class="line {kind}">
        {#if numbered}<span class="number" style:width="{digits + 1}ch">{number}</span>{/if}
        <span class="sign">{SIGNS[kind]}</span>
        {#if sought() || text.length > COLOURED_CHARS}
          <div class="grow"><LongText {text} /></div>
        {:else}
          <div class="grow verbatim" {@attach (element) => colour(element, line)}></div>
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

  /* The plain colour keeps its contrast on the stronger tint. */
  .line :global(.word) {
    border-radius: 2px;
    background: color-mix(in srgb, var(--danger) 24%, transparent);
    color: var(--text);
  }

  .added :global(.word) {
    background: color-mix(in srgb, var(--added) 24%, transparent);
  }

  .added .sign {
    color: var(--added);
  }

  .removed .sign {
    color: var(--danger);
  }
</style>
