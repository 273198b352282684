<script lang="ts">
  import { Minus, Pin, SquareTerminal, X } from "lucide";
  import { putAway, renameChat } from "../actions/chats";
  import { closeTab } from "../actions/closing";
  import { chatActions } from "../actions/commands";
  import { chatName, longTimeLeft, shortTimeLeft } from "../lib/format";
  import { incognito } from "../lib/ipc";
  import { overlays } from "../state/overlays.svelte";
  import { system } from "../state/system.svelte";
  import { type Tab, workspace } from "../state/workspace.svelte";
  import Icon from "../widgets/Icon.svelte";
  import IconButton from "../widgets/IconButton.svelte";
  import ChatMark from "./ChatMark.svelte";

  interface Props {
    /** Absent for the new-tab page, whose chat does not exist yet. */
    tab?: Tab;
    current: boolean;
    /** The Tab key stops at one tab; arrows reach the others. */
    reachable?: boolean;
  }

  let { tab, current, reachable = false }: Props = $props();

  const chat = $derived(tab && workspace.chats.get(tab.id));
  const left = $derived(chat && workspace.countdown.of(chat));
  const name = $derived.by(() => {
    if (tab?.type !== "terminal") return chat ? chatName(chat) : "New chat";
    const number = workspace.terminals.indexOf(tab.id) + 1;
    return number > 1 ? `Terminal ${number}` : "Terminal";
  });

  function oncontextmenu(event: MouseEvent & { currentTarget: HTMLElement }) {
    event.preventDefault();
    if (!chat) return;
    const actions = chatActions(chat).map((action) => ({ ...action, shortcut: undefined }));
    overlays.menu = { label: "Chat", anchor: event.currentTarget, sections: [{ actions }] };
  }
</script>

<li class={{ tab, current }}>
  <button
    class="open"
    aria-current={current ? "page" : undefined}
    tabindex={reachable ? 0 : -1}
    title={[name, chat && system.whereIs(chat), chat && left && longTimeLeft(chat, left)]
      .filter(Boolean)
      .join("\n")}
    onclick={() => (tab ? workspace.show(tab) : workspace.focus())}
    ondblclick={() => chat && renameChat(chat)}
    onauxclick={(event) => event.button === 1 && tab && closeTab(tab)}
    {oncontextmenu}
  >
    {#if tab?.type === "terminal"}
      <Icon icon={SquareTerminal} size={14} />
    {:else if chat}
      <ChatMark {chat} {current} />
    {/if}
    <span class="name clip" dir="auto">{name}</span>
    {#if tab && workspace.uncovered.has(tab.id)}
      <span class="left soon">Less private</span>
    {:else if chat?.kind === "kept"}
      <Icon icon={Pin} size={12} label="Kept" />
    {:else if chat && left?.soon}
      <span class="left soon" role="img" aria-label={longTimeLeft(chat, left)}>
        {shortTimeLeft(left)}
      </span>
    {/if}
  </button>
  {#if chat && current && !incognito}
    <IconButton
      small
      icon={Minus}
      label="Put away"
      shortcut="Mod+E"
      onclick={() => putAway(chat, true)}
    />
  {/if}
  {#if tab && current}
    <IconButton
      small
      icon={X}
      label="Close tab"
      shortcut={chat ? "Mod+W" : "Mod+Shift+W"}
      onclick={() => closeTab(tab)}
    />
  {/if}
</li>

<style>
  li {
    display: flex;
    flex: none;
    align-items: center;
    width: var(--tab-width);
    max-width: 100%;
    scroll-snap-align: start;
    height: 30px;
    border: 1px solid transparent;
    border-radius: 7px;
    color: var(--muted);
    font-size: 13px;
  }

  li:hover {
    background: var(--hover);
  }

  li.current {
    padding-inline-end: 2px;
    border-color: var(--line);
    background: var(--raised);
    color: var(--text);
  }

  .open {
    display: flex;
    flex: 1;
    align-items: center;
    gap: 6px;
    min-width: 0;
    height: 100%;
    padding: 0 8px;
    border-radius: 6px;
  }

  .current.tab .open {
    padding-inline-end: 2px;
  }

  .left {
    flex: none;
    color: var(--muted);
    font-size: 11px;
  }

  .soon {
    color: var(--warning);
    font-weight: 600;
  }
</style>
