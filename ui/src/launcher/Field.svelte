<!-- Gives the field in launcher.html its behaviour. -->
<script lang="ts">
  import { on } from "svelte/events";
  import { attachFiles, attachPaste } from "../actions/compose";
  import Chips from "../chat/Chips.svelte";
  import { isComposing, matches } from "../lib/keys";
  import { clipboardImages, INLINE_LIMIT_CHARS } from "../lib/prompt";
  import { workspace } from "../state/workspace.svelte";
  import { question } from "./question.svelte";

  const field = document.querySelector("textarea") as HTMLTextAreaElement;
  const draft = $derived(workspace.draft);

  // Where the system does not hold keys back, some came before this script did.
  workspace.draft.typed = field.value;

  $effect(() => {
    if (field.value !== draft.typed) field.value = draft.typed;
    field.style.height = "";
    if (draft.typed) field.style.height = `${field.scrollHeight}px`;
  });

  $effect(() => {
    field.placeholder = question.asked ? "Ask a follow-up" : "Ask anything";
  });

  $effect(() => {
    void workspace.focusRequests;
    field.focus();
  });

  /** The text that the caret would move through. */
  function beyond(step: number): string {
    const { value, selectionStart: at } = field;
    return step < 0 ? value.slice(0, at) : value.slice(at);
  }

  on(field, "input", () => {
    draft.typed = field.value;
    draft.changed();
    question.prepare();
  });

  on(field, "keydown", (event) => {
    if (isComposing(event)) return;
    const stepOf = (up: string, down: string) =>
      Number(matches(event, down)) - Number(matches(event, up));
    const [page, step] = [stepOf("PageUp", "PageDown"), stepOf("ArrowUp", "ArrowDown")];
    if (matches(event, "Alt+Enter")) {
      void question.send("mask");
    } else if (event.key === "Enter" && !event.shiftKey) {
      const withMod = matches(event, "Mod+Enter");
      if (!draft.offer) void question.send(undefined, withMod);
      // The Enter that brought the offer up may still be held down.
      else if (!event.repeat) void question.send(withMod ? "typed" : "file");
    } else if (page) {
      workspace.conversation?.entries.turnPage?.(page);
    } else if (step && question.canBrowse && !beyond(step).includes("\n")) {
      void question.browse(step);
    } else if (event.key === "Backspace" && !draft.typed && !event.repeat) {
      if (draft.attachments.length) draft.attachments = draft.attachments.slice(0, -1);
      else draft.pastes = draft.pastes.slice(0, -1);
    } else {
      return;
    }
    event.preventDefault();
  });

  on(field, "paste", (event) => {
    const files = [...(event.clipboardData?.files ?? [])];
    const text = event.clipboardData?.getData("text/plain") ?? "";
    question.prepare();
    if (text && text.length <= INLINE_LIMIT_CHARS && !files.length) return;
    event.preventDefault();
    if (files.length) void attachFiles(files);
    else if (text) void attachPaste(text);
    else void clipboardImages().then(attachFiles);
  });
</script>

<div class="under">
  <Chips {draft} quoted />
  {#if draft.offer}
    {#await import("../chat/KeyOffer.svelte") then { default: KeyOffer }}
      {#if draft.offer}
        <KeyOffer
          offer={draft.offer}
          bind:unmasked={draft.unmasked}
          onchoose={(choice) => question.send(choice)}
        />
      {/if}
    {/await}
  {/if}
</div>

<style>
  .under {
    flex: none;
    border-bottom: 1px solid var(--line);
    background: var(--raised);
  }

  .under:has(:global(*)) {
    padding: 0 8px 10px;
  }

  .under > :global(ul) {
    padding-top: 0;
  }
</style>
