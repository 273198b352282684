<script lang="ts">
  import { keepEarlier } from "../actions/keeping";
  import { count } from "../lib/format";
  import { atRisk } from "../state/atRisk.svelte";
  import { system } from "../state/system.svelte";
  import { workspace } from "../state/workspace.svelte";
</script>

{#if atRisk.soon.length}
  <h2 class="section-title">Named chats in other programs</h2>
  <ul class="at-risk">
    {#each atRisk.soon as { chat, left } (chat.id)}
      <li>
        <button class="open" onclick={() => workspace.show({ type: "watch", id: chat.id })}>
          <span class="name clip"><bdi>{chat.title}</bdi></span>
          <span class="left">
            {system.agentTitle(chat.agent)} deletes it
            {left.amount ? `in ${count(left.amount, left.unit)}` : "at its next start"}
          </span>
        </button>
        <button class="button" onclick={() => keepEarlier(chat.id)}>Keep</button>
      </li>
    {/each}
  </ul>
{/if}

<style>
  h2 {
    margin-top: 16px;
  }

  li {
    display: flex;
    align-items: center;
    gap: 8px;
    padding-block: 10px;
    border-bottom: 1px solid var(--line);
  }

  .open {
    display: grid;
    flex: 1;
    min-width: 0;
    outline-offset: 2px;
  }

  .open:hover .name {
    text-decoration: underline;
  }

  .left {
    color: var(--warning);
    font-size: 12px;
  }
</style>
