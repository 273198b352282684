<script lang="ts">
  import { Check, Search as SearchIcon, SlidersHorizontal } from "lucide";
  import { paletteChoices } from "../actions/choices";
  import { paletteCommands } from "../actions/commands";
  import { incognito } from "../lib/ipc";
  import { arrowTarget, isComposing, shortcutLabel } from "../lib/keys";
  import { startsWords } from "../lib/words";
  import { type Listed, listFound, listSaved } from "../state/listed";
  import { type Action, overlays } from "../state/overlays.svelte";
  import { Search } from "../state/search.svelte";
  import { workspace } from "../state/workspace.svelte";
  import ChatSummary from "../widgets/ChatSummary.svelte";
  import Icon from "../widgets/Icon.svelte";
  import Modal from "../widgets/Modal.svelte";
  import Spinner from "../widgets/Spinner.svelte";

  const LIMIT = 20;

  const search = new Search(LIMIT);
  let selected = $state(0);

  const saved = $derived.by((): Listed[] => {
    if (incognito) return [];
    if (search.query)
      return search.saved.map(({ chat, snippet }) => listSaved(chat, snippet, search.answered));
    const recent = workspace.listed.slice(0, 5);
    return recent.filter(({ empty }) => !empty).map((chat) => listSaved(chat));
  });

  const groups = $derived.by((): { title: string; items: (Action | Listed)[] }[] => {
    const { query } = search;
    const matching = paletteCommands().filter(({ label }) => startsWords(label, query));
    const commands = { title: "Commands", items: matching };
    const named = query ? paletteChoices().filter(({ label }) => startsWords(label, query)) : [];
    const choices = {
      title: "Choose",
      items: named.map((item) => ({ ...item, icon: item.checked ? Check : SlidersHorizontal })),
    };
    const chats = { title: "Chats", items: saved };
    const found = search.earlier.chats.map((chat) => listFound(chat, search.answered));
    const earlier = { title: "Earlier", items: found };
    const all = query ? [commands, choices, chats, earlier] : [chats, commands];
    return all.filter(({ items }) => items.length);
  });
  const items = $derived(groups.flatMap(({ items }) => items));
  const active = $derived(items[Math.min(selected, items.length - 1)]);

  function close() {
    overlays.palette = false;
  }

  function pick(item: Action | Listed) {
    close();
    item.run();
  }

  function onkeydown(event: KeyboardEvent) {
    if (isComposing(event)) return;
    const target = arrowTarget(event, selected, items.length);
    if (target !== undefined) {
      event.preventDefault();
      selected = target;
      document.getElementById(`result-${target}`)?.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter") {
      event.preventDefault();
      // Until the search answers, the chats on show belong to an earlier text.
      if (active && !(search.busy && search.query && "time" in active)) pick(active);
    }
  }
</script>

<Modal wide label="Search" ondismiss={close}>
  <div class="query">
    <Icon icon={SearchIcon} />
    <input
      role="combobox"
      aria-label="Search chats and commands"
      aria-expanded={items.length > 0}
      aria-controls="results"
      aria-activedescendant={active && `result-${items.indexOf(active)}`}
      placeholder="Search chats and commands"
      autocomplete="off"
      spellcheck="false"
      dir="auto"
      bind:value={search.text}
      oninput={() => (selected = 0)}
      {onkeydown}
    />
    {#if search.busy}<Spinner label="Searching" />{/if}
  </div>
  <div id="results" role="listbox" aria-label="Results" tabindex="-1" hidden={!items.length}>
    {#each groups as group (group.title)}
      <div role="group" aria-label={group.title}>
        <div class="section-title" aria-hidden="true">{group.title}</div>
        {#each group.items as item, position (position)}
          {const index = $derived(items.indexOf(item))}
          <button
            id="result-{index}"
            role="option"
            aria-selected={item === active}
            tabindex="-1"
            onclick={() => pick(item)}
            onpointermove={() => (selected = index)}
          >
            {#if item.icon}<Icon icon={item.icon} size={15} />{/if}
            {#if "time" in item}
              <ChatSummary chat={item} query={search.answered} />
            {:else}
              <span class="grow">{item.label}</span>
              {#if item.checked}<span class="hint">In use</span>{/if}
              {#if item.shortcut}<kbd>{shortcutLabel(item.shortcut)}</kbd>{/if}
            {/if}
          </button>
        {/each}
      </div>
    {/each}
  </div>
  {#if search.problem || !items.length}
    <p class="hint" role="status">
      {search.problem ?? (search.busy ? "Searching…" : "Nothing matches. Try fewer words.")}
    </p>
  {/if}
</Modal>

<style>
  .query {
    display: flex;
    align-items: center;
    gap: 10px;
    padding: 0 16px;
    border-bottom: 1px solid var(--line);
    color: var(--muted);
  }

  input {
    flex: 1;
    min-width: 0;
    height: 46px;
    padding: 0;
    border: 0;
    outline: none;
    background: none;
    color: var(--text);
  }

  #results {
    max-height: min(420px, 86vh - 50px);
    padding: 0 8px 8px;
    overflow-y: auto;
    scroll-padding-block: 32px 8px;
  }

  .section-title {
    padding: 10px 8px 4px;
  }

  button {
    display: flex;
    align-items: start;
    gap: 10px;
    width: 100%;
    padding: 6px 8px;
    border-radius: 7px;
  }

  button > :global(svg) {
    margin-top: 3px;
    color: var(--muted);
  }

  kbd,
  span.hint {
    align-self: center;
  }

  [aria-selected="true"] {
    /* Shows only where the system replaces colours. */
    outline: 2px solid transparent;
    background: var(--hover);
  }

  p {
    padding: 16px;
  }
</style>
