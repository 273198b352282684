<script lang="ts">
  const label = "Message";
</script>

<textarea aria-label={label}></textarea>
