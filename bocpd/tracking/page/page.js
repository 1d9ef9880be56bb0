
"use strict";
// Names reach the page only as text nodes. Cards are made as they are scrolled to.
const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const FIRST = 3, MORE = 48, NEAR = 60, GAP = 65535;

const records = table => table.column.map((_, k) =>
  Object.fromEntries(Object.entries(table).map(([name, values]) => [name, values[k]])));
const [changes, suspects, benchmarks] = [data.changes, data.suspects, data.benchmarks].map(records);
const worstFirst = new Map(data.order.map((row, place) => [row, place]));

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

const short = name => /^[0-9a-f]{20,}$/.test(name) ? name.slice(0, 8) : name;
const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const percent = p => p === null ? "from 0" : `${p > 0 ? "+" : ""}${p.toLocaleString("en", {minimumFractionDigits: 1, maximumFractionDigits: 1})}%`;
const dateOf = row => data.dates[row] === "NaT" ? "" : data.dates[row];

function amount(value, unit, digits = 4) {
  if (unit === "s" || unit === "seconds") {
    const [, by, name] = [[1e-6, 1e9, "ns"], [1e-3, 1e6, "µs"], [1, 1e3, "ms"]]
      .find(([under]) => value && Math.abs(value) < under) ?? [0, 1, "s"];
    [value, unit] = [value * by, name];
  }
  const size = Math.abs(value), plain = !size || (size >= 1e-3 && size < 1e12);
  const options = size >= 1e3 ? {maximumFractionDigits: 0} : {maximumSignificantDigits: digits};
  return `${plain ? value.toLocaleString("en", options) : value.toExponential(digits - 1)} ${unit}`.trim();
}

function link(commit) {
  if (!data.url) return make("code", "", short(commit));
  const a = make("a", "", make("code", "", short(commit)));
  a.href = data.url + encodeURIComponent(commit.toWellFormed?.() ?? commit);
  return a;
}

// Values are drawn on the scale on which they were analysed: log, or asinh if some are not positive.
function unpack(column) {
  const series = data.series[column];
  if (!series.y) {
    const bytes = atob(series.codes);
    series.y = Float64Array.from(data.commits, (_, k) => {
      const code = bytes.charCodeAt(2 * k) + 256 * bytes.charCodeAt(2 * k + 1);
      return code === GAP ? NaN : series.low + code * series.step;
    });
    series.value = y => series.knee ? series.knee * Math.sinh(y) : Math.exp(y);
    series.scaled = x => series.knee ? Math.asinh(x / series.knee) : Math.log(x);
  }
  return series;
}

