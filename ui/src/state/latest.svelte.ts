/**
 * What `source` last resolved to. It must not reject. Unlike `{#await}`, this keeps the old value
 * while the next is on its way, so that nothing jumps under the pointer.
 */
export function latest<T>(source: () => Promise<T>): { readonly value: T | undefined } {
  let value = $state.raw<T>();
  $effect(() => {
    let isCurrent = true;
    void source().then((next) => {
      if (isCurrent) value = next;
    });
    return () => (isCurrent = false);
  });
  return {
    get value() {
      return value;
    },
  };
}
