<script lang="ts">
  import { ago } from "../lib/format";
  import type { Listed } from "../state/listed";
  import { system } from "../state/system.svelte";
  import Match from "./Match.svelte";

  let { chat, query = "" }: { chat: Listed; query?: string } = $props();
</script>

<span class="summary grow">
  <span class="title clip"><bdi><Match text={chat.label} {query} /></bdi></span>
  <span class="hint time">{ago(chat.time, system.now)}</span>
  {#if chat.snippet && chat.snippet !== chat.label}
    <span class="snippet clip"><bdi><Match text={chat.snippet} {query} /></bdi></span>
  {/if}
  <span class="hint detail clip">{chat.detail}</span>
</span>

<style>
  .summary {
    display: grid;
    grid-template-columns: minmax(0, 1fr) auto;
    align-items: baseline;
    column-gap: 12px;
  }

  .snippet,
  .detail {
    grid-column: 1 / -1;
  }

  .snippet {
    color: var(--muted);
    font-size: 13px;
  }
</style>
