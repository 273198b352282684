<script lang="ts">
  import { ExternalLink } from "lucide";
  import { count } from "../lib/format";
  import { desktop } from "../lib/ipc";
  import type { Secret, SecretChat } from "../lib/types";
  import { browsing } from "../state/browsing.svelte";
  import { system } from "../state/system.svelte";
  import { workspace } from "../state/workspace.svelte";
  import Icon from "../widgets/Icon.svelte";

  const FEW = 3;
  const DAY = new Intl.DateTimeFormat("en", { dateStyle: "medium" });

  interface Props {
    secret: Secret;
    chats: Map<string, SecretChat>;
    /** Without it, the secret has been redacted. */
    onredact?: () => void;
  }

  let { secret, chats, onredact }: Props = $props();
  let shown = $state(FEW);

  const own = $derived(onredact ? secret.chats.flatMap((id) => chats.get(id) ?? []) : []);
  const files = $derived(onredact ? secret.files : []);
  const more = $derived(own.length + files.length - shown);
  const days = $derived(DAY.formatRange(new Date(secret.first_seen), new Date(secret.last_seen)));

  function open({ id, saved }: SecretChat) {
    browsing.opened = { id };
    workspace.show(saved ? { type: "chat", id } : { type: "watch", id, back: "secrets" });
  }
</script>

<li class="secret">
  <div class="head">
    <div class="grow">
      <h3>{secret.kind} <code>{secret.masked}</code></h3>
      <p class="hint">
        {[secret.label, own.length && count(own.length, "chat"), days].filter(Boolean).join(" · ")}
      </p>
      {#if secret.line}<p class="line"><bdi>{secret.line}</bdi></p>{/if}
    </div>
    <div class="buttons">
      {#if secret.revoke}
        {const url = $derived(secret.revoke ?? "")}
        <button class="button" title={url} onclick={() => desktop("open_link", { url })}>
          Revoke <Icon icon={ExternalLink} size={13} />
        </button>
      {/if}
      {#if onredact}<button
          class="button"
          aria-label="Redact {secret.kind} {secret.masked}"
          data-redact
          onclick={onredact}
        >
          Redact…
        </button>{/if}
    </div>
  </div>
  <ul>
    {#each own.slice(0, shown) as chat (chat.id)}
      <li>
        <button class="place" onclick={() => open(chat)}>
          <span class="clip grow"><bdi>{chat.title}</bdi></span>
          <span class="hint">
            {system.agentTitle(chat.agent)}{chat.saved ? ", saved here" : ""}
          </span>
        </button>
      </li>
    {/each}
    {#each files.slice(0, Math.max(0, shown - own.length)) as path (path)}
      <li class="place hint"><code>{path}</code></li>
    {/each}
  </ul>
  {#if more > 0}<button class="link" onclick={() => (shown += 50)}>{more} more…</button>{/if}
</li>

<style>
  .secret {
    padding-block: 12px 8px;
    border-bottom: 1px solid var(--line);
    overflow-wrap: anywhere;
  }

  .head {
    display: flex;
    flex-wrap: wrap;
    align-items: start;
    gap: 4px 8px;
  }

  .head > .grow {
    flex-basis: 200px;
  }

  h3 {
    font-size: 14px;
    font-weight: 600;
  }

  .line {
    font-size: 13px;
  }

  h3 code {
    display: inline-block;
  }

  /* WebKit draws no ring when a script moves the focus after a click. */
  [data-redact]:focus {
    outline: 2px solid var(--accent);
    outline-offset: 1px;
  }

  ul {
    margin: 4px -8px 0;
  }

  .place {
    display: flex;
    align-items: center;
    gap: 8px;
    width: 100%;
    min-height: 26px;
    padding: 0 8px;
    border-radius: 6px;
    font-size: 13px;
  }

  button.place:hover {
    background: var(--hover);
  }

  .place code {
    font-size: 11.5px;
  }
</style>
