<script lang="ts">
  import { installAgent, showAgent } from "../actions/agents";
  import { STATE_LABELS } from "../lib/agents";
  import { engine, messageOf, type Params } from "../lib/ipc";
  import type { AgentInfo } from "../lib/types";
  import { splitWords } from "../lib/words";
  import { system } from "../state/system.svelte";
  import Modal from "../widgets/Modal.svelte";

  let { offers, onclose }: { offers: AgentInfo[]; onclose: () => void } = $props();

  let name = $state("");
  let command = $state("");
  let homeEnv = $state("");
  let share = $state("");
  let problem = $state<string>();

  async function add(profile: () => Params<"agent_add">): Promise<boolean> {
    try {
      const added = profile();
      await engine("agent_add", added);
      await system.loadAgents();
      onclose();
      showAgent(added.name);
      return true;
    } catch (error) {
      problem = messageOf(error);
      return false;
    }
  }

  async function take(offer: AgentInfo) {
    const added = await add(() => ({ name: offer.name, command: offer.command }));
    if (added && offer.state === "missing") await installAgent(offer);
  }

  async function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    await add(() => ({
      name: name.trim(),
      command: splitWords(command),
      home_env: homeEnv.trim() || undefined,
      share: splitWords(share),
    }));
  }
</script>

<Modal label="Add an agent" ondismiss={onclose}>
  <form {onsubmit} autocomplete="off" spellcheck="false">
    <h2>Add an agent</h2>
    {#if offers.length}
      <ul>
        {#each offers as offer (offer.name)}
          {const verb = $derived(offer.state === "missing" ? "Install" : "Add")}
          {const lacksNode = $derived(offer.state === "missing" && !offer.installable)}
          <li data-offer={offer.name}>
            {offer.title}
            <span class="hint grow">
              {lacksNode ? "Needs a newer Node" : STATE_LABELS[offer.state]}
            </span>
            <button
              type="button"
              class="button"
              aria-label="{verb} {offer.title}"
              disabled={lacksNode}
              onclick={() => take(offer)}
            >
              {verb}
            </button>
          </li>
        {/each}
      </ul>
      <h3 class="section-title">Another ACP agent</h3>
    {/if}
    <label>
      Name
      <!-- svelte-ignore a11y_autofocus (A stray Enter must not install the first of the list.) -->
      <input class="field" name="agent" autofocus required placeholder="mine" bind:value={name} />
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
    <details>
      <summary>Its own private home (optional)</summary>
      <label>
        Home variable
        <input class="field" name="home" placeholder="MY_AGENT_HOME" bind:value={homeEnv} />
        <span class="hint">
          The variable that moves the agent's records. Where a window is less private, incognito
          needs it.
        </span>
      </label>
      <label>
        Files to share
        <input class="field" name="share" placeholder="~/.my-agent/auth.json" bind:value={share} />
        <span class="hint">Linked into each private home, so that you stay signed in.</span>
      </label>
    </details>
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

  ul {
    border: 1px solid var(--line);
    border-radius: 10px;
  }

  li {
    display: flex;
    align-items: center;
    gap: 8px;
    padding: 5px 6px 5px 12px;
  }

  li + li {
    border-top: 1px solid var(--line);
  }

  li .button {
    min-width: 68px;
  }

  label {
    display: grid;
    gap: 4px;
  }

  details label {
    margin-top: 12px;
  }

  .buttons {
    justify-content: end;
  }
</style>
