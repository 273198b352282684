<script lang="ts">
  import { Check } from "lucide";
  import { arrowTarget, shortcutLabel } from "../lib/keys";
  import { type Action, type Menu, overlays } from "../state/overlays.svelte";
  import { workspace } from "../state/workspace.svelte";
  import Icon from "./Icon.svelte";

  const MARGIN = 8;

  let { menu }: { menu: Menu } = $props();
  let element = $state<HTMLElement>();

  $effect(() => {
    if (!element) return;
    const anchor = menu.anchor.getBoundingClientRect();
    const below = anchor.top < innerHeight / 2;
    const room = (below ? innerHeight - anchor.bottom : anchor.top) - MARGIN - 4;
    const left = Math.min(anchor.left, innerWidth - element.offsetWidth - MARGIN);
    element.style.maxHeight = `${room}px`;
    element.style.left = `${Math.max(MARGIN, left)}px`;
    element.style.top = `${below ? anchor.bottom + 4 : anchor.top - element.offsetHeight - 4}px`;
    (element.querySelector<HTMLElement>("[aria-checked=true]") ?? element).focus();
  });

  function close() {
    overlays.menu = undefined;
  }

  function pick(action: Action) {
    close();
    workspace.focus();
    action.run();
  }

  function onkeydown(event: KeyboardEvent) {
    const all = [...(element?.querySelectorAll("button") ?? [])];
    const index = all.findIndex((item) => item === document.activeElement);
    const target =
      { Home: 0, End: all.length - 1 }[event.key] ?? arrowTarget(event, index, all.length);
    if (target !== undefined) {
      all[target]?.focus();
    } else if (event.key === "Escape" || event.code === "Tab") {
      menu.anchor.focus();
      close();
    } else {
      return;
    }
    event.preventDefault();
  }

  function onpointerdown({ target }: PointerEvent) {
    if (target instanceof Node && !element?.contains(target) && !menu.anchor.contains(target))
      close();
  }
</script>

<svelte:window {onpointerdown} onresize={close} />

<div bind:this={element} class="menu" role="menu" aria-label={menu.label} tabindex="0" {onkeydown}>
  {#each menu.sections.filter(({ actions }) => actions.length) as section, index (index)}
    <div role="group" aria-label={section.title}>
      {#if section.title}<div class="section-title" aria-hidden="true">{section.title}</div>{/if}
      {#each section.actions as action, index (index)}
        {const icon = $derived(action.checked ? Check : action.icon)}
        <button
          role={action.checked === undefined ? "menuitem" : "menuitemradio"}
          aria-checked={action.checked}
          tabindex="-1"
          class={{ danger: action.danger }}
          onclick={() => pick(action)}
          onpointermove={(event) => event.currentTarget.focus({ preventScroll: true })}
        >
          <span class="icon">
            {#if icon}<Icon {icon} size={15} />{/if}
          </span>
          <span class="grow">
            {action.label}
            {#if action.description}<span class="hint">{action.description}</span>{/if}
          </span>
          {#if action.shortcut}<kbd>{shortcutLabel(action.shortcut)}</kbd>{/if}
        </button>
      {/each}
    </div>
  {/each}
</div>

<style>
  .menu {
    position: fixed;
    z-index: 20;
    width: max-content;
    min-width: 200px;
    max-width: min(320px, 100vw - 16px);
    overflow-y: auto;
    border: 1px solid var(--line);
    border-radius: 10px;
    outline: none;
    background: var(--raised);
    box-shadow: var(--shadow);
    font-size: 13px;
  }

  [role="group"] {
    padding: 4px;
  }

  [role="group"] + [role="group"] {
    border-top: 1px solid var(--line);
  }

  .section-title {
    padding: 4px 8px;
  }

  button {
    display: flex;
    gap: 8px;
    width: 100%;
    padding: 4px 8px;
    border-radius: 6px;
    line-height: 20px;
    overflow-wrap: anywhere;
  }

  button:focus {
    background: var(--hover);
  }

  .icon {
    display: flex;
    flex: none;
    align-items: center;
    width: 16px;
    height: 20px;
    color: var(--muted);
  }

  [aria-checked="true"] .icon {
    color: var(--accent);
  }

  .danger,
  .danger .icon {
    color: var(--danger);
  }

  .hint {
    display: block;
    line-height: 16px;
  }

  kbd {
    margin-inline-start: 16px;
  }
</style>
