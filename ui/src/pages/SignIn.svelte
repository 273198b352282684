<script lang="ts">
  import { matches, shortcutLabel } from "../lib/keys";
  import Modal from "../widgets/Modal.svelte";
  import TerminalView from "./TerminalView.svelte";

  const CLOSE = "Mod+Shift+W";

  let { title, terminal, done }: { title: string; terminal: string; done: () => void } = $props();
  let ended = $state(false);
</script>

<!-- The terminal takes Tab and Escape, so the keyboard needs another way out. -->
<svelte:window onkeydowncapture={(event) => matches(event, CLOSE) && done()} />

<!-- A stray click must not end a sign-in halfway. -->
<Modal wide label={title} ondismiss={() => ended && done()}>
  <div class="head">
    <h2 class="grow">{title}</h2>
    <kbd>{shortcutLabel(CLOSE)}</kbd>
    <button class={["button", { primary: ended }]} onclick={() => done()}>
      {ended ? "Done" : "Close"}
    </button>
  </div>
  <div class="body"><TerminalView id={terminal} onexit={() => (ended = true)} /></div>
</Modal>

<style>
  .head {
    display: flex;
    align-items: center;
    gap: 8px;
    padding: 8px 8px 8px 16px;
    border-bottom: 1px solid var(--line);
  }

  h2 {
    font-size: 14px;
    font-weight: 600;
  }

  .body {
    display: flex;
    height: min(420px, 86vh - 52px);
  }
</style>
