<script lang="ts">
  import { KeyRound, Paperclip, Pencil } from "lucide";
  import { editAsFork } from "../actions/compose";
  import { engine } from "../lib/ipc";
  import { isImage } from "../lib/paths";
  import type { Entry } from "../lib/types";
  import { workspace } from "../state/workspace.svelte";
  import CopyButton from "../widgets/CopyButton.svelte";
  import Icon from "../widgets/Icon.svelte";
  import IconButton from "../widgets/IconButton.svelte";
  import LongText from "../widgets/LongText.svelte";
  import Thumbnail from "../widgets/Thumbnail.svelte";

  let { entry, index }: { entry: Extract<Entry, { type: "user" }>; index: number } = $props();
  /** Another program's chat is none of ours. */
  const chat = $derived(workspace.chat?.id);

  /** What the engine sends in place of a key. */
  const KEY_FILE = /\[secret in the file ([^\]\n]+)\]/;

  /** A log shows its start. A message that is only a little longer is shown whole. */
  const limit = $derived.by(() => {
    const start = entry.text.slice(0, 2000).split("\n");
    const isLong = start.length > 12 || entry.text.length > 1000;
    return isLong ? Math.min(start.slice(0, 6).join("\n").length, 400) : Infinity;
  });
</script>

{#snippet draw(text: string)}
  {#each text.split(KEY_FILE) as part, place (place)}
    {#if place % 2}<span class="key" title={part}>
        <Icon icon={KeyRound} size={12} />Secret in a file
      </span>{:else}{part}{/if}
  {/each}
{/snippet}

<div class="sent">
  <div class="actions">
    <CopyButton text={entry.text} label="Copy message" />
    {#if chat}
      <IconButton
        small
        icon={Pencil}
        label="Edit in a fork"
        onclick={(event) => event.detail <= 1 && editAsFork(chat, index, entry)}
      />
    {/if}
  </div>
  <div class="bubble" role="group" aria-label="You">
    <LongText text={entry.text} {limit} {draw} />
    {#each entry.attachments as name, position (position)}
      {#if chat && isImage(name)}
        <Thumbnail {name} source={engine("chat_sent_image", { chat, entry: index, position })} />
      {/if}
      <div class="attachment hint">
        <Icon icon={Paperclip} size={12} /><span class="clip">{name}</span>
      </div>
    {/each}
  </div>
</div>

<style>
  .sent {
    display: flex;
    align-items: end;
    justify-content: end;
    gap: 4px;
    margin-bottom: 6px;
  }

  .actions {
    display: flex;
    padding-bottom: 6px;
  }

  .sent:not(:hover, :focus-within) .actions {
    opacity: 0;
  }

  .bubble {
    min-width: 0;
    max-width: 88%;
    padding: 7px 12px;
    border: 1px solid transparent;
    border-radius: 12px;
    background: color-mix(in srgb, var(--accent) 10%, var(--page));
  }

  .key {
    display: inline-flex;
    align-items: baseline;
    gap: 4px;
    padding: 0 6px;
    border: 1px solid var(--line-strong);
    border-radius: 6px;
    background: var(--raised);
    font-size: 12px;
  }

  .key :global(svg) {
    align-self: center;
  }

  .attachment {
    display: flex;
    align-items: center;
    gap: 4px;
  }
</style>
