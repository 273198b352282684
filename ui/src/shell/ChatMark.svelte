<script lang="ts">
  import { CircleAlert, SquareTerminal, WifiOff } from "lucide";
  import type { Chat } from "../lib/types";
  import Icon from "../widgets/Icon.svelte";
  import Spinner from "../widgets/Spinner.svelte";

  let { chat, current }: { chat: Chat; current: boolean } = $props();
</script>

{#if chat.local}<Icon icon={WifiOff} size={13} label="Local only" />{/if}
{#if chat.waiting}
  <span class="waiting"><Icon icon={CircleAlert} size={14} label="Needs your answer" /></span>
{:else if chat.terminal}
  <Icon icon={SquareTerminal} size={14} label="Open in a terminal" />
{:else if chat.running}
  <Spinner label="Working" />
{:else if chat.unseen && !current}
  <span class="unseen" role="img" aria-label="New reply"></span>
{/if}

<style>
  .waiting {
    display: flex;
    color: var(--warning);
  }

  .unseen {
    flex: none;
    border: 4px solid var(--accent);
    border-radius: 50%;
  }
</style>
