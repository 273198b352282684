<script lang="ts">
  import { Brain } from "lucide";
  import type { Entries } from "../state/entries.svelte";
  import { provideSought } from "../state/sought";
  import CopyButton from "../widgets/CopyButton.svelte";
  import Failure from "../widgets/Failure.svelte";
  import LongText from "../widgets/LongText.svelte";
  import Fold from "./Fold.svelte";
  import Markdown from "./Markdown.svelte";
  import Plan from "./Plan.svelte";
  import Sent from "./Sent.svelte";
  import ToolRow from "./ToolRow.svelte";

  interface Props {
    entries: Entries;
    index: number;
    folder?: string | null;
    running: boolean;
    /** Every row marks what is sought, and not only the one that was found. */
    marksAll: boolean;
  }

  /** Rows that only scroll past are not worth a page. */
  const LOAD_DELAY_MS = 60;

  let { entries, index, folder, running, marksAll }: Props = $props();

  const entry = $derived(entries.at(index));
  const missing = $derived(entry === undefined);
  const last = $derived(index === entries.total - 1);
  const endsTurn = $derived.by(() => {
    let next = index + 1;
    while (next < entries.total && entries.at(next)?.type === "notice") next += 1;
    return next === entries.total ? !running : entries.at(next)?.type === "user";
  });
  const open = $derived(entries.unfolded.has(index));

  const sought = $derived(
    marksAll || entries.found?.index === index ? entries.found?.text : undefined,
  );

  provideSought(() => sought);

  function ontoggle() {
    if (!entries.unfolded.delete(index)) entries.unfolded.add(index);
  }

  $effect(() => {
    if (!missing) return;
    const timer = setTimeout(() => entries.loadAround(index), LOAD_DELAY_MS);
    return () => clearTimeout(timer);
  });
</script>

<div class="row" data-entry={entry?.type} data-index={index}>
  {#if !entry}
    <div class="placeholder"></div>
  {:else if entry.type === "user"}
    <Sent {entry} {index} />
  {:else if entry.type === "agent"}
    <Markdown text={entry.text} />
    {#if endsTurn}<div class="copy"><CopyButton text={entry.text} label="Copy reply" /></div>{/if}
  {:else if entry.type === "thought"}
    <Fold icon={Brain} {open} {ontoggle}>
      {#snippet summary()}<span>{last && running ? "Thinking…" : "Thought"}</span>{/snippet}
      <div class="thought"><Markdown text={entry.text} /></div>
    </Fold>
  {:else if entry.type === "tool"}
    <ToolRow tool={entry} {folder} {running} {open} {ontoggle} />
  {:else if entry.type === "plan"}
    <Plan steps={entry.steps} />
  {:else if entry.type === "notice"}
    <div class="notice hint"><LongText text={entry.text} /></div>
  {:else}
    <Failure text={entry.text} />
  {/if}
</div>

<style>
  .row {
    padding-block: 4px;
    /* The list turns the pointer off while it scrolls, which is always while a reply streams. */
    pointer-events: auto;
  }

  [data-entry="tool"],
  [data-entry="thought"] {
    padding-block: 0;
  }

  .placeholder {
    height: 72px;
    border-radius: var(--radius);
    background: var(--sunken);
  }

  .copy {
    display: flex;
    margin: 2px 0 0 -5px;
  }

  .thought {
    padding-inline-start: 15px;
    margin-inline-start: 6px;
    border-inline-start: 1px solid var(--line);
    color: var(--muted);
    font-size: 13px;
  }

  .notice {
    text-align: center;
  }
</style>
