<script lang="ts">
  import { terminalEnded } from "./actions/closing";
  import { shortcuts } from "./actions/commands";
  import { stop } from "./actions/compose";
  import ChatPane from "./chat/ChatPane.svelte";
  import { copyText, takeOverCopy } from "./lib/clipboard";
  import { desktop, incognito } from "./lib/ipc";
  import { isComposing, keyIsModifier, mac, matches } from "./lib/keys";
  // Not loaded lazily: the keys that follow Ctrl+L would be lost.
  import Chats from "./pages/Chats.svelte";
  import Banners from "./shell/Banners.svelte";
  import Header from "./shell/Header.svelte";
  import LocalMark from "./shell/LocalMark.svelte";
  import Overlays from "./shell/Overlays.svelte";
  import Sidebar from "./shell/Sidebar.svelte";
  import Toasts from "./shell/Toasts.svelte";
  import { dismiss, overlays } from "./state/overlays.svelte";
  import { sidebar } from "./state/sidebar.svelte";
  import { system } from "./state/system.svelte";
  import { workspace } from "./state/workspace.svelte";

  const CLOCK_MS = 30_000;
  const UNLOAD_MS = 5 * 60_000;

  const view = $derived(workspace.view);
  const compared = $derived(workspace.conversation?.changes.beside && workspace.conversation);
  let visible = $state<DocumentVisibilityState>("visible");

  $effect(() => {
    if (visible !== "visible") return;
    system.now = Date.now();
    const clock = setInterval(() => (system.now = Date.now()), CLOCK_MS);
    return () => clearInterval(clock);
  });

  // Timers stand still while the machine sleeps, so each look at the clock counts down too.
  $effect(() => {
    void system.now;
    workspace.countdown.refresh();
  });

  // A hidden page is freed, unless it holds something that the next one could not show again.
  $effect(() => {
    const holdsNothing = !workspace.unsent && !overlays.modal && !overlays.toasts.length;
    if (incognito || visible === "visible" || !holdsNothing) return;
    if ((view.type !== "chat" && view.type !== "new") || workspace.chat?.running) return;
    const chat = view.id ?? null;
    const timer = setTimeout(() => void desktop("unload", { chat }), UNLOAD_MS);
    return () => clearTimeout(timer);
  });

  $effect(() => void desktop("set_unsent", { unsent: workspace.unsent }));

  /** Ctrl+W, Ctrl+K and their like edit a shell's command line. */
  function belongsToTerminal(event: KeyboardEvent): boolean {
    const inTerminal = event.target instanceof Element && event.target.closest(".xterm");
    return Boolean(inTerminal) && !mac && !event.shiftKey && /^[a-z]$/i.test(event.key);
  }

  /**
   * WebKitGTK hands a key that the page left alone back to its window. If that has hidden meanwhile,
   * it takes the next key for that one, and the next question would lose its first letter.
   */
  function keepInPage(event: KeyboardEvent) {
    event.preventDefault();
  }

  function onShortcut(event: KeyboardEvent) {
    if (keyIsModifier(event)) return keepInPage(event);
    if (!(event.ctrlKey || event.metaKey || event.key === "F2")) return;
    if (overlays.modal || belongsToTerminal(event)) return;
    if (event.target instanceof Element && event.target.matches("[data-recording]")) return;
    const command = shortcuts().find(({ shortcut }) => shortcut && matches(event, shortcut));
    if (!command) return;
    event.preventDefault();
    event.stopPropagation();
    // A held Ctrl+W would close tab after tab, and then the window.
    if (event.repeat && event.key !== "Tab") return;
    overlays.menu = undefined;
    command.run();
  }

  function onEscape(event: KeyboardEvent) {
    if (event.key !== "Escape" || event.defaultPrevented || isComposing(event)) return;
    // A held key would stop the reply, and then hide it.
    if (overlays.modal || event.repeat) return;
    keepInPage(event);
    const failure = overlays.toasts.findLast(({ failed }) => failed);
    if (overlays.menu) overlays.menu = undefined;
    else if (workspace.conversation && workspace.chat?.running) void stop(workspace.conversation);
    else if (view.type === "watch") workspace.show({ type: view.back ?? "earlier" });
    else if (!["chat", "new", "terminal"].includes(view.type)) workspace.showTabs();
    else if (failure) dismiss(failure);
    // Closing hides the main window, but would delete an incognito one.
    else if (!incognito) void desktop("close_window", {});
  }

  /** The webview's own menu copies a link or an image with no event that could be taken over. */
  function replaceCopyMenu(event: MouseEvent) {
    const anchor = event.target instanceof Element && event.target.closest("a[href], img");
    if (!(anchor instanceof HTMLElement)) return;
    event.preventDefault();
    if (!(anchor instanceof HTMLAnchorElement)) return;
    const actions = [{ label: "Copy link", run: () => copyText(anchor.href) }];
    overlays.menu = { label: "Link", anchor, sections: [{ actions }] };
  }
