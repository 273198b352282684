<script lang="ts">
  import { EyeOff } from "lucide";
  import { engine } from "../lib/ipc";
  import type { Draft } from "../state/draft.svelte";
  import { workspace } from "../state/workspace.svelte";
  import Icon from "../widgets/Icon.svelte";

  const PAUSE_MS = 300;
  /** Sending megabytes to the engine takes long enough to be felt. */
  const LARGE_PAUSE_MS = 1200;

  let { draft }: { draft: Draft } = $props();
  let hint = $state.raw<{ of: Draft; summary: string }>();

  const chat = $derived(workspace.chat?.id);

  function look(chat: string) {
    const { text, attachments } = draft;
    return engine("chat_key_offer", { chat, text: text.toWellFormed(), attachments });
  }

  $effect(() => {
    const { typed, pastes, attachments, blank } = draft;
    void typed;
    if (blank || !chat) return void (hint = undefined);
    let isCurrent = true;
    const show = async () => {
      // Sending checks again, and reports what goes wrong.
      const offer = await look(chat).catch(() => undefined);
      if (isCurrent) hint = offer && { of: draft, summary: offer.summary };
    };
    const timer = setTimeout(show, pastes.length || attachments.length ? LARGE_PAUSE_MS : PAUSE_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  });

  async function preview() {
    if (!chat) return;
    const asked = draft;
    const offer = await look(chat);
    if (offer.summary && !asked.blank) asked.offer = offer;
    workspace.focus();
  }
</script>

{#if hint?.summary && hint.of === draft}
  <button class="mask-hint hint" title="See what would be masked" onclick={preview}>
    <Icon icon={EyeOff} size={13} />
    <span class="clip">Holds {hint.summary}.</span>
    <span class="key">{workspace.chat?.masked ? "Enter" : "Alt+Enter"} masks and sends</span>
  </button>
{/if}

<style>
  button {
    display: flex;
    align-items: center;
    gap: 6px;
    max-width: 100%;
    min-height: 24px;
    padding: 0 12px;
  }

  button:hover {
    color: var(--text);
  }

  .key {
    flex: none;
  }
</style>
