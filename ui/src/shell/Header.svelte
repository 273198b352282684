<script lang="ts">
  import { Ellipsis, HatGlasses, PanelLeft, Plug, Plus, Search, SquareTerminal } from "lucide";
  import { newChat, newTerminal } from "../actions/chats";
  import { openPalette, windowMenu } from "../actions/commands";
  import { showChatList } from "../actions/many";
  import { incognito } from "../lib/ipc";
  import { sidebar } from "../state/sidebar.svelte";
  import { system } from "../state/system.svelte";
  import { workspace } from "../state/workspace.svelte";
  import Icon from "../widgets/Icon.svelte";
  import IconButton from "../widgets/IconButton.svelte";
  import MenuButton from "../widgets/MenuButton.svelte";
  import Tabs from "./Tabs.svelte";
</script>

<header>
  {#if incognito}
    <div class="band">
      <Icon icon={HatGlasses} />
      <strong>Incognito{system.status?.sealed ? ", sealed" : ""}</strong>
      <span class="clip">
        {system.status?.layer_problem ? "Less private · " : ""}Deleted when this window closes
      </span>
    </div>
  {/if}
  <div class="row">
    {#if !incognito}
      <IconButton
        icon={PanelLeft}
        label="All chats"
        shortcut="Mod+L"
        aria-expanded={sidebar.fits ? sidebar.shown : undefined}
        onclick={() => (sidebar.fits ? (sidebar.wanted = !sidebar.wanted) : showChatList())}
      />
    {/if}
    <Tabs />
    <IconButton icon={Plus} label="New chat" shortcut="Mod+N" onclick={newChat} />
    {#if incognito}
      <IconButton
        icon={SquareTerminal}
        label="New terminal"
        shortcut="Mod+Shift+T"
        onclick={() => newTerminal()}
      />
    {/if}
    {#if system.status?.add_ons?.all.length}
      <IconButton
        icon={Plug}
        label="Hooks, plugins and MCP servers"
        onclick={() => workspace.show({ type: "add-ons" })}
      />
    {/if}
    <IconButton icon={Search} label="Search" shortcut="Mod+K" onclick={openPalette} />
    <MenuButton icon={Ellipsis} label="Menu" sections={windowMenu} />
  </div>
</header>

<style>
  header {
    flex: none;
    border-bottom: 1px solid var(--line);
    background: var(--header);
  }

  .band {
    display: flex;
    align-items: center;
    gap: 8px;
    height: 32px;
    padding: 0 16px;
    background: var(--band);
    color: #fff;
    font-size: 13px;
    -webkit-user-select: none;
    user-select: none;
  }

  .band span {
    margin-inline-start: auto;
    color: #e6dcff;
    font-size: 12px;
  }

  .row {
    display: flex;
    align-items: center;
    gap: 2px;
    height: 44px;
    padding: 0 8px;
  }
</style>
