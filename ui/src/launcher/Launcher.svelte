<script lang="ts">
  import { Bot } from "lucide";
  import { isUsable, STATE_LABELS } from "../lib/agents";
  import { desktop, engine } from "../lib/ipc";
  import { isComposing, keyIsModifier, matches, shortcutLabel } from "../lib/keys";
  import Toasts from "../shell/Toasts.svelte";
  import { type MenuSection, overlays } from "../state/overlays.svelte";
  import { system } from "../state/system.svelte";
  import { workspace } from "../state/workspace.svelte";
  import Menu from "../widgets/Menu.svelte";
  import MenuButton from "../widgets/MenuButton.svelte";
  import { commands, prompts, toMain } from "./commands";
  import Field from "./Field.svelte";
  import { question } from "./question.svelte";
  import Start from "./Start.svelte";

  const ACTIONS = "Mod+K";

  const chat = $derived(workspace.chat);
  const conversation = $derived(workspace.conversation);
  const queued = $derived(conversation?.session?.queue.length);
  let anchor = $state<HTMLElement>();

  // Fetched while the question is typed, which is well before its answer.
  let Live = $state.raw<typeof import("../chat/Live.svelte").default>();
  $effect(() => {
    if (Live || !conversation) return;
    void import("../chat/Live.svelte").then((loaded) => (Live = loaded.default));
  });

  $effect(() => {
    if (chat?.unseen && system.focused) engine("chat_seen", { chat: chat.id }).catch(() => {});
  });

  $effect(() => void desktop("set_unsent", { unsent: !workspace.draft.blank }));

  function agentMenu(): MenuSection[] {
    const actions = system.agents.map((agent) => ({
      label: agent.title,
      description: isUsable(agent) ? undefined : STATE_LABELS[agent.state],
      checked: agent.name === question.agent,
      run: () => agent.name !== question.agent && question.chooseAgent(agent.name),
    }));
    return [{ title: question.asked ? "Ask a new question with" : "Agent", actions }];
  }

  function toggleActions() {
    if (!anchor) return;
    const isOpen = overlays.menu?.anchor === anchor;
    const sections = [{ actions: commands() }];
    overlays.menu = isOpen ? undefined : { label: "Actions", anchor, sections };
    if (isOpen) workspace.focus();
  }

  function onShortcut(event: KeyboardEvent) {
    // WebKitGTK hands an unused key back to its window, which loses the next one if it has hidden.
    if (keyIsModifier(event)) event.preventDefault();
    if (overlays.modal || !(event.ctrlKey || event.metaKey)) return;
    const all = [...commands(), ...prompts(), { shortcut: ACTIONS, run: toggleActions }];
    const command = all.find(({ shortcut }) => shortcut && matches(event, shortcut));
    if (!command) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.repeat) return;
    if (overlays.menu && command.shortcut !== ACTIONS) {
      overlays.menu = undefined;
      workspace.focus();
    }
    command.run();
  }

  function onkeydown(event: KeyboardEvent) {
    if (event.defaultPrevented || overlays.modal || isComposing(event)) return;
    const { key, ctrlKey, metaKey, target } = event;
    if (key === "Escape") {
      event.preventDefault();
      if (event.repeat) return;
      if (workspace.draft.offer) workspace.draft.offer = undefined;
      else void desktop("close_window", {});
    } else if (/^\S$/u.test(key) && !ctrlKey && !metaKey && !overlays.menu) {
      // After a click, what is typed is still meant for the agent.
      const isElsewhere = target instanceof Element && target.closest("form, input, textarea");
      if (!isElsewhere) document.getElementById("composer")?.focus();
    }
  }
</script>

<svelte:window
  onkeydowncapture={onShortcut}
  {onkeydown}
  onfocus={() => (system.focused = true)}
  onblur={() => (system.focused = false)}
/>

<main>
  <Field />
  {#if conversation?.problem}
    <div class="scroll">
      <p class="callout failed verbatim" role="alert">{conversation.problem}</p>
    </div>
  {:else if !question.asked && !conversation?.session?.requests.length}
    <Start />
  {:else if Live && conversation?.session}
    {#key conversation}<Live {conversation} />{/key}
  {:else}
    <div class="scroll"></div>
  {/if}
  <Toasts />
  <div id="announcement" class="offscreen" aria-live="polite">{overlays.announcement}</div>
  {#key overlays.menu}
    {#if overlays.menu}<Menu menu={overlays.menu} />{/if}
  {/key}
  {#if overlays.signIn}
    {#await import("../pages/SignIn.svelte") then { default: SignIn }}
      {#if overlays.signIn}<SignIn {...overlays.signIn} />{/if}
    {/await}
  {/if}
  {#key overlays.dialog}
    {#if overlays.dialog}
      {#await import("../widgets/Dialog.svelte") then { default: Dialog }}
        {#if overlays.dialog}<Dialog dialog={overlays.dialog} />{/if}
      {/await}
    {/if}
  {/key}
</main>

<footer>
  {#if question.agent}
    <MenuButton
      icon={Bot}
      label="Agent"
      text={system.agentTitle(question.agent)}
      sections={agentMenu}
    />
  {/if}
  <span class="grow hint clip">{queued ? `${queued} queued` : ""}</span>
  {#if question.asked}
    <button class="quiet" onclick={toMain.run}>
      {toMain.label} <kbd>{shortcutLabel(toMain.shortcut ?? "")}</kbd>
    </button>
  {/if}
  <button
    bind:this={anchor}
    class="quiet"
    aria-haspopup="menu"
    aria-expanded={anchor !== undefined && overlays.menu?.anchor === anchor}
    onclick={toggleActions}
  >
    Actions <kbd>{shortcutLabel(ACTIONS)}</kbd>
  </button>
</footer>

<style>
  main {
    position: relative;
    display: flex;
    flex: 1;
    flex-direction: column;
    min-height: 0;
  }

  footer {
    display: flex;
    flex: none;
    align-items: center;
    gap: 6px;
    height: 36px;
    padding: 0 10px;
    border-top: 1px solid var(--line);
    background: var(--header);
  }

  kbd {
    padding: 0 4px;
    border: 1px solid var(--line-strong);
    border-radius: 4px;
    font-size: 11px;
  }
</style>
