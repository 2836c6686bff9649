// Joins a model's graph with what was measured, into nodes and the regions that hold some of them.
//   node    {raw, name, index, sources, region, part, cost, change, added, fallback, finding, isEnd}
//   region  {isRegion, name, raw, members, kernels, cost, change, note, open}
import { grouped, sum } from "./formats.js";
import { clipsOf } from "./timeline_data.js";

function linkedNodes(raws) {
  const nodes = raws.map((raw, index) => ({ raw, name: raw.name ?? "", index }));
  for (const node of nodes) node.sources = (node.raw.from ?? []).map((index) => nodes[index]);
  return nodes;
}

const newRegion = (name, members, raw = {}) => ({
  isRegion: true,
  name,
  members,
  raw,
  kernels: [],
});

function applyCosts(subgraphs, { costs, changes, fallback }) {
  const byIdentity = new Map(
    changes
      ?.filter((entry) => entry.state !== "removed")
      .map((entry) => [`${entry.kind} ${entry.node ?? undefined} ${entry.name}`, entry]),
  );
  for (const node of subgraphs.flat()) {
    node.change = node.raw.cost_change;
    if (!costs) node.cost = node.raw.cost;
  }
  for (const part of costs?.parts ?? []) {
    const node = part.at && subgraphs[part.at[0]][part.at[1]];
    if (!node || (part.kind === "kernel" && node.raw.region !== undefined)) continue;
    node.part = part;
    node.cost = (node.cost ?? 0) + part.cost;
    const entry =
      part.kind === "kernel"
        ? byIdentity.get(`kernel ${node.index} ${node.name}`)
        : byIdentity.get(`${part.kind} ${part.node} ${part.name}`);
    node.added = entry?.state === "added";
    if (entry) node.change = (entry.new_ns ?? 0) - (entry.old_ns ?? 0);
  }
  if (fallback?.delegate === "none") return;
  const byPart = new Map(subgraphs.flat().map((n) => [`${n.part?.node} ${n.part?.name}`, n]));
  for (const finding of fallback?.operators ?? []) {
    const indexed = subgraphs[finding.subgraph ?? 0]?.[finding.node];
    const node =
      indexed?.name === finding.name ? indexed : byPart.get(`${finding.node} ${finding.name}`);
    if (!node) continue;
    node.finding = finding;
    node.cost ??= finding.time_ns ?? undefined;
  }
}

// Where the payload tells what is inside a call, those nodes follow the call in the graph.
function insertInside(call, region, nodes, readers) {
  const inner = linkedNodes(region.raw.nodes);
  for (const node of inner) {
    node.index = undefined;
    if (node.raw.reads_input) node.sources.push(call);
  }
  const outputs = inner.filter((node) => node.raw.gives_output);
  if (outputs.length > 1) inner.push({ raw: {}, name: "results", sources: outputs, isEnd: true });
  const last = outputs.length === 1 ? outputs[0] : inner.at(-1);
  for (const reader of readers.get(call) ?? [])
    reader.sources = reader.sources.map((source) => (source === call ? last : source));
  call.isEnd = true;
  region.members = [call, ...inner];
  for (const node of inner) nodes.push(node);
}

function statedRegions(nodes, { graph, costs }) {
  const covered = nodes.filter((node) => node.raw.region !== undefined);
  const links = nodes.flatMap((reader) => reader.sources.map((source) => ({ source, reader })));
  const readers = new Map(
    [...grouped(links, (link) => link.source)].map(([source, all]) => [
      source,
      all.map((link) => link.reader),
    ]),
  );
  return [...grouped(covered, (node) => node.raw.region)].map(([index, members]) => {
    const region = newRegion(graph.delegates[index].backend ?? "", members, graph.delegates[index]);
    const bearer = members.findLast((node) => node.cost !== undefined);
    if (bearer) {
      [region.cost, region.change] = [bearer.cost, bearer.change];
      region.kernels = (costs?.parts ?? []).filter(
        (part) => part.kind === "kernel" && part.node === bearer.part?.node,
      );
      bearer.cost = bearer.change = undefined;
    }
    if (members.length === 1 && region.raw.nodes?.length && graph.format !== "etrecord")
      insertInside(members[0], region, nodes, readers);
    return region;
  });
}

// A profile lists every operator on the CPU, so a delegate ran the rest. As in the runtime, a
// region takes every such node that can run before the next one on the CPU must.
function inferredRegions(nodes, { costs, fallback }) {
  const isDelegated = (node) => node.part?.kind !== "operator" && !node.finding;
  for (const node of nodes) {
    node.stage = Number(isDelegated(node) !== isDelegated(nodes[0]));
    for (const source of node.sources)
      node.stage = Math.max(node.stage, source.stage + (isDelegated(node) !== isDelegated(source)));
  }
  const seen = costs.parts.find((part) => part.kind === "partition")?.name ?? "delegate";
  const name = ["unknown", "none", undefined].includes(fallback?.delegate)
    ? seen
    : fallback.delegate;
  return [...grouped(nodes.filter(isDelegated), (node) => node.stage)]
    .sort(([a], [b]) => a - b)
    .map(([, members]) => newRegion(name, members));
}

