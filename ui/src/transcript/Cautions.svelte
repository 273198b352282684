<script lang="ts">
  import { TriangleAlert } from "lucide";
  import { desktop } from "../lib/ipc";
  import type { Tool } from "../lib/types";
  import Icon from "../widgets/Icon.svelte";

  let { tool }: { tool: Tool } = $props();
</script>

{#each tool.cautions ?? [] as { text, revoke }, index (index)}
  <div class="caution">
    <Icon icon={TriangleAlert} size={14} />
    <span class="grow">{text}</span>
    {#if revoke}
      <button class="button" title={revoke} onclick={() => desktop("open_link", { url: revoke })}>
        Rotate
      </button>
    {/if}
  </div>
{/each}

<style>
  .caution {
    display: flex;
    align-items: center;
    gap: 8px;
    margin-block: 4px;
    padding: 6px 10px;
    border-radius: var(--radius);
    background: var(--warning-soft);
    font-size: 13px;
    overflow-wrap: anywhere;
  }

  .button {
    flex: none;
  }
</style>
