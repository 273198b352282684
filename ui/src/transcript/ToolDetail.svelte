<script lang="ts">
  import { relativeTo, unfenced } from "../lib/format";
  import type { Tool } from "../lib/types";
  import LongText from "../widgets/LongText.svelte";
  // Not loaded lazily: a request's buttons must never appear before what they approve.
  import Diff from "./Diff.svelte";

  let { tool, folder }: { tool: Tool; folder?: string | null } = $props();

  // An edit's arguments only repeat its diff.
  const hasDiff = $derived(tool.content.some(({ type }) => type === "diff"));
  const input = $derived(hasDiff && tool.kind !== "execute" ? null : tool.input);
</script>

{#snippet block(text: string, kind: "input" | "output")}
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <div class="block {kind}" tabindex="0"><LongText {text} limit={20_000} /></div>
{/snippet}

{#if input}{@render block(input, "input")}{/if}
{#each tool.content as part, index (index)}
  {#if part.type === "diff"}
    <Diff path={relativeTo(folder, part.path)} before={part.old_text} after={part.new_text} />
  {:else if part.text.trim()}
    {@render block(unfenced(part.text), "output")}
  {/if}
{:else}
  {#if !input}{@render block(tool.paths.join("\n") || tool.title, "output")}{/if}
{/each}

<style>
  .block {
    max-height: 240px;
    padding: 8px 10px;
    overflow-y: auto;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    font: 12px/1.55 var(--mono);
  }

  .input {
    background: var(--sunken);
  }

  .input :global(.verbatim) {
    /* A command must read in the order in which it runs. */
    direction: ltr;
    unicode-bidi: normal;
  }

  .output {
    color: var(--muted);
  }
</style>
