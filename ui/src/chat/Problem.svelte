<script lang="ts">
  import { RotateCw } from "lucide";
  import { engine } from "../lib/ipc";
  import AgentRemedy from "../pages/AgentRemedy.svelte";
  import type { Conversation } from "../state/conversation.svelte";
  import { system } from "../state/system.svelte";
  import { workspace } from "../state/workspace.svelte";
  import Failure from "../widgets/Failure.svelte";
  import Icon from "../widgets/Icon.svelte";

  let { conversation }: { conversation: Conversation } = $props();

  const problem = $derived(conversation.session?.problem);
  const agent = $derived(system.agent(workspace.chat?.agent));
  const last = $derived(conversation.entries.last);
  const alreadyShown = $derived(
    last?.type === "error" && (!problem || last.text === problem.message),
  );

  async function retry() {
    workspace.focus();
    await engine("chat_retry", { chat: conversation.id });
  }
</script>

{#if problem || alreadyShown}
  <div class="problem">
    {#if problem && !alreadyShown}<div role="alert"><Failure text={problem.message} /></div>{/if}
    <div class="buttons">
      {#if agent && (problem?.code === "needs_setup" || problem?.code === "needs_sign_in")}
        <AgentRemedy {agent} signedOut={problem.code === "needs_sign_in"} onready={retry} />
      {/if}
      <button class="button" onclick={retry}><Icon icon={RotateCw} size={13} />Retry</button>
    </div>
    {#if problem?.code === "needs_setup" && agent?.state === "installing"}
      <p class="hint verbatim" role="status">{agent.detail}</p>
    {/if}
  </div>
{/if}

<style>
  .problem {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 8px;
  }
</style>
