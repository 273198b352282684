<script lang="ts">
  import { onMount, tick, untrack } from "svelte";
  import { forget } from "../actions/earlier";
  import { daysAgo } from "../lib/ages";
  import { isListed } from "../lib/chats";
  import { count } from "../lib/format";
  import { isComposing } from "../lib/keys";
  import { browsing } from "../state/browsing.svelte";
  import { withProgress } from "../state/erasing.svelte";
  import { listFound } from "../state/listed";
  import { Search } from "../state/search.svelte";
  import { workspace } from "../state/workspace.svelte";
  import ChatList from "../widgets/ChatList.svelte";
  import ChatSummary from "../widgets/ChatSummary.svelte";
  import PageBar from "../widgets/PageBar.svelte";
  import PathList from "../widgets/PathList.svelte";
  import Spinner from "../widgets/Spinner.svelte";
  import EarlierFilters from "./EarlierFilters.svelte";
  import Storage from "./Storage.svelte";
  import WhereItLooked from "./WhereItLooked.svelte";

  const BATCH = 100;

  const { selected } = browsing;
  /** Changes when a saved chat comes, goes or leaves the tabs. */
  const saved = $derived(
    [...workspace.chats.values()].map((chat) => [chat.id, isListed(chat)]).join(),
  );
  const search = new Search(BATCH, () => {
    void saved;
    const { agent, folder, olderThanDays: days } = browsing;
    return {
      agent,
      folder,
      before: days ? daysAgo(days) : undefined,
    };
  });
  search.text = browsing.text;
  search.wholeWords = browsing.wholeWords;

  let field = $state<HTMLElement>();
  let list = $state<{ focus: (index: number) => void }>();

  const { total, elsewhere, unreadable } = $derived(search.earlier);
  const chats = $derived(search.earlier.chats.map((chat) => listFound(chat, search.answered)));
  const asked = $derived(
    [search.query, search.wholeWords, browsing.agent, browsing.folder, browsing.olderThanDays].join(
      "\n",
    ),
  );

  // Forget must never take a chat that is out of sight.
  let selectedFor = untrack(() => asked);
  $effect(() => {
    browsing.text = search.text;
    browsing.wholeWords = search.wholeWords;
    if (asked !== selectedFor) selected.clear();
    selectedFor = asked;
  });
  $effect(() => {
    if (search.answered === undefined || chats.length < total) return;
    const shown = new Set(chats.map(({ id }) => id));
    for (const id of untrack(() => [...selected])) if (!shown.has(id)) selected.delete(id);
  });

  // Coming back from a result, the keyboard goes on from its row.
  let cameFrom = browsing.opened?.id;
  $effect(() => {
    if (search.answered === undefined) return;
    const index = chats.findIndex(({ id }) => id === cameFrom);
    cameFrom = undefined;
    if (index >= 0 && untrack(() => !search.busy)) void tick().then(() => list?.focus(index));
  });

  onMount(() => void workspace.loadOthers());

  async function selectAll() {
    const forWhat = asked;
    const all = await search.list();
    if (forWhat === asked) for (const { id } of all.chats) selected.add(id);
  }

  async function forgetChosen(ids: string[]) {
    const { query, earlier } = search;
    const hasAll = !query || ids.every((id) => earlier.chats.some((chat) => chat.id === id));
    const found = hasAll ? earlier : await withProgress(search.list());
    await forget(ids, { query, found: found.chats });
  }

  async function forgetFolder() {
    const { folder: dir, agent } = browsing;
    const all = await withProgress(search.list());
    await forget(
      all.chats.map(({ id }) => id),
      { dir, agent },
    );
  }

  function onkeydown(event: KeyboardEvent) {
    if (isComposing(event)) return;
    if (event.key === "ArrowDown") list?.focus(0);
    else if (event.key === "Enter" && search.query && !search.busy) chats[0]?.run();
    else return;
    event.preventDefault();
  }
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
    placeholder="Search all that is stored of a chat"
    autocomplete="off"
    spellcheck="false"
    dir="auto"
    bind:this={field}
    bind:value={search.text}
    {onkeydown}
    {@attach (input) => input.focus()}
  />
  <div class="tools">
    <label class="all">
      <input
        type="checkbox"
        aria-label="Select all"
        disabled={!total}
        bind:checked={
          () => total > 0 && selected.size >= total,
          (on) => (on ? void selectAll() : selected.clear())
        }
        indeterminate={selected.size > 0 && selected.size < total}
      />
    </label>
    <EarlierFilters list={search.earlier} />
    {#if search.query}
      <label class="quiet">
        <input type="checkbox" bind:checked={search.wholeWords} /> Whole words
      </label>
    {/if}
    <span class="grow"></span>
    {#if selected.size}
      <button class="link danger" onclick={() => forgetChosen([...selected])}>
        Forget {count(selected.size, "chat")}…
      </button>
    {:else if browsing.folder && !search.query && !browsing.olderThanDays}
      <button class="link danger" onclick={forgetFolder}>Forget this folder…</button>
    {/if}
  </div>
</div>

<div class="scroll">
  {#if search.problem}<p class="callout failed verbatim" role="alert">{search.problem}</p>{/if}
  {#if unreadable.length}
    <details class="callout warning" open={!total}>
      <summary>{count(unreadable.length, "place")} could not be read</summary>
      <PathList paths={unreadable} />
    </details>
  {/if}
  {#if elsewhere.length}
    <details class="callout" open={!total}>
      <summary>In {count(elsewhere.length, "file")} that no chat is known to own</summary>
      <PathList paths={elsewhere} />
    </details>
  {/if}
  {#if !search.query}<Storage />{/if}
  <ChatList
    bind:this={list}
    {chats}
    {selected}
    onleave={() => field?.focus()}
    onselectall={selectAll}
    ondelete={forgetChosen}
  >
    {#snippet row(chat)}<ChatSummary {chat} query={search.answered} />{/snippet}
  </ChatList>
  {#if total > chats.length}
    <button class="link" onclick={() => (search.limit += 2 * BATCH)}>Show more</button>
  {:else if !total && !search.busy}
    <p class="empty hint">
      {search.query || browsing.filtered
        ? `${elsewhere.length ? "No chat" : "Nothing"} matches. Try fewer ${browsing.filtered ? "filters" : "words"}.`
        : "Chats that you have with agents and editors elsewhere on this device will appear here."}
    </p>
    <WhereItLooked stores={search.earlier.stores} passedOver={search.earlier.passed_over} />
  {/if}
</div>

<style>
  .total {
    padding-inline-end: 8px;
  }

  .query {
    padding: 12px var(--gutter) 4px;
  }

  .tools {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 2px;
    margin: 6px 0 0 -8px;
  }

  .all {
    display: grid;
    place-items: center;
    width: 28px;
    height: 24px;
  }

  .tools input {
    margin: 0;
  }

  .danger {
    color: var(--danger);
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
