<script lang="ts">
  import type { PathNote } from "../lib/types";
  import { system } from "../state/system.svelte";

  let { paths, plain = false }: { paths: PathNote[]; plain?: boolean } = $props();
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex -->
<ul tabindex="0">
  {#each paths as { path, reason }, index (index)}
    <li>
      {#if plain}<bdi>{path}</bdi>{:else}<code>{system.short(path)}</code>{/if}<span class="hint">
        {system.short(reason)}
      </span>
    </li>
  {/each}
</ul>

<style>
  ul {
    display: grid;
    gap: 8px;
    max-height: var(--list-height, 30vh);
    margin-top: 4px;
    overflow-y: auto;
  }

  li {
    display: grid;
    overflow-wrap: anywhere;
  }

  code {
    font-size: 11.5px;
  }
</style>
