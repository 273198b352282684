<script lang="ts">
  import { engine } from "../lib/ipc";
  import type { Work } from "../lib/types";

  let { work }: { work: Work } = $props();

  const doing = $derived(work.doing || "Listing the chats");
</script>

<div class="working" role="status">
  <span class="clip">{doing}</span>
  {#if work.files}
    <progress class="grow" aria-label={doing} max={work.files} value={work.done}></progress>
  {:else}
    <progress class="grow" aria-label={doing}></progress>
  {/if}
  <button class="link" onclick={() => engine("work_stop", {})}>Stop</button>
</div>

<style>
  .working {
    position: fixed;
    inset: auto var(--gutter) 16px;
    z-index: 1;
    display: flex;
    align-items: center;
    gap: 12px;
    padding: 8px 12px;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    background: var(--raised);
    box-shadow: var(--shadow);
    font-size: 13px;
  }
</style>
