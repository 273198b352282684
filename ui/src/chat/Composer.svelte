<script lang="ts">
  import { ArrowUp, Paperclip, Square } from "lucide";
  import { tick } from "svelte";
  import { attachFiles, attachPaste, attachPaths, edited, send, stop } from "../actions/compose";
  import { desktop } from "../lib/ipc";
  import { arrowTarget, isComposing, matches, shortcutLabel } from "../lib/keys";
  import { clipboardImages, INLINE_LIMIT_CHARS, triggerAt } from "../lib/prompt";
  import type { KeyChoice } from "../lib/types";
  import { overlays } from "../state/overlays.svelte";
  import { system } from "../state/system.svelte";
  import { workspace } from "../state/workspace.svelte";
  import Icon from "../widgets/Icon.svelte";
  import IconButton from "../widgets/IconButton.svelte";
  import Chips from "./Chips.svelte";
  import CompletionList from "./CompletionList.svelte";
  import { type Completion, Completions } from "./completions.svelte";
  import { earlyField } from "./earlyField";
  import KeyOffer from "./KeyOffer.svelte";
  import MaskHint from "./MaskHint.svelte";
  import Options from "./Options.svelte";
  import { reachBack } from "./recall";

  let field = $state<HTMLTextAreaElement>();
  const completions = new Completions();

  const draft = $derived(workspace.draft);
  const conversation = $derived(workspace.conversation);
  const running = $derived(workspace.chat?.running ?? false);
  const asking = $derived(conversation?.asksPermission);
  const agent = $derived(workspace.chat?.agent ?? system.nextAgent);
  /** What Enter does while there is an offer. */
  const offered = $derived<KeyChoice | undefined>(
    draft.offer && (draft.offer.keys.length ? "file" : "mask"),
  );
  const placeholder = $derived.by(() => {
    if (asking) return `Or say what to do instead (${shortcutLabel("Mod+Enter")})`;
    if (running && conversation?.session?.can_steer) {
      return `Queue a message, or steer (${shortcutLabel("Mod+Enter")})`;
    }
    if (running) return "Queue a message";
    return agent ? `Message ${system.agentTitle(agent)}` : "Message";
  });

  $effect(() => {
    void workspace.focusRequests;
    if (!earlyField.isOpen) field?.focus();
  });

  $effect(() => {
    void draft;
    completions.trigger = undefined;
  });

  function findTrigger() {
    completions.trigger = field && triggerAt(field.value, field.selectionStart);
    completions.selected = 0;
  }

  async function complete(item: Completion) {
    if (!completions.trigger) return;
    const { start, query } = completions.trigger;
    const head = `${draft.typed.slice(0, start)}${item.text} `;
    draft.typed = head + draft.typed.slice(start + 1 + query.length);
    completions.trigger = undefined;
    item.picked?.();
    edited();
    await tick();
    field?.setSelectionRange(head.length, head.length);
  }

  function submit(choice: KeyChoice | undefined = offered, steer = false) {
    completions.trigger = undefined;
    workspace.focus();
    void send(choice, steer);
  }

  function onkeydown(event: KeyboardEvent) {
    if (isComposing(event)) return;
    const { active, items, selected } = completions;
    const enter = event.key === "Enter" && !event.shiftKey;
    const target = arrowTarget(event, selected, items.length);
    if (target !== undefined) {
      completions.selected = target;
    } else if (active && event.key === "Escape") {
      completions.trigger = undefined;
    } else if (active && active.text !== draft.typed && (enter || event.code === "Tab")) {
      void complete(active);
    } else if (draft.offer && event.key === "Escape") {
      draft.changed();
    } else if (matches(event, "Alt+Enter")) {
      submit("mask");
    } else if (draft.offer && enter) {
      // The Enter that brought the offer up may still be held down.
      if (!event.repeat) submit(matches(event, "Mod+Enter") ? "typed" : offered);
    } else if (enter) {
      submit(undefined, matches(event, "Mod+Enter"));
    } else if (!conversation || !reachBack(event, conversation)) {
      return;
    }
    event.preventDefault();
  }

  /** After a click or a menu, what is typed is still meant for the agent. */
  function catchTyping({ key, ctrlKey, metaKey, target }: KeyboardEvent) {
    if (!/^\S$/u.test(key) || ctrlKey || metaKey || !(target instanceof Element)) return;
    if (overlays.menu || overlays.modal) return;
    if (!target.closest("form, input:not([type=checkbox]), textarea")) field?.focus();
  }

  function onpaste(event: ClipboardEvent) {
    const files = [...(event.clipboardData?.files ?? [])];
    const text = event.clipboardData?.getData("text/plain") ?? "";
    if (text.length > INLINE_LIMIT_CHARS) {
      event.preventDefault();
      void attachPaste(text);
    } else if (files.length) {
      event.preventDefault();
      void attachFiles(files);
    } else if (!text) {
      void clipboardImages().then(attachFiles);
    }
  }
