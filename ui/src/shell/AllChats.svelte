<script lang="ts">
  import { SvelteSet } from "svelte/reactivity";
  import { archiveAll, deleteAll, extendAll, keepAll } from "../actions/many";
  import { isListed } from "../lib/chats";
  import { chatName } from "../lib/format";
  import type { Chat } from "../lib/types";
  import { sidebar } from "../state/sidebar.svelte";
  import { workspace } from "../state/workspace.svelte";
  import ChatList from "../widgets/ChatList.svelte";
  import ChatRow from "./ChatRow.svelte";

  const selected = new SvelteSet<string>();
  let list = $state<{ focus: (index: number) => void; refocus: () => void }>();

  const expiring = $derived(workspace.expiring.map(({ chat }) => chat).filter(isListed));
  const rows = $derived.by(() => {
    const later = workspace.listed.filter((chat) => !workspace.countdown.of(chat)?.soon);
    const groups = {
      "Expiring soon": expiring,
      "This week": later.filter(({ kind }) => kind !== "kept"),
      Kept: later.filter(({ kind }) => kind === "kept"),
    };
    return Object.entries(groups).flatMap(([group, chats]) =>
      chats.map((chat) => {
        const run = () => workspace.show({ type: "chat", id: chat.id });
        return { id: chat.id, label: chatName(chat), run, group, chat };
      }),
    );
  });
  const chosen = $derived(chatsOf(selected));
  const allKept = $derived(chosen.every(({ kind }) => kind === "kept"));

  $effect(() => {
    if (!sidebar.called || !list) return;
    sidebar.called = false;
    const index = rows.findIndex(({ id }) => id === workspace.lastTab?.id);
    // After the effects of this change, since a list can't draw more rows from inside one.
    queueMicrotask(() => list?.focus(index));
  });

  function chatsOf(ids: Iterable<string>): Chat[] {
    return [...ids].flatMap((id) => workspace.chats.get(id) ?? []).filter(isListed);
  }

  /** The button that was pressed goes with the selection, so the focus returns to the list. */
  function change(action: (chats: Chat[]) => Promise<void>) {
    void action(chosen);
    selected.clear();
    list?.refocus();
  }

  async function remove(chats: Chat[]) {
    await deleteAll(chats);
    list?.refocus();
  }

  function selectAll() {
    for (const { id } of rows) selected.add(id);
  }
</script>

<div class="scroll all-chats">
  <ChatList
    bind:this={list}
    chats={rows}
    {selected}
    shown={workspace.view.id}
    batch={40}
    onselectall={selectAll}
    ondelete={(ids) => remove(chatsOf(chosen.length ? selected : ids))}
  >
    {#snippet row({ chat })}<ChatRow {chat} />{/snippet}
  </ChatList>
  {#if workspace.loaded && !rows.length}<p class="hint">Your chats will be listed here.</p>{/if}
</div>

{#if chosen.length}
  <div class="actions" role="group" aria-label="Selected chats">
    <span class="hint grow" role="status">{chosen.length} selected</span>
    <div class="buttons">
      <button class="link" onclick={() => change((chats) => keepAll(chats, !allKept))}>
        {allKept ? "Stop keeping" : "Keep"}
      </button>
      {#if !allKept}
        <button class="link" onclick={() => change(extendAll)}>Another week</button>
      {/if}
      <button class="link" onclick={() => change(archiveAll)}>Archive</button>
      <button class="link danger" onclick={() => remove(chosen)}>Delete…</button>
    </div>
  </div>
{:else if expiring.length > 1}
  <div class="actions">
    <span class="hint grow">{expiring.length} expire soon</span>
    <button class="link" onclick={() => change(() => extendAll(expiring))}>
      Another week for all
    </button>
  </div>
{/if}

<style>
  .scroll {
    padding-block: 0 8px;
  }

  p {
    padding: 24px 0;
    text-align: center;
  }

  .actions {
    display: flex;
    flex: none;
    flex-wrap: wrap;
    align-items: center;
    padding: 6px calc(var(--gutter) - 4px);
    border-top: 1px solid var(--line);
  }

  .actions .hint {
    min-width: max-content;
    padding-inline: 4px;
  }

  .buttons {
    gap: 0;
  }

  .link {
    font-size: 12px;
    font-weight: 500;
  }

  .danger {
    color: var(--danger);
  }
</style>
