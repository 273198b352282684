<script lang="ts">
  import type { Snippet } from "svelte";
  import { count } from "../lib/format";
  import { splitAtMatches } from "../lib/marks";
  import { useSought } from "../state/sought";
  import Marked from "./Marked.svelte";

  const FURTHEST_MATCH = 300_000;
  const MOST_PARTS = 1000;

  interface Props {
    text: string;
    /** Laying out megabytes would freeze the window, so long text is shown in parts. */
    limit?: number;
    /** Draws the part that is shown, unless something is sought in it. */
    draw?: Snippet<[string]>;
  }

  let { text, limit = 4000, draw }: Props = $props();
  let extra = $state(0);
  const sought = useSought();
  const end = $derived.by(() => {
    const parts = splitAtMatches(text, sought());
    // Every match is shown, unless they run on too far to draw.
    const last = text.length - (parts.at(-1)?.length ?? 0);
    const first = parts.slice(0, 2).join("").length;
    const pastMatch =
      last && (parts.length < MOST_PARTS && last < FURTHEST_MATCH ? last : first) + 200;
    return Math.max(limit, Math.min(pastMatch, FURTHEST_MATCH)) + extra;
  });
  const hidden = $derived(text.length - end);
</script>

<div class="verbatim">
  {#if draw && !sought()}{@render draw(text.slice(0, end))}{:else}<Marked
      text={text.slice(0, end)}
      query={sought()}
    />{/if}{hidden > 0 ? "…" : ""}
</div>
{#if hidden > 0}
  <button class="link" onclick={() => (extra += 50_000)}>
    Show more ({count(hidden, "character")} left)
  </button>
{/if}

<style>
  button {
    padding: 0;
    font-family: system-ui, sans-serif;
  }
</style>
