// SPDX-License-Identifier: MIT
// Ways through a call tree.

export class Paths {
  /** @param {Tree} tree @param {string[]} functions */
  constructor(tree, functions) {
    this.tree = tree;
    this.functions = functions;
    // Linked lists, ended by 0, spare a large tree an array for each node.
    this.firstChild = new Uint32Array(tree.parent.length);
    this.nextSibling = new Uint32Array(tree.parent.length);
    for (let node = tree.parent.length - 1; node > 0; node--) {
      this.nextSibling[node] = this.firstChild[tree.parent[node]];
      this.firstChild[tree.parent[node]] = node;
    }
  }

  /** @param {number} node */
  name(node) {
    return this.functions[this.tree.name[node]];
  }

  /** Costliest first. @param {number} node */
  children(node) {
    const nodes = [];
    for (let child = this.firstChild[node]; child; child = this.nextSibling[child]) {
      nodes.push(child);
    }
    return nodes.sort((a, b) => this.tree.total[b] - this.tree.total[a]);
  }

  /** From below the root down to `node`. @param {number} node */
  to(node) {
    const nodes = [];
    for (let at = node; at !== 0; at = this.tree.parent[at]) nodes.push(at);
    return nodes.reverse();
  }

  /** The same by name, which means the same in another tree. @param {number} node */
  names(node) {
    return this.to(node).map((each) => this.name(each));
  }

  /** As far as this tree has them. @param {string[]} names */
  follow(names) {
    let node = 0;
    for (const name of names) {
      const child = this.children(node).find((each) => this.name(each) === name);
      if (child === undefined) return { node, isWhole: false };
      node = child;
    }
    return { node, isWhole: true };
  }
}
