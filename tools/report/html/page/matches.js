// SPDX-License-Identifier: MIT
// The frames that a search finds.

/** @param {import("page/tree.js").Paths} paths @param {string} text */
export function findMatches({ tree: { total, parent, name }, functions }, text) {
  const wanted = text.trim().toLowerCase();
  const named = functions.map((each) => wanted !== "" && each.toLowerCase().includes(wanted));
  const isMatch = new Uint8Array(total.length);
  // A match inside another one must not count twice.
  const covered = new Uint8Array(total.length);
  const nodes = [];
  let cost = 0;
  for (let node = 0; node < total.length; node++) {
    const isInside = node > 0 && covered[parent[node]];
    isMatch[node] = named[name[node]] ? 1 : 0;
    covered[node] = isMatch[node] || isInside ? 1 : 0;
    if (isMatch[node]) nodes.push(node);
    if (isMatch[node] && !isInside) cost += total[node];
  }
  return { wanted, isMatch, cost, nodes: nodes.sort((a, b) => total[b] - total[a]) };
}
