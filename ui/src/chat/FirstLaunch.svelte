<!-- What Sennight does, for someone who has asked it nothing yet. -->
<script lang="ts">
  import { HatGlasses, Hourglass, KeyRound } from "lucide";
  import { engine } from "../lib/ipc";
  import { system } from "../state/system.svelte";
  import { workspace } from "../state/workspace.svelte";
  import Icon from "../widgets/Icon.svelte";
</script>

<section class="first" aria-labelledby="first-title">
  <h2 id="first-title">Chats that you don't have to keep</h2>
  <ul>
    <li>
      <span class="badge"><Icon icon={Hourglass} size={18} /></span>
      <div>
        <h3>Quick chats tidy themselves</h3>
        <p>
          Each is deleted after seven idle days, unless you keep it.
          {#if system.info?.shortcut}Ask from any app with <kbd>{system.info.shortcut}</kbd>.{/if}
        </p>
        {#if !system.info?.shortcut && system.info?.shortcut_problem}
          <button class="link" onclick={() => workspace.show({ type: "settings" })}>
            Set up a shortcut
          </button>
        {/if}
      </div>
    </li>
    <li>
      <span class="badge"><Icon icon={HatGlasses} size={18} /></span>
      <div>
        <h3>Incognito forgets the chat, not your work</h3>
        <p>Close the window, and the agent's records go too.</p>
        <button class="link" onclick={() => engine("window_incognito", {})}>
          Open an incognito window
        </button>
      </div>
    </li>
    <li>
      <span class="badge"><Icon icon={KeyRound} size={18} /></span>
      <div>
        <h3>Old chats hold keys and passwords</h3>
        <p>Find those that your agents have saved. Nothing is changed or sent.</p>
        <button class="button primary" onclick={() => workspace.show({ type: "secrets" })}>
          Look for secrets
        </button>
      </div>
    </li>
  </ul>
</section>

<style>
  .first {
    width: min(100%, 420px);
    margin: auto;
  }

  h2 {
    margin-bottom: 12px;
    font-size: 18px;
    font-weight: 600;
  }

  ul {
    display: grid;
    gap: 12px;
  }

  li {
    display: flex;
    gap: 12px;
  }

  .badge {
    display: grid;
    flex: none;
    place-items: center;
    width: 36px;
    height: 36px;
    border-radius: 10px;
    background: color-mix(in srgb, var(--accent) 12%, transparent);
    color: var(--accent);
  }

  h3 {
    font-size: 14px;
    font-weight: 600;
  }

  p {
    color: var(--muted);
    font-size: 13px;
  }

  kbd {
    color: var(--text);
    font-size: inherit;
  }

  .link {
    margin-inline-start: -4px;
  }

  .button {
    margin-top: 6px;
  }
</style>