</script>

<svelte:window onkeydown={catchTyping} />

<div class="composer">
  {#if completions.active}<CompletionList {completions} onpick={complete} />{/if}
  {#if draft.offer}<KeyOffer
      offer={draft.offer}
      bind:unmasked={draft.unmasked}
      onchoose={submit}
    />{/if}
  <Chips {draft} />
  <!-- A hidden copy of the text gives the field its height, with no measuring in script. -->
  <div class="sizer">
    <div class="copy">{`${draft.typed.slice(0, 2000)} `}</div>
    <textarea
      id="composer"
      bind:this={field}
      bind:value={draft.typed}
      rows="1"
      dir="auto"
      autocomplete="off"
      spellcheck="false"
      aria-label="Message"
      aria-autocomplete="list"
      aria-controls={completions.active && "completions"}
      aria-activedescendant={completions.active &&
        `completion-${completions.items.indexOf(completions.active)}`}
      {placeholder}
      oninput={() => {
        findTrigger();
        edited();
      }}
      onclick={() => (completions.trigger = undefined)}
      onblur={() => {
        completions.trigger = undefined;
        draft.save();
      }}
      {onkeydown}
      {onpaste}></textarea>
  </div>
  {#if !draft.offer}<MaskHint {draft} />{/if}
  <div class="tools">
    <IconButton
      icon={Paperclip}
      label="Attach files"
      onclick={async () => attachPaths(await desktop("pick_files", {}))}
    />
    {#if conversation}<Options {conversation} />{/if}
    <span class="grow"></span>
    {#if running && conversation}
      <button
        class="round stop"
        aria-label="Stop"
        title="Stop (Esc)"
        onclick={() => stop(conversation)}
      >
        <Icon icon={Square} size={11} />
      </button>
    {/if}
    {#if !running || !draft.blank}
      {const label = $derived(running ? "Queue" : "Send")}
      <button
        class="round"
        aria-label={label}
        title="{label} (Enter)"
        disabled={draft.blank}
        onclick={() => submit()}
      >
        <Icon icon={ArrowUp} />
      </button>
    {/if}
  </div>
</div>

<style>
  .composer {
    position: relative;
    border: 1px solid var(--line-strong);
    border-radius: 12px;
    background: var(--raised);
  }

  .composer:has(textarea:focus) {
    border-color: var(--accent);
  }

  .sizer {
    position: relative;
    max-height: 32vh;
    overflow: hidden;
  }

  .composer:has(:global(.offer)) .sizer {
    max-height: 16vh;
  }

  .copy,
  textarea {
    padding: 10px 12px 4px;
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }

  .copy {
    visibility: hidden;
  }

  textarea {
    position: absolute;
    inset: 0;
    width: 100%;
    height: 100%;
    margin: 0;
    border: 0;
    outline: none;
    background: none;
    resize: none;
  }

  /* Without a change of style, WebKit repaints only the part of it where text was. */
  textarea:placeholder-shown {
    overflow: hidden;
    border-radius: 12px;
    background: var(--raised);
    white-space: nowrap;
  }

  .tools {
    display: flex;
    align-items: center;
    padding: 2px 6px 6px;
  }

  .round {
    display: grid;
    flex: none;
    place-items: center;
    width: 28px;
    height: 28px;
    margin-inline-start: 4px;
    border: 1px solid transparent;
    border-radius: 50%;
    outline-offset: 1px;
    background: var(--accent);
    color: var(--on-accent);
  }

  .round:disabled {
    background: var(--hover);
    color: var(--muted);
    opacity: 1;
  }

  .stop {
    background: var(--text);
    color: var(--page);
  }

  .stop :global(svg) {
    fill: currentColor;
  }
</style>
