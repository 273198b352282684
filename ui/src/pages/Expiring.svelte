<script lang="ts">
  import { deleteChat, quit } from "../actions/closing";
  import { extendAll } from "../actions/many";
  import { chatName, longTimeLeft } from "../lib/format";
  import { engine } from "../lib/ipc";
  import { atRisk } from "../state/atRisk.svelte";
  import { system } from "../state/system.svelte";
  import { workspace } from "../state/workspace.svelte";
  import PageBar from "../widgets/PageBar.svelte";
  import AtRisk from "./AtRisk.svelte";

  const BATCH = 100;
  let drawn = $state(BATCH);
</script>

<PageBar title="Expiring soon">
  {#if system.info?.tray === false}<button class="button" onclick={quit}>Quit</button>{/if}
</PageBar>

<div class="scroll">
  {#if workspace.expiring.length > 1}
    <button
      class="button all"
      onclick={() => extendAll(workspace.expiring.map(({ chat }) => chat))}
    >
      Another week for all
    </button>
  {/if}
  <ul class="expiring">
    {#each workspace.expiring.slice(0, drawn) as { chat, left } (chat.id)}
      <li>
        <button class="open" onclick={() => workspace.show({ type: "chat", id: chat.id })}>
          <span class="name clip"><bdi>{chatName(chat)}</bdi></span>
          <span class="left">{longTimeLeft(chat, left)}</span>
          {#if chat.has_files}<span class="left">Holds files</span>{/if}
        </button>
        <div class="buttons">
          <button class="button" onclick={() => engine("chat_keep", { chat: chat.id, keep: true })}>
            Keep
          </button>
          <button class="button" onclick={() => engine("chat_extend", { chat: chat.id })}>
            Another week
          </button>
          <button class="quiet" onclick={() => deleteChat(chat, { alwaysAsk: true })}>
            Delete…
          </button>
        </div>
      </li>
    {/each}
  </ul>
  {#if workspace.expiring.length > drawn}
    <button class="link" onclick={() => (drawn += BATCH)}>
      {workspace.expiring.length - drawn} more…
    </button>
  {:else if !workspace.expiring.length && !atRisk.soon.length}
    <p class="hint">No chat expires in the next two days.</p>
  {/if}
  <AtRisk />
</div>

<style>
  .scroll {
    padding-top: 0;
  }

  .all {
    margin-top: 12px;
  }

  li {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 8px;
    padding-block: 10px;
    border-bottom: 1px solid var(--line);
  }

  .open {
    display: grid;
    flex: 1 1 160px;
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

  p {
    padding: 48px 0;
    font-size: 13px;
    text-align: center;
  }
</style>
