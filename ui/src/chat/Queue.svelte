<script lang="ts">
  import { ArrowUp, Clock, Pencil } from "lucide";
  import { unqueue } from "../actions/compose";
  import { engine } from "../lib/ipc";
  import { workspace } from "../state/workspace.svelte";
  import type { Conversation } from "../state/conversation.svelte";
  import Icon from "../widgets/Icon.svelte";
  import IconButton from "../widgets/IconButton.svelte";

  let { conversation }: { conversation: Conversation } = $props();

  const asking = $derived(conversation.asksPermission);

  function steer(turn: number) {
    workspace.focus();
    return engine("chat_steer", { chat: conversation.id, turn });
  }
</script>

{#if conversation.session?.queue.length}
  <ul aria-label="Queued messages">
    {#each conversation.session.queue as { turn, preview } (turn)}
      <li>
        <Icon icon={Clock} size={13} />
        <span>Queued</span>
        <span class="preview grow clip"><bdi>{preview}</bdi></span>
        {#if asking || conversation.session.can_steer}
          <IconButton
            small
            icon={ArrowUp}
            label={asking ? "Reject, and do this instead" : "Send now"}
            onclick={() => steer(turn)}
          />
        {/if}
        <IconButton
          small
          icon={Pencil}
          label="Take back to edit"
          onclick={() => unqueue(conversation, turn)}
        />
      </li>
    {/each}
  </ul>
{/if}

<style>
  ul {
    max-height: 20vh;
    margin: 0 10px;
    padding: 2px 4px 2px 10px;
    overflow-y: auto;
    border: 1px solid var(--line);
    border-bottom: 0;
    border-radius: var(--radius) var(--radius) 0 0;
    background: var(--sunken);
  }

  li {
    display: flex;
    align-items: center;
    gap: 6px;
    color: var(--muted);
    font-size: 12px;
  }

  .preview {
    color: var(--text);
  }
</style>