function shareByTypicalInference(regions, total, { timeline }, isOurs) {
  const spans = timeline ? clipsOf(timeline)[0].operators : [];
  const calls = spans.filter((span) => span.owner.kind === "partition" && isOurs(span.owner));
  const whole = sum(calls, (call) => call.end - call.start);
  if (calls.length !== regions.length || whole === 0) return;
  regions.forEach((region, i) => {
    const { start, end } = calls[i];
    region.cost = (total * (end - start)) / whole;
    region.note = "The delegate's time is shared among its regions as in the typical inference.";
    region.kernels = spans
      .filter((span) => span.owner.kind === "kernel" && span.start >= start && span.end <= end)
      .map((span) => ({ name: span.owner.name, cost: span.end - span.start }));
  });
}

function timeByGaps(regions, nodes, costs) {
  const stages = grouped(nodes, (node) => node.stage);
  for (const region of regions) {
    const after = stages.get(region.members[0].stage + 1);
    region.cost = after ? sum(after, (node) => node.part?.gap_before ?? 0) : costs.last_gap;
    region.note = "This is the time between the operators on the CPU around it.";
  }
}

function timeInferredRegions(regions, nodes, data) {
  const { parts, last_gap: lastGap } = data.costs;
  const hasSecond = nodes.some((node) => node.finding?.ran_on === "xnnpack");
  const isOurs = (part) => !(hasSecond && /xnnpack/i.test(part.name));
  const calls = parts.filter((part) => part.kind === "partition" && isOurs(part));
  const kernels = parts.filter((part) => part.kind === "kernel");
  const total = sum(calls.length ? calls : kernels, (part) => part.cost);
  if (calls.length + kernels.length === 0) {
    if (lastGap !== undefined) timeByGaps(regions, nodes, data.costs);
  } else if (regions.length === 1) {
    Object.assign(regions[0], { cost: total, kernels });
  } else if (calls.length === regions.length) {
    for (const [i, region] of regions.entries()) {
      const [from, to] = [calls[i], calls[i + 1]].map((call) => parts.indexOf(call));
      region.cost = calls[i].cost;
      region.kernels = parts
        .slice(from, to < 0 ? undefined : to)
        .filter((p) => p.kind === "kernel");
    }
  } else {
    shareByTypicalInference(regions, total, data, isOurs);
  }
}

// What neither the CPU's operators nor a region's own nodes account for is shared by time.
function shareChange(regions, { changes, plotted }) {
  const whole = sum(regions, (region) => region.cost ?? 0);
  if (!changes?.length || plotted?.change_ns === undefined || whole === 0) return;
  const ownOf = (region) => region.change ?? sum(region.members, (node) => node.change ?? 0);
  const onCpu = changes.filter((entry) => entry.kind === "operator");
  const rest =
    plotted.change_ns -
    sum(onCpu, (entry) => (entry.new_ns ?? 0) - (entry.old_ns ?? 0)) -
    sum(regions, ownOf);
  for (const region of regions) region.change = ownOf(region) + (rest * (region.cost ?? 0)) / whole;
}

function addEnds(nodes, graph, isMain) {
  const own = nodes.filter((node) => node.index !== undefined);
  const end = (name, tensors, sources) => {
    const shapes = isMain ? tensors?.map((t) => `${t.type ?? ""}[${t.shape ?? ""}]`) : undefined;
    return { raw: { outputs: shapes?.join(", ") }, name, sources, isEnd: true };
  };
  const readers = own.filter((node) => node.raw.reads_input);
  const input = end("input", graph.inputs, []);
  for (const node of readers) node.sources.push(input);
  if (readers.length) nodes.unshift(input);
  const writers = own.filter((node) => node.raw.gives_output);
  if (writers.length) nodes.push(end("output", graph.outputs, writers));
}

/** Gives {subgraphs: [{name, nodes, regions}], unit, total}. */
export function buildModel(data) {
  const { graph, costs } = data;
  const lists = graph.subgraphs.map(linkedNodes);
  applyCosts(lists, data);
  const infers = !graph.placed && costs?.has_delegate && costs.shows_all_cpu_work;
  const subgraphs = lists.map((nodes, i) => {
    const infersHere = infers && i === 0 && !graph.delegates?.length;
    const inferred = infersHere ? inferredRegions(nodes, data) : [];
    if (inferred.length) timeInferredRegions(inferred, nodes, data);
    // Folded, a model that is all one region would show nothing.
    if (inferred[0]?.members.length === nodes.length) inferred[0].open = true;
    addEnds(nodes, graph, i === 0);
    const regions = [...statedRegions(nodes, data), ...inferred];
    for (const region of regions) for (const node of region.members) node.region = region;
    return { name: graph.subgraph_names?.[i] || `subgraph ${i}`, nodes, regions };
  });
  const regions = subgraphs.flatMap((subgraph) => subgraph.regions);
  for (const [i, region] of regions.entries()) region.number = regions.length > 1 ? i + 1 : 0;
  shareChange(regions, data);
  for (const node of lists.flat()) {
    const isKnownOnCpu = node.part?.kind === "operator" || graph.placed || graph.delegates?.length;
    const isOperator = !node.region && !node.isEnd && !node.raw.is_control;
    node.fallback = Boolean(isOperator && (node.finding || (regions.length && isKnownOnCpu)));
  }
  const total = costs?.total || sum([...lists.flat(), ...regions], (item) => item.cost ?? 0);
  return { subgraphs, total, unit: costs?.unit ?? graph.measured_in };
}