</script>

<svelte:document bind:visibilityState={visible} />
<svelte:window
  onkeydowncapture={onShortcut}
  onkeydown={onEscape}
  oncopy={incognito ? takeOverCopy : undefined}
  oncut={incognito ? takeOverCopy : undefined}
  oncontextmenu={incognito ? replaceCopyMenu : undefined}
  onfocus={() => (system.focused = true)}
  onblur={() => {
    system.focused = false;
    workspace.draft.save();
  }}
  onbeforeunload={() => workspace.draft.save()}
/>

<Header />
<div class={["below", { beside: sidebar.shown, "with-changes": compared }]}>
  {#if sidebar.shown}<Sidebar />{/if}
  <main>
    <LocalMark />
    <Banners />
    <Toasts />
    {#if view.type === "chat" || view.type === "new"}
      <ChatPane />
    {:else if view.type === "terminal"}
      <h1 class="offscreen">Terminal</h1>
    {:else if view.type === "watch"}
      {#await import("./pages/Watch.svelte") then { default: Watch }}
        {#key view.id}<Watch id={view.id} back={view.back} />{/key}
      {/await}
    {:else if view.type === "earlier"}
      {#await import("./pages/Earlier.svelte") then { default: Earlier }}<Earlier />{/await}
    {:else if view.type === "secrets"}
      {#await import("./pages/Secrets.svelte") then { default: Secrets }}
        {#key view}<Secrets noticedIn={view.noticedIn} />{/key}
      {/await}
    {:else if view.type === "settings"}
      {#await import("./pages/Settings.svelte") then { default: Settings }}<Settings />{/await}
    {:else if view.type === "chats"}
      <Chats />
    {:else if view.type === "review"}
      {#await import("./pages/Review.svelte") then { default: Review }}<Review />{/await}
    {:else if view.type === "receipts"}
      {#await import("./pages/Receipts.svelte") then { default: Receipts }}<Receipts />{/await}
    {:else if view.type === "add-ons"}
      {#await import("./pages/AddOns.svelte") then { default: AddOns }}<AddOns />{/await}
    {:else}
      {#await import("./pages/Expiring.svelte") then { default: Expiring }}<Expiring />{/await}
    {/if}
    <!-- Hidden terminals stay alive, since their programs may ask the screen things. -->
    {#each workspace.terminals as id (id)}
      {#await import("./pages/TerminalView.svelte") then { default: TerminalView }}
        <TerminalView {id} hidden={view.id !== id} onexit={() => terminalEnded(id)} />
      {/await}
    {/each}
    <Overlays />
  </main>
  {#if compared}
    <aside aria-label="Changes">
      {#await import("./chat/Changes.svelte") then { default: Changes }}
        <Changes conversation={compared} />
      {/await}
    </aside>
  {/if}
</div>

<style>
  .below {
    display: flex;
    flex: 1;
    min-height: 0;
  }

  aside {
    --gutter: 12px;
    display: flex;
    flex: none;
    flex-direction: column;
    width: var(--panel);
    border-inline-start: 1px solid var(--line);
  }

  main {
    position: relative;
    display: flex;
    flex: 1;
    flex-direction: column;
    min-width: 0;
  }
</style>
