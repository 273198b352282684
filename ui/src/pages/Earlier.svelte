<script lang="ts">
  import { onMount } from "svelte";
  import { count } from "../lib/format";
  import type { Chat } from "../lib/types";
  import { listEarlier, listSaved, newestFirst } from "../state/listed";
  import { Search } from "../state/search.svelte";
  import { system } from "../state/system.svelte";
  import { workspace } from "../state/workspace.svelte";
  import ChatList from "../widgets/ChatList.svelte";
  import PageBar from "../widgets/PageBar.svelte";
  import PathList from "../widgets/PathList.svelte";
  import Spinner from "../widgets/Spinner.svelte";

  const BATCH = 100;

  const search = new Search(BATCH);

  function knownAgents(): string {
    const titles = system.agents.filter((agent) => agent.built_in).map(({ title }) => title);
    return new Intl.ListFormat("en-GB", { type: "disjunction" }).format(titles) || "agents";
  }

  function belongs(chat: Chat): boolean {
    return chat.archived || chat.kind === "automation";
  }

  const saved = $derived(
    search.answered
      ? search.saved
          .filter(({ chat }) => belongs(chat))
          .map(({ chat, snippet }) => listSaved(chat, snippet))
      : [...workspace.chats.values()].filter(belongs).map((chat) => listSaved(chat)),
  );
  const chats = $derived(
    [...saved, ...search.earlier.chats.map(listEarlier)].sort(newestFirst).slice(0, search.limit),
  );
  const total = $derived(saved.length + search.earlier.total);
  const unreadable = $derived(search.earlier.unreadable);

  onMount(() => void workspace.loadOthers());
</script>

<PageBar title="Earlier">
  {#if search.busy}<Spinner label="Searching" />{/if}
  <span class="hint total" role="status">
    {search.answered === undefined ? "" : count(total, "chat")}
  </span>
</PageBar>

<div class="query">
  <input
    class="field"
    aria-label="Search earlier chats"
    placeholder="Search what was said"
    autocomplete="off"
    spellcheck="false"
    dir="auto"
    bind:value={search.text}
    {@attach (input) => input.focus()}
  />
</div>

<div class="scroll">
  {#if search.problem}<p class="callout failed verbatim" role="alert">{search.problem}</p>{/if}
  {#if unreadable.length}
    <details class="callout warning">
      <summary>{count(unreadable.length, "file")} could not be read</summary>
      <PathList paths={unreadable} />
    </details>
  {/if}
  <ChatList {chats} query={search.answered} />
  {#if total > chats.length}
    <button class="link" onclick={() => (search.limit += 2 * BATCH)}>Show more</button>
  {:else if !total && !search.busy}
    <p class="empty hint">
      {search.query
        ? "Nothing matches. Try fewer words."
        : `Chats that you have with ${knownAgents()} elsewhere on this device will appear here.`}
    </p>
  {/if}
</div>

<style>
  .total {
    padding-inline-end: 8px;
  }

  .query {
    padding: 12px var(--gutter) 8px;
  }

  .scroll {
    padding-top: 0;
  }

  .callout {
    margin-bottom: 8px;
  }

  summary {
    line-height: 24px;
  }

  .empty {
    max-width: 320px;
    margin: 48px auto;
    font-size: 13px;
    text-align: center;
  }
</style>
