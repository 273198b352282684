<script lang="ts">
  import { Brain, Paperclip } from "lucide";
  import type { Entries } from "../state/entries.svelte";
  import { provideSought } from "../state/sought";
  import CopyButton from "../widgets/CopyButton.svelte";
  import Failure from "../widgets/Failure.svelte";
  import Icon from "../widgets/Icon.svelte";
  import LongText from "../widgets/LongText.svelte";
  import Fold from "./Fold.svelte";
  import Markdown from "./Markdown.svelte";
  import Plan from "./Plan.svelte";
  import ToolRow from "./ToolRow.svelte";

  interface Props {
    entries: Entries;
    index: number;
    folder?: string | null;
    running: boolean;
  }

  /** Rows that only scroll past are not worth a page. */
  const LOAD_DELAY_MS = 60;

  let { entries, index, folder, running }: Props = $props();

  const entry = $derived(entries.at(index));
  const missing = $derived(entry === undefined);
  const last = $derived(index === entries.total - 1);
  const endsTurn = $derived.by(() => {
    let next = index + 1;
    while (next < entries.total && entries.at(next)?.type === "notice") next += 1;
    return next === entries.total ? !running : entries.at(next)?.type === "user";
  });
  const open = $derived(entries.unfolded.has(index));

  provideSought(() => (entries.found?.index === index ? entries.found.text : undefined));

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
    <div class="bubble" role="group" aria-label="You">
      <LongText text={entry.text} limit={1500} />
      {#each entry.attachments as name, position (position)}
        <div class="attachment hint">
          <Icon icon={Paperclip} size={12} /><span class="clip">{name}</span>
        </div>
      {/each}
    </div>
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

  .bubble {
    width: fit-content;
    max-width: 88%;
    margin: 0 0 6px auto;
    padding: 7px 12px;
    border: 1px solid transparent;
    border-radius: 12px;
    background: color-mix(in srgb, var(--accent) 10%, var(--page));
  }

  .attachment {
    display: flex;
    align-items: center;
    gap: 4px;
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
