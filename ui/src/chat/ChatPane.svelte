<script lang="ts">
  import { archiveChat, putAway } from "../actions/chats";
  import { clear } from "../actions/plan";
  import { chatName } from "../lib/format";
  import { engine, incognito } from "../lib/ipc";
  import { alwaysIncognito } from "../state/folder.svelte";
  import { system } from "../state/system.svelte";
  import { workspace } from "../state/workspace.svelte";
  import PageBar from "../widgets/PageBar.svelte";
  import Composer from "./Composer.svelte";
  import Footer from "./Footer.svelte";
  import Queue from "./Queue.svelte";
  import Welcome from "./Welcome.svelte";

  const chat = $derived(workspace.chat);
  const conversation = $derived(workspace.conversation);
  /** A saved chat's folder may have been marked since. */
  const rule = alwaysIncognito(() => (incognito || chat?.scratch ? undefined : chat?.folder));
  const blank = $derived(
    !conversation?.entries.total &&
      !conversation?.session?.requests.length &&
      (chat?.empty ?? true),
  );

  // Fetched once there is something to show or to send, which is well before the first reply.
  let Live = $state.raw<typeof import("./Live.svelte").default>();
  $effect(() => {
    if (Live || (blank && workspace.draft.blank)) return;
    void import("./Live.svelte").then((loaded) => (Live = loaded.default));
  });

  $effect(() => {
    if (chat?.unseen && system.focused) engine("chat_seen", { chat: chat.id }).catch(() => {});
  });
</script>

{#if chat?.put_away}
  <PageBar title={chatName(chat)} detail="Not in a tab">
    <button class="button" onclick={() => putAway(chat, false)}>Open in a tab</button>
  </PageBar>
{:else if chat && !chat.tab}
  {const settings = $derived(chat.kind === "settings" && !chat.archived)}
  <PageBar
    title={chatName(chat)}
    detail={chat.archived ? "Archived" : settings ? "Settings chat" : "Automation"}
    back={settings ? "settings" : "earlier"}
  >
    {#if chat.archived}
      <button class="button" onclick={() => archiveChat(chat, false)}>Unarchive</button>
    {/if}
  </PageBar>
{:else}
  <h1 class="offscreen">{chat ? chatName(chat) : "New chat"}</h1>
{/if}

{#if conversation?.problem}
  <div class="scroll">
    <p class="callout failed verbatim" role="alert">{conversation.problem}</p>
    <button class="link" onclick={() => conversation.load()}>Retry</button>
  </div>
{:else if blank && workspace.loaded && !chat?.terminal}
  <Welcome />
{:else if Live && conversation?.session}
  {#key conversation}<Live {conversation} />{/key}
{:else}
  <div class="scroll"></div>
{/if}

<div class="bottom">
  {#if conversation}<Queue {conversation} />{/if}
  {#if chat?.terminal}
    {const { tty, process } = $derived(chat.terminal)}
    <p class="callout" role="status">
      This chat is open in a terminal ({tty ? `${tty}, ` : ""}process {process}). Exit the agent
      there to carry on here.
    </p>
  {:else if chat && rule.why}
    {const wanted = $derived(chat.empty ? { dir: chat.folder } : { from: chat.id })}
    <div class="callout buttons" role="note">
      <span class="verbatim">{rule.why} This one stays as it is, and takes no new messages.</span>
      <button class="button" onclick={() => clear(wanted, true)}>Continue in incognito</button>
    </div>
  {:else}
    <Composer />
  {/if}
  {#if !chat?.terminal}<Footer />{/if}
</div>

<style>
  .bottom {
    flex: none;
    padding: 0 var(--gutter) 4px;
  }
</style>
