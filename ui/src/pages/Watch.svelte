<script lang="ts">
  import { Bot, Download, Ellipsis, Eraser, HatGlasses } from "lucide";
  import { onMount } from "svelte";
  import { createChat, exportChat } from "../actions/chats";
  import { forget } from "../actions/earlier";
  import { continueInIncognito } from "../actions/plan";
  import { keepEarlier } from "../actions/keeping";
  import { dayAhead } from "../lib/format";
  import { engine, incognito, isNotFound, messageOf } from "../lib/ipc";
  import { coalesced } from "../lib/tasks";
  import type { EarlierChat } from "../lib/types";
  import { browsing } from "../state/browsing.svelte";
  import { onEarlierChanged } from "../state/earlier";
  import { Entries } from "../state/entries.svelte";
  import { alwaysIncognito } from "../state/folder.svelte";
  import { listEarlier, seek } from "../state/listed";
  import { system } from "../state/system.svelte";
  import Transcript from "../transcript/Transcript.svelte";
  import Failure from "../widgets/Failure.svelte";
  import Icon from "../widgets/Icon.svelte";
  import Marked from "../widgets/Marked.svelte";
  import MenuButton from "../widgets/MenuButton.svelte";
  import PageBar from "../widgets/PageBar.svelte";
  import Spinner from "../widgets/Spinner.svelte";

  const FOLLOW_PAUSE_MS = 200;

  let { id, back = "earlier" }: { id: string; back?: "earlier" | "secrets" } = $props();
  let chat = $state.raw<EarlierChat>();
  let problem = $state<string>();
  let continuing = $state(false);
  /** The agent or account to continue with. */
  let agent = $state<string>();

  const rule = alwaysIncognito(() => chat?.folder);

  // The date has a line of its own here.
  const listed = $derived(chat && listEarlier({ ...chat, cleanup_at: undefined }));
  const entries = new Entries(
    async (start, end) => (await engine("earlier_read", { id, start, end })).entries,
  );

  const result = $derived(browsing.opened?.id === id ? browsing.opened : undefined);
  /** The match is in something that the conversation does not show. */
  let unshown = $state(false);

  $effect(() => {
    unshown = false;
    if (!result?.query) return;
    // A chat that cannot be read says so by itself.
    seek(entries, id, result.query).then(
      (shown) => (unshown = !shown),
      () => {},
    );
  });

  onMount(() => {
    const watched = id;
    const read = coalesced(async () => {
      try {
        const view = await engine("earlier_read", { id: watched });
        entries.setTail(view.start, view.entries);
        chat = view.chat;
        problem = undefined;
      } catch (error) {
        entries.setTail(0, []);
        chat = undefined;
        problem = isNotFound(error) ? "This chat is no longer on this device." : messageOf(error);
      }
    }, FOLLOW_PAUSE_MS);
    read();
    // A chat that cannot be read says so by itself.
    engine("chat_plan", { from: watched }).then(
      (plan) => (agent ??= plan.agent ?? undefined),
      () => {},
    );
    return onEarlierChanged((ids) => (!ids || ids.includes(watched)) && read());
  });

  async function proceed(copying: Promise<unknown>) {
    continuing = true;
    await copying.finally(() => (continuing = false));
  }

  function agentMenu() {
    const actions = system.agents.map(({ name, title }) => ({
      label: title,
      checked: name === agent,
      run: () => (agent = name),
    }));
    return [{ title: "Continue with", actions }];
  }

  function menu() {
    const actions = [
      { label: "Export…", icon: Download, run: () => exportChat(id) },
      { label: "Forget…", icon: Eraser, danger: true, run: () => forget([id]) },
    ];
    return [{ actions: chat?.read_only ? actions.slice(0, 1) : actions }];
  }
</script>

<PageBar
  title={listed?.label ?? "Earlier chat"}
  detail={listed && `${listed.detail} · Watching, read-only`}
  {back}
>
  {#if chat}<MenuButton icon={Ellipsis} label="Chat menu" sections={menu} />{/if}
</PageBar>

{#if chat}
  {#if unshown && result?.snippet}
    <div class="callout unshown" role="note">
      <h2 class="section-title">
        Found in {result.foundIn ?? "an attachment, a sub-agent or another record of this chat"}
      </h2>
      <div class="verbatim"><Marked text={result.snippet} query={result.query} /></div>
    </div>
  {/if}
  {#if chat.cleanup_at}
    {const day = $derived(dayAhead(chat.cleanup_at, system.now))}
    <p class="cleanup hint">
      {system.agentTitle(chat.agent)} deletes this chat {day ? `on ${day}` : "at its next start"}.
    </p>
  {/if}
  <Transcript {id} {entries} folder={chat.folder} />
  <div class="continue buttons">
    {#if incognito || !rule.why}
      <button
        class="button primary"
        disabled={continuing}
        onclick={() => proceed(createChat({ from: id, agent }))}
      >
        {incognito ? "Continue in this window" : "Continue as quick chat"}
      </button>
    {/if}
    {#if !incognito}
      <button
        class="button"
        disabled={continuing}
        onclick={() => proceed(continueInIncognito(id, agent))}
      >
        <Icon icon={HatGlasses} size={14} />Continue in incognito
      </button>
      <button class="button" disabled={continuing} onclick={() => proceed(keepEarlier(id))}>
        Keep
      </button>
    {/if}
    <p class="hint">
      {#if agent}
        <MenuButton icon={Bot} label="With" text={system.agentTitle(agent)} sections={agentMenu} />
      {/if}
      <span>You continue in a copy. The original is never changed. {rule.why}</span>
    </p>
    {#if chat.read_only}<p class="hint">{chat.read_only}</p>{/if}
  </div>
{:else}
  <div class="scroll">
    {#if problem}<div role="alert"><Failure text={problem} /></div>{:else}<Spinner
        label="Loading"
      />{/if}
  </div>
{/if}

<style>
  .unshown {
    margin: 12px var(--gutter) 0;
  }

  .cleanup {
    flex: none;
    padding: 6px var(--gutter);
    border-bottom: 1px solid var(--line);
  }

  .continue {
    justify-content: center;
    padding: 12px var(--gutter) 8px;
    border-top: 1px solid var(--line);
  }

  p {
    display: flex;
    flex-basis: 100%;
    flex-wrap: wrap;
    align-items: center;
    justify-content: center;
    min-height: 28px;
    text-align: center;
  }
</style>
