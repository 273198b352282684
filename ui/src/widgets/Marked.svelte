<script lang="ts">
  import { splitAtMatches } from "../lib/marks";

  let { text, query }: { text: string; query?: string } = $props();
</script>

{#each splitAtMatches(text, query) as part, index (index)}{#if index % 2}<mark>
      {part}
    </mark>{:else}{part}{/if}{/each}
