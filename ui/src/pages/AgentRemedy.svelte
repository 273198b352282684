<script lang="ts">
  import { installAgent, signIn } from "../actions/agents";
  import { desktop } from "../lib/ipc";
  import type { AgentInfo } from "../lib/types";
  import { overlays } from "../state/overlays.svelte";
  import { system } from "../state/system.svelte";
  import Spinner from "../widgets/Spinner.svelte";

  interface Props {
    agent: AgentInfo;
    /** A chat has found that the agent is signed out, whatever its last check said. */
    signedOut?: boolean;
    onready?: () => void;
  }

  let { agent, signedOut = false, onready }: Props = $props();
  let signingIn = $state(false);

  async function mend(remedy: Promise<void>) {
    const [name, done] = [agent.name, onready];
    await remedy;
    if (system.agent(name)?.state === "ready") done?.();
  }

  async function signInWith(method: string) {
    signingIn = true;
    await mend(signIn(agent, method)).finally(() => (signingIn = false));
  }

  function chooseMethod({ currentTarget: anchor }: { currentTarget: HTMLElement }) {
    const actions = agent.sign_in_methods.map(({ name, description, value }) => ({
      label: name,
      description,
      run: () => signInWith(value),
    }));
    overlays.menu = { label: "Sign in", anchor, sections: [{ actions }] };
  }
</script>

{#if ["needs_adapter", "node_too_old"].includes(agent.state) && agent.installable}
  <button class="button primary" onclick={() => mend(installAgent(agent))}>Set up</button>
{:else if agent.state === "missing" && agent.installable}
  <button class="button primary" onclick={() => mend(installAgent(agent))}>Install</button>
{:else if agent.state === "installing"}
  <Spinner label="Installing" />
{:else if (signedOut || agent.state === "needs_sign_in") && agent.sign_in_methods.length}
  <button class="button primary" aria-haspopup="menu" onclick={chooseMethod}>
    {signingIn ? "Signing in…" : "Sign in…"}
  </button>
{:else if signedOut || agent.state === "needs_sign_in"}
  <span class="hint">Sign in with {agent.title} itself, in a terminal.</span>
{/if}
{#if (signedOut || agent.state === "needs_sign_in") && agent.sign_in_advice}
  <p class="page hint">{agent.sign_in_advice}</p>
{/if}
{#if agent.sign_in_link}
  {const { message, url, host } = $derived(agent.sign_in_link)}
  <div class="page buttons" role="status">
    <span class="verbatim">{message}</span>
    <button class="button" title={url} onclick={() => desktop("open_link", { url })}>
      Open {host}
    </button>
  </div>
{/if}

<style>
  /* A line of its own, under the buttons that this stands among. */
  .page {
    order: 1;
    flex-basis: 100%;
    padding-bottom: 6px;
    font-size: 13px;
  }
</style>
