<script lang="ts">
  import { ShieldQuestionMark } from "lucide";
  import { send } from "../actions/compose";
  import { relativeTo } from "../lib/format";
  import { incognito } from "../lib/ipc";
  import { matches, shortcutLabel } from "../lib/keys";
  import type { AgentRequest, Answer, Chat } from "../lib/types";
  import { overlays } from "../state/overlays.svelte";
  import { workspace } from "../state/workspace.svelte";
  import Cautions from "../transcript/Cautions.svelte";
  import ToolDetail from "../transcript/ToolDetail.svelte";
  import RequestCard from "./RequestCard.svelte";

  interface Props {
    request: Extract<AgentRequest, { type: "permission" }>;
    chat: Chat;
    agent: string;
    /** The keys answer this one, of all that are waiting. */
    first: boolean;
    onanswer: (answer: Answer) => void;
  }

  const WISHES: Record<string, string> = {
    execute: "to run a command",
    edit: "to change a file",
    delete: "to delete a file",
    move: "to move a file",
    read: "to read a file",
    fetch: "to fetch a page",
  };
  const ORDER = ["allow_once", "allow_always", "reject_once", "reject_always"];
  const KEYS: Record<string, string> = { allow_once: "Mod+Shift+Y", reject_once: "Mod+Shift+X" };
  /** A key that comes sooner was meant for the request before. */
  const UNREAD_MS = 400;

  let { request, chat, agent, first, onanswer }: Props = $props();
  let subject = $state<HTMLElement>();
  let armed = $state(false);

  const tool = $derived(request.tool);
  const options = $derived(
    request.options
      .toSorted((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind))
      .map((option, index, all) => {
        const hasKey = first && all[index - 1]?.kind !== option.kind;
        return { ...option, key: hasKey ? KEYS[option.kind] : undefined };
      }),
  );
  const selfEvident = $derived(
    tool.input === tool.title || tool.content.some(({ type }) => type === "diff"),
  );
  const own = $derived(chat.scratch ? "this chat's scratch folder" : chat.folder);
  const isOutside = $derived(
    tool.content
      .flatMap((part) => (part.type === "diff" ? [part.path] : []))
      .concat(tool.paths)
      .some((path) =>
        /^([/\\]|[a-z]:)|(^|[/\\])\.\.([/\\]|$)/i.test(relativeTo(chat.folder, `${path}/`)),
      ),
  );

  $effect(() => {
    if (!first) return;
    const timer = setTimeout(() => (armed = true), UNREAD_MS);
    return () => clearTimeout(timer);
  });

  function pick(event: MouseEvent, option: string) {
    // The second half of a double click would approve the next request, which takes this place.
    if (event.detail <= 1) onanswer({ type: "option", option });
  }

  function isInSight(element: HTMLElement): boolean {
    const frame = element.closest("#transcript")?.getBoundingClientRect();
    const { top, bottom } = element.getBoundingClientRect();
    return Boolean(frame && top < frame.bottom - 24 && bottom > frame.top + 24);
  }

  function onkeydown(event: KeyboardEvent) {
    const option = options.find(({ key }) => key && matches(event, key));
    if (!option || !subject || overlays.modal) return;
    event.preventDefault();
    if (!armed || event.repeat) return;
    if (option.kind === "allow_once" && !isInSight(subject))
      workspace.conversation?.entries.show?.(subject);
    else onanswer({ type: "option", option: option.id });
  }

  function instead() {
    workspace.focus();
    void send(undefined, true);
  }
</script>

<svelte:window {onkeydown} />

<RequestCard icon={ShieldQuestionMark} title="{agent} asks {WISHES[tool.kind] ?? 'for permission'}">
  <div class="subject" data-armed={armed || undefined} bind:this={subject}>
    {#if !selfEvident}<p class="verbatim">{relativeTo(chat.folder, tool.title)}</p>{/if}
    <ToolDetail {tool} folder={chat.folder} asked />
  </div>
  <Cautions {tool} />
  {#if tool.kind !== "execute"}
    {#if isOutside}<p class="outside verbatim">This is outside {own}.</p>{/if}
  {:else if tool.folder && tool.folder !== chat.folder}
    <p class="hint verbatim">Starts in {tool.folder}, and is not limited to it.</p>
  {:else}
    <p class="hint verbatim" title={chat.folder}>A command is not limited to {own}.</p>
  {/if}
  <div class="buttons">
    {#each options as option, index (index)}
      <button
        class={["button", { primary: index === 0 && option.kind === "allow_once" }]}
        data-kind={option.kind}
        onclick={(event) => pick(event, option.id)}
      >
        {option.name}
        {#if option.key}<kbd>{shortcutLabel(option.key)}</kbd>{/if}
      </button>
    {:else}
      <button class="button" onclick={() => onanswer({ type: "decline" })}>Decline</button>
    {/each}
    {#if first && !workspace.draft.blank && !workspace.draft.offer}
      <button class="button" onclick={instead}>
        No, do what I typed <kbd>{shortcutLabel("Mod+Enter")}</kbd>
      </button>
    {/if}
  </div>
  {#if options.some(({ kind }) => kind.endsWith("always"))}
    <p class="hint">
      A choice to stop asking ends {incognito ? "when this window closes" : "with this chat"}.
    </p>
  {/if}
</RequestCard>

<style>
  .subject {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 8px;
    scroll-margin-top: 4px;
  }

  .outside {
    color: var(--warning);
    font-size: 12px;
  }

  .button {
    flex-wrap: wrap;
    row-gap: 0;
  }

  kbd {
    font-size: 11px;
    font-weight: 400;
  }

  .primary kbd {
    color: inherit;
  }
</style>
