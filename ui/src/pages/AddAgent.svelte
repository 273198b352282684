<script lang="ts">
  import { engine, messageOf } from "../lib/ipc";
  import { splitWords } from "../lib/words";
  import { system } from "../state/system.svelte";
  import Modal from "../widgets/Modal.svelte";

  let { onclose }: { onclose: () => void } = $props();

  let name = $state("");
  let command = $state("");
  let homeEnv = $state("");
  let share = $state("");
  let problem = $state<string>();

  async function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    try {
      await engine("agent_add", {
        name: name.trim(),
        command: splitWords(command),
        home_env: homeEnv.trim() || undefined,
        share: splitWords(share),
      });
      await system.loadAgents();
      onclose();
    } catch (error) {
      problem = messageOf(error);
    }
  }
</script>

<Modal label="Add an agent" ondismiss={onclose}>
  <form {onsubmit} autocomplete="off" spellcheck="false">
    <h2>Add an ACP agent</h2>
    <label>
      Name <input class="field" name="agent" required placeholder="mine" bind:value={name} />
    </label>
    <label>
      Command <input
        class="field"
        name="command"
        required
        placeholder="my-agent --acp"
        bind:value={command}
      />
    </label>
    <label>
      Home variable
      <input class="field" name="home" placeholder="MY_AGENT_HOME" bind:value={homeEnv} />
      <span class="hint">The variable that moves the agent's records. Incognito needs it.</span>
    </label>
    <label>
      Files to share
      <input class="field" name="share" placeholder="~/.my-agent/auth.json" bind:value={share} />
      <span class="hint">Linked into each private home, so that you stay signed in.</span>
    </label>
    {#if problem}<p class="callout failed verbatim" role="alert">{problem}</p>{/if}
    <div class="buttons">
      <button type="button" class="button" onclick={onclose}>Cancel</button>
      <button class="button primary" data-confirm>Add</button>
    </div>
  </form>
</Modal>

<style>
  form {
    display: grid;
    gap: 12px;
    padding: 20px;
    font-size: 13px;
  }

  h2 {
    font-size: 15px;
    font-weight: 600;
  }

  label {
    display: grid;
    gap: 4px;
  }

  .buttons {
    justify-content: end;
  }
</style>
