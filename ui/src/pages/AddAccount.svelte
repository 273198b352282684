<script lang="ts">
  import { untrack } from "svelte";
  import { checkAgent, showAgent } from "../actions/agents";
  import { engine, messageOf } from "../lib/ipc";
  import type { AccountOffer } from "../lib/types";
  import { system } from "../state/system.svelte";
  import Modal from "../widgets/Modal.svelte";

  let { offers, onclose }: { offers: AccountOffer[]; onclose: () => void } = $props();

  let agent = $state(untrack(() => offers[0]?.agent ?? ""));
  let name = $state("");
  let problem = $state<string>();

  const found = $derived(offers.find((offer) => offer.agent === agent)?.found ?? []);

  async function add(account: string) {
    let profile;
    try {
      profile = await engine("account_add", { agent, name: account });
    } catch (error) {
      problem = messageOf(error);
      return;
    }
    await system.loadAgents();
    onclose();
    showAgent(profile);
    // Its row then offers the agent's own ways of signing in.
    await checkAgent({ name: profile });
  }

  async function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    await add(name);
  }
</script>

<Modal label="Add an account" ondismiss={onclose}>
  <form {onsubmit} autocomplete="off" spellcheck="false">
    <h2>Add an account</h2>
    <div class="agents" role="radiogroup" aria-label="Agent">
      {#each offers as offer (offer.agent)}
        <label><input type="radio" value={offer.agent} bind:group={agent} />{offer.title}</label>
      {/each}
    </div>
    {#each found as account (account.name)}
      {const folder = $derived(system.short(account.folder))}
      <div class="found">
        <span class="grow verbatim">{folder} <span class="hint">is already here</span></span>
        <button
          type="button"
          class="button"
          aria-label="Use {folder}"
          onclick={() => add(account.name)}
        >
          Use
        </button>
      </div>
    {/each}
    <label class="name">
      Name
      <!-- svelte-ignore a11y_autofocus -->
      <input class="field" name="account" autofocus placeholder="work" bind:value={name} />
    </label>
    <p class="hint">
      It gets a folder of its own, with its own sign-in, settings and history. You sign in next.
      Your other accounts stay signed in.
    </p>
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

  .agents,
  .agents label,
  .found {
    display: flex;
    align-items: center;
    gap: 6px;
    min-height: 24px;
  }

  .agents {
    gap: 16px;
  }

  .found {
    padding: 5px 6px 5px 12px;
    border: 1px solid var(--line);
    border-radius: 10px;
  }

  .name {
    display: grid;
    gap: 4px;
  }

  .buttons {
    justify-content: end;
  }
</style>
