<script lang="ts">
  import type { Listed } from "../state/listed";
  import ChatSummary from "./ChatSummary.svelte";

  let { chats, query }: { chats: Listed[]; query?: string } = $props();
</script>

<ul class="chat-list">
  {#each chats as chat, index (index)}
    <li><button onclick={chat.run}><ChatSummary {chat} {query} /></button></li>
  {/each}
</ul>

<style>
  ul {
    margin-inline: -8px;
  }

  button {
    display: flex;
    width: 100%;
    padding: 6px 8px;
    border-radius: var(--radius);
  }

  button:hover {
    background: var(--hover);
  }
</style>
