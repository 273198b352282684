<script lang="ts">
  import { runsOf } from "../lib/ansi";

  let { output }: { output: string } = $props();
</script>

<!-- prettier-ignore -->
<div class="verbatim">{#each runsOf(output) as { text, colour, bold }, index (index)}<span class={{ bold }} style:color={colour && `var(--${colour})`}>{text}</span>{/each}</div>

<style>
  .bold {
    font-weight: 700;
  }
</style>
