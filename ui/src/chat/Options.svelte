<script lang="ts">
  import { SlidersHorizontal } from "lucide";
  import { optionSection } from "../actions/choices";
  import type { SessionOption } from "../lib/types";
  import type { Conversation } from "../state/conversation.svelte";
  import MenuButton from "../widgets/MenuButton.svelte";

  let { conversation }: { conversation: Conversation } = $props();

  const options = $derived(conversation.session?.options ?? []);
  const main = $derived(
    ["model", "mode"].flatMap((kind) => options.find(({ category }) => category === kind) ?? []),
  );
  const others = $derived(options.filter((option) => !main.includes(option)));

  const section = (option: SessionOption) => optionSection(conversation.id, option);
</script>

{#each main as option (option.category)}
  <MenuButton
    label={option.name}
    text={option.choices.find(({ value }) => value === option.value)?.name ?? option.value}
    sections={() => [section(option)]}
  />
{/each}
{#if others.length}
  <MenuButton icon={SlidersHorizontal} label="More options" sections={() => others.map(section)} />
{/if}
