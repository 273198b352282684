<script lang="ts">
  import { engine, messageOf } from "../lib/ipc";

  const KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "heading" };

  let { id, label }: { id: string; label: string } = $props();

  const diff = $derived(engine("held_diff", { id }));
</script>

{#await diff then text}
  {#if text}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
    <div class="diff" role="group" aria-label={label} tabindex="0">
      {#each text.trimEnd().split("\n") as line, index (index)}
        <div class={["verbatim", KINDS[line.charAt(0)]]}>{line.replace(/^@ /, "")}</div>
      {/each}
    </div>
  {/if}
{:catch error}
  <p class="hint">{messageOf(error)}</p>
{/await}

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
