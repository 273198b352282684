<script lang="ts">
  import { Bot, Folder, Hourglass, Pin } from "lucide";
  import { agentMenu, folderMenu } from "../actions/choices";
  import { lifetimeActions } from "../actions/commands";
  import { baseName, longTimeLeft } from "../lib/format";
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
