<script lang="ts">
  import { ChevronDown, ChevronUp, X } from "lucide";
  import { onDestroy } from "svelte";
  import { isComposing } from "../lib/keys";
  import { finder } from "../state/finder.svelte";
  import { overlays } from "../state/overlays.svelte";
  import { workspace } from "../state/workspace.svelte";
  import IconButton from "./IconButton.svelte";

  interface Props {
    text: string;
    status: string;
    /** Up is -1. Enter goes that way, since a search starts from the end. */
    onstep: (step: 1 | -1) => void;
  }

  let { text = $bindable(), status, onstep }: Props = $props();
  let field = $state<HTMLInputElement>();

  $effect(() => {
    void finder.requests;
    // After the composer, which a menu gives the caret to as it closes.
    queueMicrotask(() => {
      field?.focus();
      field?.select();
    });
  });

  onDestroy(() => (finder.view = undefined));

  function close() {
    finder.view = undefined;
    workspace.focus();
  }

  function onEscape(event: KeyboardEvent) {
    if (event.key !== "Escape" || isComposing(event) || overlays.menu || overlays.modal) return;
    if (event.target instanceof Element && event.target.closest(".xterm")) return;
    event.preventDefault();
    close();
  }

  function onkeydown(event: KeyboardEvent) {
    if (isComposing(event) || !["Enter", "ArrowUp", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    onstep(event.key === "ArrowDown" || event.shiftKey ? 1 : -1);
  }
</script>

<svelte:window onkeydowncapture={onEscape} />

<div class="find" role="search">
  <input
    id="find"
    class="field grow"
    bind:this={field}
    bind:value={text}
    maxlength="500"
    autocomplete="off"
    spellcheck="false"
    aria-label="Find"
    placeholder="Find"
    {onkeydown}
  />
  <span class="hint" role="status">{status}</span>
  <IconButton
    small
    icon={ChevronUp}
    label="Match above"
    shortcut="Enter"
    onclick={() => onstep(-1)}
  />
  <IconButton
    small
    icon={ChevronDown}
    label="Match below"
    shortcut="Shift+Enter"
    onclick={() => onstep(1)}
  />
  <IconButton small icon={X} label="Close find" shortcut="Esc" onclick={close} />
</div>

<style>
  .find {
    display: flex;
    flex: none;
    align-items: center;
    padding: 4px var(--gutter);
    border-bottom: 1px solid var(--line);
  }

  input {
    min-height: 26px;
    padding-block: 1px;
    font-size: 13px;
  }

  span {
    flex: none;
    padding-inline: 6px;
  }
</style>
