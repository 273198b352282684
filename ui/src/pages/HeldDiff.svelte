<script lang="ts">
  import { engine, messageOf } from "../lib/ipc";
  import type { HeldChange } from "../lib/types";
  import { latest } from "../state/latest.svelte";

  const KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "heading" };

  let { change, label }: { change: HeldChange; label: string } = $props();

  const shown = latest<{ diff?: string; error?: string }>(() =>
    engine("held_diff", { id: change.id }).then(
      (diff) => ({ diff }),
      (error: unknown) => ({ error: messageOf(error) }),
    ),
  );
</script>

{#if shown.value?.diff}
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <div class="diff" role="group" aria-label={label} tabindex="0">
    {#each shown.value.diff.trimEnd().split("\n") as line, index (index)}
      <div class={["verbatim", KINDS[line.charAt(0)]]}>{line.replace(/^@ /, "")}</div>
    {/each}
  </div>
{:else if shown.value?.error}
  <p class="hint">{shown.value.error}</p>
{/if}

<style>
  .diff {
    max-height: min(200px, 50vh);
    overflow-y: auto;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    font: 12px/1.6 var(--mono);
  }

  .verbatim {
    min-height: 1.6em;
    padding-inline: 8px;
  }

  .added {
    background: var(--added-soft);
  }

  .removed {
    background: var(--danger-soft);
  }

  .heading {
    background: var(--sunken);
    color: var(--muted);
  }
</style>
