<script lang="ts">
  import AgentList from "../pages/AgentList.svelte";
  import { listEarlier } from "../state/listed";
  import { Search } from "../state/search.svelte";
  import { workspace } from "../state/workspace.svelte";
  import ChatList from "../widgets/ChatList.svelte";

  /** Someone who starts typing needs the processor for their own agent. */
  const CHECK_DELAY_MS = 2000;

  let { needsSetup, firstUse }: { needsSetup: boolean; firstUse: boolean } = $props();

  const recent = new Search(3);
  const chats = $derived(recent.earlier.chats.map(listEarlier));
</script>

{#if needsSetup || firstUse}
  <section aria-labelledby="agents-title">
    <h3 id="agents-title" class="section-title">Agents</h3>
    <AgentList
      compact={!needsSetup}
      checkAfterMs={workspace.view.type === "new" ? CHECK_DELAY_MS : undefined}
    />
  </section>
{/if}

{#if chats.length && !needsSetup}
  <section aria-labelledby="recent-title">
    <div class="heading">
      <h3 id="recent-title" class="section-title">Earlier on this device</h3>
      <button class="link" onclick={() => workspace.show({ type: "earlier" })}>See all</button>
    </div>
    <ChatList {chats} />
  </section>
{/if}

<style>
  .heading {
    display: flex;
    align-items: center;
    justify-content: space-between;
  }

  #agents-title {
    margin-bottom: 6px;
  }

  .link {
    margin-inline-end: -4px;
    font-size: 12px;
  }
</style>
