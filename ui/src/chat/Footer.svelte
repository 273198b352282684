<script lang="ts">
  import { Bot, Folder, FolderOpen, Hourglass, Pin, Settings } from "lucide";
  import { lifetimeActions } from "../actions/commands";
  import { choose } from "../actions/compose";
  import { isUsable, STATE_LABELS } from "../lib/agents";
  import { baseName, longTimeLeft } from "../lib/format";
  import { desktop, incognito } from "../lib/ipc";
  import { recentFolders } from "../lib/launcher";
  import type { Action, MenuSection } from "../state/overlays.svelte";
  import { system } from "../state/system.svelte";
  import { workspace } from "../state/workspace.svelte";
  import Icon from "../widgets/Icon.svelte";
  import MenuButton from "../widgets/MenuButton.svelte";
  import Spinner from "../widgets/Spinner.svelte";
  import Usage from "./Usage.svelte";

  const chat = $derived(workspace.chat);
  const session = $derived(workspace.conversation?.session);
  const agent = $derived(chat?.agent ?? system.nextAgent);
  const scratch = $derived(chat?.scratch ?? true);
  const left = $derived(chat && !chat.empty ? workspace.countdown.of(chat) : undefined);

  function agentMenu(): MenuSection[] {
    const actions = system.agents.map((info): Action => {
      const state = isUsable(info) ? undefined : STATE_LABELS[info.state];
      return {
        label: info.title,
        description: incognito && system.lacksPrivacy(info) ? "Has no privacy recipe" : state,
        checked: info.name === agent,
        run: () => info.name !== agent && choose({ agent: info.name }),
      };
    });
    const manage = {
      label: "Manage agents",
      icon: Settings,
      run: () => workspace.show({ type: "settings" }),
    };
    const title = workspace.conversation?.entries.answered ? "Continue in a copy, with" : "Agent";
    return [{ title, actions }, { actions: [manage] }];
  }

  async function pickFolder() {
    const dir = await desktop("pick_folder", {});
    if (dir) await choose({ dir });
  }

  function folderMenu(): MenuSection[] {
    const actions: Action[] = [
      {
        label: "Scratch folder",
        description: incognito ? "Deleted with this window" : "Deleted with the chat",
        checked: scratch,
        run: () => scratch || choose({ scratch: true }),
      },
      {
        label: "Project folder…",
        description: scratch ? "Yours, and never deleted" : chat?.folder,
        checked: !scratch,
        run: pickFolder,
      },
    ];
    const recent = recentFolders(workspace.chats.values())
      .filter((dir) => dir !== chat?.folder)
      .map((dir) => ({ label: baseName(dir), description: dir, run: () => choose({ dir }) }));
    const open: Action[] = chat
      ? [
          {
            label: "Open in file manager",
            icon: FolderOpen,
            run: () => desktop("open_folder", { chat: chat.id }),
          },
        ]
      : [];
    const title = workspace.conversation?.entries.answered ? "Start a new chat in" : "Work in";
    return [{ title, actions }, { title: "Recent", actions: recent }, { actions: open }];
  }
</script>

<div class="footer">
  {#if agent}
    <MenuButton icon={Bot} label="Agent" text={system.agentTitle(agent)} sections={agentMenu} />
    <MenuButton
      icon={Folder}
      label="Folder"
      text={chat && !scratch ? baseName(chat.folder) : "Scratch"}
      title={chat?.folder}
      sections={folderMenu}
    />
  {/if}
  <span class="grow"></span>
  {#if session?.phase === "starting" && !chat?.running}
    <span class="note"><Spinner /><span class="clip">Starting…</span></span>
  {:else if session?.usage}
    <Usage usage={session.usage} />
  {/if}
  {#if chat && left}
    <span class={["expiry", { soon: left.soon }]}>
      <MenuButton
        icon={left.soon ? Hourglass : undefined}
        label="Expiry"
        text={longTimeLeft(chat, left)}
        sections={() => [{ actions: lifetimeActions(chat) }]}
      />
    </span>
  {:else if chat?.kind === "kept"}
    <span class="note"><Icon icon={Pin} size={12} />Kept</span>
  {/if}
</div>

<style>
  .footer {
    display: flex;
    align-items: center;
    height: 32px;
  }

  .note {
    display: flex;
    align-items: center;
    gap: 5px;
    min-width: 0;
    padding: 0 6px;
    color: var(--muted);
    font-size: 12px;
  }

  .expiry {
    display: contents;
  }

  .soon {
    --muted: var(--warning);
  }

  /* At 200% zoom, the words matter more than their icons. */
  @media (max-width: 360px) {
    .footer :global(:is(svg, .usage)) {
      display: none;
    }

    .footer > :global(button) {
      flex-shrink: 0.2;
    }
  }
</style>
