<script lang="ts">
  import { Files } from "lucide";
  import { chatName, longTimeLeft, shortTimeLeft } from "../lib/format";
  import type { Chat } from "../lib/types";
  import { system } from "../state/system.svelte";
  import { workspace } from "../state/workspace.svelte";
  import Icon from "../widgets/Icon.svelte";
  import ChatMark from "./ChatMark.svelte";

  let { chat }: { chat: Chat } = $props();

  const left = $derived(workspace.countdown.of(chat));
</script>

<span class="about grow">
  <span class="title"><bdi>{chatName(chat)}</bdi></span>
  <span class="hint clip">{system.whereIs(chat)}</span>
</span>
<span class="marks">
  <ChatMark {chat} current={chat.id === workspace.view.id} />
  {#if chat.has_files}<Icon icon={Files} size={13} label="Holds files" />{/if}
  {#if left}
    {const words = $derived(longTimeLeft(chat, left))}
    <span class={{ soon: left.soon }} role="img" aria-label={words} title={words}>
      {shortTimeLeft(left)}
    </span>
  {/if}
</span>

<style>
  .about {
    display: grid;
  }

  .title {
    font-size: 13px;
    line-height: 20px;
    overflow-wrap: anywhere;
  }

  .marks {
    display: flex;
    flex: none;
    align-items: center;
    gap: 6px;
    height: 20px;
    margin-inline-start: 8px;
    color: var(--muted);
    font-size: 12px;
  }

  .soon {
    color: var(--warning);
    font-weight: 600;
  }
</style>