function plot(canvas, readout, item) {
  const series = unpack(item.column), n = data.commits.length, style = getComputedStyle(canvas);
  const colour = name => style.getPropertyValue(`--${name}`);
  const marked = "value" in item ? n - 1 + data.apart : null;
  const near = !byId("whole").checked && !("creep" in item);
  const first = near ? Math.max((item.earliest ?? n - NEAR) - NEAR, 0) : 0;
  const last = marked ?? (near ? Math.min(item.latest + NEAR, n - 1) : n - 1);
  const ends = [...series.opens.slice(1), series.y.findLastIndex(y => y === y) + 1];
  const levels = series.levels.map((y, k) => [series.opens[k], ends[k], y])
    .filter(([open, end]) => end > first && open <= last);

  // The farthest spikes are drawn at the edge, so that they do not flatten the rest.
  const sorted = series.y.slice(first, last + 1).filter(y => y === y).sort();
  const trim = Math.floor(sorted.length / 60), mark = marked === null ? [] : [series.scaled(item.value)];
  const heights = [sorted[trim], sorted.at(-1 - trim), ...levels.map(l => l[2]), ...mark].filter(isFinite);
  const low = heights.reduce((a, b) => Math.min(a, b)), high = heights.reduce((a, b) => Math.max(a, b));
  const width = canvas.clientWidth, height = canvas.clientHeight, pen = canvas.getContext("2d");
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  const ticks = [low, (low + high) / 2, high].map(y => [y, amount(series.value(y), item.unit.length > 8 ? "" : item.unit, 3)]);
  const left = 8 + Math.max(...ticks.map(([, text]) => pen.measureText(text).width));
  const slot = (width - left) / (last - first + 1), bottom = height - 16;
  const across = row => left + (row - first + 0.5) * slot;
  const up = y => Math.min(Math.max(bottom - 10 - (y - low) / (high - low || 1) * (bottom - 22), 3), bottom - 2);

  for (const [y, text] of ticks) {
    pen.fillStyle = colour("rule");
    pen.fillRect(left, up(y), width, 1);
    pen.fillStyle = colour("dim");
    pen.fillText(text, 0, up(y) + 4);
  }
  const label = row => dateOf(Math.min(row, n - 1)) || short(data.commits[Math.min(row, n - 1)]).slice(0, 20);
  pen.fillText(label(first), left, height - 2);
  pen.textAlign = "right";
  pen.fillText(label(last), width, height - 2);
  if ("earliest" in item) {
    pen.fillStyle = colour(item.verdict === "regression" ? "bad" : "good");
    pen.globalAlpha = 0.25;
    pen.fillRect(across(item.earliest - 1), 0, Math.max((item.latest - item.earliest + 1) * slot, 3), bottom);
  }
  const dot = (row, y, radius) => {
    pen.beginPath();
    pen.arc(across(row), up(y), radius, 0, 2 * Math.PI);
    pen.fill();
  };
  [pen.fillStyle, pen.globalAlpha] = [colour("dot"), 0.75];
  for (let row = first; row <= last; row++) dot(row, series.y[row], slot > 6 ? 2.6 : slot > 2 ? 1.8 : 1.1);
  [pen.fillStyle, pen.globalAlpha] = [colour("ink"), 1];
  for (const [open, end, y] of levels) {
    const from = Math.max(open, first);
    pen.fillRect(across(from - 0.5), up(y) - 0.5, (Math.min(end, last + 1) - from) * slot, 1.25);
  }
  pen.fillStyle = colour("bad");
  for (const y of mark) dot(marked - 0.5 * (slot < 8), y, 4);

  canvas.onpointermove = event => {
    const row = Math.max(first + Math.floor((event.offsetX - left) / slot), first), y = series.y[row];
    if (row < n) readout.replaceChildren(link(data.commits[row]), ` ${dateOf(row)} `,
      y === y ? amount(series.value(y), item.unit) : "not measured");
  };
}

function range(change) {
  if (change.to_bisect === 1) return make("p", "dim", "On this commit alone.");
  const text = `${counted(change.to_bisect, "commit")} to bisect: ${short(change.good)}..${short(change.bad)}`;
  const details = make("details", "dim", make("summary", "", text));
  details.addEventListener("toggle", () => {
    for (let row = change.earliest; row <= change.latest; row++)
      for (const name of [...data.unmeasured[row] ?? [], data.commits[row]]) details.append(link(name), " ");
  }, {once: true});
  return details;
}

function facts(item) {
  const moved = (size, tone, from, to, ...rest) => make("p", "",
    make("b", tone, percent(size)), ` ${amount(from, item.unit)} → ${amount(to, item.unit)}`, ...rest);
  if ("creep" in item) return [moved(item.creep, "bad", item.best, item.now, ", best from ", link(item.best_since))];
  if ("value" in item) return [moved(item.percent, "bad", item.expected, item.value, " at ", link(data.judged))];
  const tone = item.status === "standing" ? "bad" : item.status ? "" : "good";
  const state = [item.status || item.verdict, ...item.status === "recovered" ? [" at ", link(item.recovered_at)] : []];
  const kind = {drift: ", gradual", everything: `, ${counted(item.members, "benchmark")} together`}[item.kind] ?? "";
  return [
    moved(item.percent, tone, item.before, item.after),
    make("p", "", make("span", tone, ...state), `${kind}, probability ${item.probability.toFixed(2)}`),
    range(item),
  ];
}

