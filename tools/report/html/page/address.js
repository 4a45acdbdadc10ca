// SPDX-License-Identifier: MIT
// What is chosen lives behind the # of the address, so that a link, reload and Back bring it back.

const current = () => new URLSearchParams(location.hash.slice(1));

/** @param {string} key */
export function recall(key) {
  return current().get(key) ?? "";
}

/** @param {string} key */
export function recallAll(key) {
  return current().getAll(key);
}

/**
 * An empty value takes its key out. What is typed or dragged makes no step for Back.
 * @param {Record<string, string | string[]>} values
 * @param {"pushState" | "replaceState"} how
 * @param {URLSearchParams} state what else stays
 */
export function remember(values, how = "pushState", state = current()) {
  for (const [key, value] of Object.entries(values)) {
    state.delete(key);
    for (const each of [value].flat()) if (each) state.append(key, each);
  }
  state.sort();
  if (`${state}` !== `${current()}`) history[how](null, "", `#${state}`);
}
