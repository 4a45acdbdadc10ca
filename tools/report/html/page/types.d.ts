// SPDX-License-Identifier: MIT
// What page_data.c puts in the page. Long arrays of numbers travel apart from the JSON, as columns.

/** A row for each line of the user's that ran, by file and then in order. */
interface Lines {
  /** Indices into `Report.sources`. */
  file: Float64Array;
  line: Float64Array;
  own: Float64Array;
  typicalOwn: Float64Array;
  /** The cost of all that the line calls or inlines. */
  called: Float64Array;
  typicalCalled: Float64Array;
  runs: Float64Array;
  typicalRuns: Float64Array;
  /** The costliest, as an index into `Report.functions`; -1 if there is none. */
  callee: Float64Array;
  hasMoreCallees: Float64Array;
  /** Of the excess. */
  perMille: Float64Array;
  /** Which functions each row is a line of. */
  owners: { row: Float64Array; name: Float64Array };
}

interface Source {
  name: string;
  /** "is missing" and the like. */
  problem?: string;
  /** By number: only the lines that ran, and those around them. */
  text: Record<number, string | undefined>;
}

interface HeadlineRow {
  text: string;
  isSource: boolean;
}

interface Spike {
  /** The worst of its kind, as an index into `Region.peaks`. */
  peak: number;
  count: number;
  line: string;
}

/** The cost of one call, for each node of a tree. */
interface PerCall {
  /** 0 for an inlined function. */
  count: Float64Array;
  min: Float64Array;
  max: Float64Array;
  mean: Float64Array;
  /** Where the node's counts start in `histogram`: one for each power of two from min to max. */
  start: Float64Array;
  histogram: Float64Array;
}

interface Verdict {
  /** "code", "waiting", "machine" or "unknown". */
  name: string;
  evidence: string;
  reason?: string;
  advice?: string;
  /** The iteration's cost in the counted run, if that is known. */
  work?: number;
}

interface Percentile {
  value: number;
  isExact: boolean;
}

/** A parent comes before its children; node 0 is the root. */
interface Tree {
  /** The metric of the costs. */
  unit: string;
  /** How many samples the costs are estimated from; absent if they are exact. */
  samples?: number;
  /** Indices into `Report.functions`. */
  name: Float64Array;
  parent: Float64Array;
  /** 0 for a real call; 1 if it is inlined; 2 if its cost is then an estimate. */
  inlined: Float64Array;
  calls: Float64Array;
  total: Float64Array;
  /** The same path's cost in the typical iteration. */
  typical?: Float64Array;
  /** Only in a region's exact tree. */
  perCall?: PerCall;
  /** Only with --source. A region's are those of its mean iteration. */
  lines?: Lines;
  /** How to get lines. */
  advice?: string;
}

interface Peak {
  cost: number;
  iteration: number;
  thread: string;
  /** "1" for the costliest peak, "miss 1", "kept 1", "most work" or "spike". */
  rank: string;
  process?: string;
  /** Only where there are several. */
  case?: string;
  budget?: { metric: string; value: number; limit: number; text: string };
  /** Callgrind's own file. */
  dump?: string;
  tags: [string, string][];
  metrics: [string, number][];
  stack: string[];
  job?: string;
  /** The part that holds most of the excess, and the others. */
  slowIn?: string;
  parts: string[];
  cause?: string;
  /** Sentences; one that starts with a blank belongs to the one before. */
  waits: string[];
  /** It was asked for, and need not be costly. */
  isKept: boolean;
  verdict?: Verdict;
  headline: HeadlineRow[];
  /** Why its samples blame nothing. */
  doubt?: string;
  tree?: Tree;
}

/** From one begin to that of `iteration`. */
interface LateStart {
  ns: number;
  iteration: number;
  thread: string;
  cause?: string;
  waits: string[];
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
  /** In words, if iterations had different ones; `limit` and `worst` are then the tightest's. */
  varying?: string;
  limit: number;
  worst: number;
  over: number;
  /** The worst case fills no other budget more. */
  tightest: boolean;
}

interface Comparison {
  deterministicMetric: string;
  realMetric: string;
  correlation?: number;
  fromLogs: boolean;
  deterministic: Float64Array;
  real: Float64Array;
  iteration: Float64Array;
}

interface Hazard {
  line: string;
  kind: string;
  name: string;
  count: number;
  iterations: number;
  first: number;
  stacks: number;
  warmup: boolean;
  stack: string[];
}

interface Region {
  name: string;
  count: number;
  min: number;
  max: number;
  median: Percentile;
  p99: Percentile;
  p999: Percentile;
  warmup: number;
  cancelled: number;
  budgets: Budget[];
  histogram: { low: Float64Array; high: Float64Array; count: Float64Array };
  peaks: Peak[];
  /** The first of them is the worst miss, and not just the costliest. */
  leadsWithMiss: boolean;
  lateStarts: LateStart[];
  /** Absent if the capture could not see them. */
  hazardSummary?: string;
  hazards: Hazard[];
  typicalInterval: number;
  /** Of iterations that never ended. */
  unfinishedWaits: string[];
  spikes?: Spike[];
  /** How many more outliers there were, of no known kind. */
  unsorted?: number;
  tree?: Tree;
  log?: Log;
  comparison?: Comparison;
}

interface Candidate {
  name: string;
  /** For a shell. */
  quoted: string;
  /** Of its worst call: start-up, clean-up, or empty. */
  phase: string;
  worst: number;
  others: number;
  calls: number;
}

interface Report {
  program: string;
  metric: string;
  /** The metric with its source, such as "instructions (exact)". */
  source: string;
  treeAdvice: string;
  waitsAdvice?: string;
  warnings: string[];
  functions: string[];
  /** Only with --source. */
  sources?: Source[];
  regions: Region[];
  candidates: Candidate[];
}