const painters = new WeakMap();
const inSight = new IntersectionObserver(entries => {
  for (const {target, isIntersecting} of entries) {
    if (isIntersecting) painters.get(target)();
    else target.width = 0;  // frees its pixels
  }
}, {rootMargin: "400px"});

function card(item) {
  const canvas = make("canvas"), readout = make("p", "dim readout");
  canvas.role = "img";
  canvas.ariaLabel = `The history of ${item.benchmark}`;
  painters.set(canvas, () => plot(canvas, readout, item));
  inSight.observe(canvas);
  return make("article", "", make("h3", "", item.benchmark), ...facts(item), canvas, readout);
}

function section(items, first) {
  const cards = make("div", "cards"), button = make("button");
  const grow = count => {
    cards.append(...items.slice(cards.childElementCount, cards.childElementCount + count).map(card));
    const rest = items.length - cards.childElementCount;
    button.hidden = !rest;
    button.textContent = rest > MORE ? `Show ${MORE} more of ${rest.toLocaleString("en")}` : `Show ${rest} more`;
  };
  button.onclick = () => grow(MORE);
  grow(first);
  if (!("verdict" in items[0])) return make("section", "", cards, button);
  const total = test => items.reduce((sum, item) => sum + item.members * test(item), 0);
  const counts = ["regression", "improvement"].map(verdict => [total(item => item.verdict === verdict), verdict])
    .filter(([n]) => n).map(([n, verdict]) => counted(n, verdict));
  const standing = total(item => item.status === "standing");
  const heading = make("h2", "", link(items[0].commit), make("span", "dim", dateOf(items[0].index)),
    make("span", "", counts.join(", ")), make("span", "bad", standing ? `${standing.toLocaleString("en")} standing` : ""));
  return make("section", "", heading, cards, button);
}

let waiting = [], opening = FIRST;
function extend() {
  while (waiting.length && byId("end").getBoundingClientRect().top < 2 * innerHeight)
    byId("list").append(section(waiting.shift(), opening));
}

function show() {
  const view = byId("view").value, least = Number(byId("size").value);
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const pool = {suspects, benchmarks}[view] ?? changes.filter(c => ["all", c.status, c.verdict].includes(view));
  const items = pool.filter(item => Math.abs(item.percent ?? item.creep ?? Infinity) >= least && words.every(word =>
    item.benchmark.toLowerCase().includes(word) || item.commit?.toLowerCase().startsWith(word)));
  const stands = item => item.status === "standing";
  if (view !== "suspects" && view !== "benchmarks")
    items.sort((a, b) => stands(b) - stands(a) || Math.abs(b.severity) - Math.abs(a.severity));
  const groups = new Map();
  for (const item of items) (groups.get(item.index) ?? groups.set(item.index, []).get(item.index)).push(item);
  const place = row => byId("sort").value === "worst" ? worstFirst.get(row) : -row;
  waiting = [...groups].sort(([a], [b]) => place(a) - place(b)).map(([, group]) => group);
  opening = groups.size > 1 ? FIRST * (groups.size > 10 ? 1 : 2) : MORE;
  byId("count").value = counted(items.length, {suspects: "suspect", benchmarks: "benchmark"}[view] ?? "change");
  inSight.disconnect();
  byId("list").replaceChildren(items.length ? "" : make("h2", "dim", "Nothing to show."));
  extend();
}

function repaint() {
  inSight.disconnect();
  for (const canvas of document.querySelectorAll("canvas")) inSight.observe(canvas);
}

for (const name of ["headline", "judgement"]) byId(name).textContent = data[name];
byId("headline").className = data.failing ? "bad" : "good";
byId("adjusted").hidden = !data.adjusted;
byId("problems").hidden = !data.problems.length;
byId("problems").firstChild.textContent = counted(data.problems.length, "problem");
for (const problem of data.problems) byId("problems").lastChild.append(make("li", "", problem));
byId("filters").onsubmit = event => event.preventDefault();
byId("filters").oninput = event => event.target.id === "whole" ? repaint() : show();
addEventListener("scroll", extend);
addEventListener("resize", () => (repaint(), extend()));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
show();
