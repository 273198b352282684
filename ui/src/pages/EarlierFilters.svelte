<script lang="ts">
  import { AGES } from "../lib/ages";
  import { baseName } from "../lib/format";
  import type { EarlierList } from "../lib/types";
  import { browsing } from "../state/browsing.svelte";
  import { system } from "../state/system.svelte";
  import MenuButton from "../widgets/MenuButton.svelte";

  let { list }: { list: EarlierList } = $props();

  const agentLabel = (agent?: string) => (agent ? system.agentTitle(agent) : "Any agent");
  const folderLabel = (folder?: string) => (folder ? baseName(folder) : "Any folder");
  const ageLabel = (days?: number) => (days ? `Older than ${AGES.get(days) ?? ""}` : "Any age");

  function choices<Key extends "agent" | "folder" | "olderThanDays">(
    key: Key,
    values: (typeof browsing)[Key][],
    label: (value: (typeof browsing)[Key]) => string,
  ) {
    const actions = [undefined, ...values].map((value) => ({
      label: label(value),
      description: key === "folder" ? value?.toString() : undefined,
      checked: value === browsing[key],
      run: () => (browsing[key] = value),
    }));
    return [{ actions }];
  }
</script>

<MenuButton
  label="Agent"
  text={agentLabel(browsing.agent)}
  sections={() => choices("agent", list.agents, agentLabel)}
/>
<MenuButton
  label="Folder"
  text={folderLabel(browsing.folder)}
  sections={() => choices("folder", list.folders, folderLabel)}
/>
<MenuButton
  label="Age"
  text={ageLabel(browsing.olderThanDays)}
  sections={() => choices("olderThanDays", [...AGES.keys()], ageLabel)}
/>
