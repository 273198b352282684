<script lang="ts">
  import { count } from "../lib/format";

  /** Laying out megabytes would freeze the window, so long text is shown in parts. */
  let { text, limit = 4000 }: { text: string; limit?: number } = $props();
  let extra = $state(0);
  const hidden = $derived(text.length - limit - extra);
</script>

<div class="verbatim">{text.slice(0, limit + extra)}{hidden > 0 ? "…" : ""}</div>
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
