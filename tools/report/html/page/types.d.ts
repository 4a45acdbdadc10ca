// SPDX-License-Identifier: MIT
// What page_data.c puts in the page. Long arrays of numbers travel apart from the JSON, as columns.

/** A parent comes before its children; node 0 is the root. */
interface Tree {
  /** The metric of the costs. */
  unit: string;
  /** How many samples the costs are estimated from; absent if they are exact. */
  samples?: number;
  /** Indices into `Report.functions`. */
  name: Float64Array;
  parent: Float64Array;
  calls: Float64Array;
  total: Float64Array;
  /** The same path's cost in the typical iteration. */
  typical?: Float64Array;
}

interface Peak {
  cost: number;
  iteration: number;
  thread: string;
  /** "1" for the costliest peak, or "kept 1". */
  rank: string;
  process?: string;
  /** Callgrind's own file. */
  dump?: string;
  tags: [string, string][];
  metrics: [string, number][];
  stack: string[];
  cause?: string;
  explanation?: string;
  tree?: Tree;
}

/** NaN where an iteration lacks the tag. With `labels`, the values index them. */
interface TagColumn {
  name: string;
  values: Float64Array;
  labels?: string[];
}

interface Log {
  threads: string[];
  thread: Float64Array;
  iteration: Float64Array;
  cost: Float64Array;
  tags: TagColumn[];
}

interface Budget {
  metric: string;
  limit: number;
  worst: number;
  over: number;
  /** The worst case fills no other budget more. */
  tightest: boolean;
}

interface RealPeak {
  iteration: number;
  thread: string;
  real: number;
  deterministic?: number;
  verdict: string;
  cause?: string;
}

interface Comparison {
  deterministicMetric: string;
  realMetric: string;
  correlation?: number;
  fromLogs: boolean;
  deterministic: Float64Array;
  real: Float64Array;
  iteration: Float64Array;
  peaks: RealPeak[];
}

interface Region {
  name: string;
  count: number;
  min: number;
  max: number;
  median: number;
  p99: number;
  p999: number;
  warmup: number;
  cancelled: number;
  budgets: Budget[];
  histogram: { low: Float64Array; high: Float64Array; count: Float64Array };
  peaks: Peak[];
  tree?: Tree;
  log?: Log;
  comparison?: Comparison;
}

interface Candidate {
  name: string;
  /** For a shell. */
  quoted: string;
  worst: number;
  others: number;
  calls: number;
}

interface Report {
  program: string;
  metric: string;
  /** The metric with its source, such as "instructions (exact)". */
  source: string;
  warnings: string[];
  functions: string[];
  regions: Region[];
  candidates: Candidate[];
}
