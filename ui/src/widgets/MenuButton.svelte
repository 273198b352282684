<script lang="ts">
  import { ChevronDown, type IconNode } from "lucide";
  import { type MenuSection, overlays } from "../state/overlays.svelte";
  import Icon from "./Icon.svelte";
  import IconButton from "./IconButton.svelte";

  interface Props {
    label: string;
    sections: () => MenuSection[];
    icon?: IconNode;
    /** The current choice. Without it, the button is only its icon. */
    text?: string;
    title?: string;
  }

  let { label, sections, icon, text, title }: Props = $props();
  let anchor = $state<HTMLElement>();

  const expanded = $derived(anchor !== undefined && overlays.menu?.anchor === anchor);

  function toggle(event: MouseEvent & { currentTarget: HTMLElement }) {
    anchor = event.currentTarget;
    overlays.menu = expanded ? undefined : { label, anchor, sections: sections() };
  }
</script>

{#if text === undefined && icon}
  <IconButton {icon} {label} aria-haspopup="menu" aria-expanded={expanded} onclick={toggle} />
{:else}
  <button
    type="button"
    class="quiet"
    aria-label="{label}: {text}"
    aria-haspopup="menu"
    aria-expanded={expanded}
    title={title ?? label}
    onclick={toggle}
  >
    {#if icon}<Icon {icon} size={13} />{/if}
    <span class="clip">{text}</span>
    <Icon icon={ChevronDown} size={12} />
  </button>
{/if}
