// The page of `to_html`, around its link and its boxes.
#pragma once

#include <string_view>

namespace milgrad::detail {

constexpr std::string_view graph_page_start = R"html(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>The backward pass</title><link rel="icon" href="data:,">
<style>
:root { color-scheme: light dark; --page: #f6f5f2; --card: #fff; --leaf: #e3effa; --ink: #1d2430; --soft: #5d6675;
        --line: #a9adb5; --accent: #a50f23 }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #14171c; --card: #1e232b; --leaf: #1c2f42; --ink: #e8eaee; --soft: #a0a8b5; --line: #596170;
          --accent: #ff8f7a }
}
body { margin: 0; background: var(--page); color: var(--ink); font: 14px/1.4 system-ui, sans-serif }
header, main { box-sizing: border-box; max-width: 900px; margin: 0 auto; padding: 12px; overflow-wrap: anywhere }
main { position: relative; padding-bottom: 42vh }
h1 { margin: 8px 0; font-size: 24px }
h2 { margin: 0 0 0 76px; font-size: 15px; color: var(--accent) }
p, small, dt, i, .waiting { color: var(--soft) }
section { margin: 8px 0; padding: 6px; border: 1px dashed transparent; border-radius: 10px }
section.module { border-color: var(--line) }
.row { display: grid; grid-template-columns: minmax(0, 1fr) minmax(0, 1fr); gap: 6px 28px; align-items: center;
       margin: 10px 0 22px 40px }
.leaves { display: grid; grid-template-columns: minmax(0, 1fr); gap: 6px }
.box { position: relative; padding: 6px 10px; background: var(--card); border: 1px solid var(--line); border-radius: 8px }
.leaf { background: var(--leaf) }
.now { outline: 2px solid var(--accent) }
.box:not(.complete) .grad, .complete .waiting { display: none }
.grad, .sent dd, a { color: var(--accent) }
.box .sent, .paper { display: none }
dl { display: grid; grid-template-columns: auto minmax(0, 1fr); gap: 0 10px; margin: 2px 0 0; align-items: baseline }
dd, pre { margin: 0; font: 12px/1.5 ui-monospace, monospace; white-space: pre-wrap }
summary { cursor: pointer }
svg { position: absolute; inset: 0; width: 100%; height: 100%; pointer-events: none }
#edges path { fill: none; stroke: var(--line); stroke-width: 1.5; marker-end: url(#tip) }
#edges .sending { stroke: var(--accent); stroke-width: 2.5; marker-start: url(#back); marker-end: none }
footer { position: fixed; inset: auto 0 0; padding: 10px max(12px, 50% - 430px);
         background: var(--card); border-top: 2px solid var(--accent); overflow-wrap: anywhere }
.sent { grid-template-columns: fit-content(45%) minmax(0, 1fr) }
footer p { margin: 0 0 4px }
#story { max-height: 30vh; margin-bottom: 8px; overflow: auto }
button { padding: 6px 12px; font: inherit }
#next { min-width: 5em; font-weight: bold }
@media print {
  @page { size: A4; margin: 15mm }
  :root { --page: #fff; print-color-adjust: exact }
  body { font-size: 12px }
  dd, pre { font-size: 10px }
  main { padding-bottom: 0 }
  h2 { margin-left: 0; break-after: avoid }
  nav, footer, svg, .screen, .waiting { display: none }
  .paper, .box:not(.complete) .grad { display: revert }
  .box .sent { display: grid }
  .now { outline: none }
  .row { grid-template-columns: minmax(0, 3fr) minmax(0, 2fr); gap: 6px; margin: 6px 0; break-inside: avoid }
}
@media screen and (max-width: 600px) {
  .row { grid-template-columns: minmax(0, 1fr); gap: 16px }
  .leaves { order: -1; margin-left: 64px }
  .leaves:empty { display: none }
}
</style>
<header>)html";

constexpr std::string_view graph_page_middle = R"html(<h1>The backward pass</h1>
<p>The forward pass ran from the top down. Blue boxes are parameters, and each op names its inputs by their numbers.
Backward starts at the bottom. <span class="screen">Press Start, and step through it with the buttons, or with the left and
right arrow keys.</span><span class="paper">Each op lists the gradients that it hands to its inputs.</span></p></header>
<main><svg aria-hidden="true">
<marker id="tip" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="5" markerHeight="5" orient="auto">
<path d="M0 0 8 4 0 8" style="fill: var(--line)"/></marker>
<marker id="back" viewBox="0 0 8 8" refY="4" markerWidth="4" markerHeight="4" orient="auto">
<path d="M8 0 0 4 8 8" style="fill: var(--accent)"/></marker><g id="edges"></g></svg>
)html";

constexpr std::string_view graph_page_end = R"html(</main>
<footer><div id="story" aria-live="polite"></div><button id="next">Start</button> <button id="previous">Undo</button>
<button id="last">All</button> <button id="first">Reset</button></footer>
<script>
const byId = id => document.getElementById(id), main = document.querySelector("main");
const boxes = [...main.querySelectorAll(".box")], ops = boxes.filter(box => box.matches(".op"));
const nameOf = box => box.querySelector("b").textContent;
function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// A row for each op, beside the parameters that it is the first to use. An edge is crossed at its op's step.
const edges = [];
for (const box of boxes) box.uses = [];
let section;
ops.forEach((op, place) => {
  const group = op.dataset.group;
  if (place === 0 || group !== ops[place - 1].dataset.group) {
    section = add(main, "section", {className: group ? "module" : ""});
    if (group) add(section, "h2", {textContent: group});
  }
  const row = add(section, "div", {className: "row"});
  row.append(op);
  const leaves = add(row, "div", {className: "leaves"});
  for (const part of op.querySelectorAll(".sent dt")) {
    const input = byId(part.dataset.input), repeat = input.uses.filter(edge => edge.op === op).length;
    if (input.parentNode === main) leaves.append(input);
    const path = byId("edges").appendChild(document.createElementNS("http://www.w3.org/2000/svg", "path"));
    edges.push({input, op, repeat, path, step: ops.length - place, adjacent: input === ops[place - 1]});
    input.uses.push(edges.at(-1));
  }
});

function draw() {
  const origin = main.getBoundingClientRect();
  const curves = edges.map(({input, op, repeat, adjacent}) => {
    const shift = 12 * Math.min(repeat, 2);  // An op that takes one value twice gets two arrows.
    const [a, b] = [input, op].map(box => {
      const r = box.getBoundingClientRect(), x = r.left - origin.left, y = r.top - origin.top;
      return {left: x, right: x + r.width, top: y, bottom: y + r.height, middle: y + r.height / 2 + shift};
    });
    if (adjacent) return `M${a.left + 20 + shift} ${a.bottom} V${b.top}`;
    if (a.left > b.right)
      return `M${a.left} ${a.middle} C${b.right + 8} ${a.middle} ${a.left - 8} ${b.middle} ${b.right} ${b.middle}`;
    if (op.parentNode.contains(input)) return `M${a.left} ${a.middle} Q${b.left + 44 + shift} ${a.middle} ${b.left + 44 + shift} ${b.top}`;
    const x = b.left - Math.min(64, 20 + (b.middle - a.middle) / 12);
    return `M${a.left} ${a.middle} C${x} ${a.middle} ${x} ${b.middle} ${b.left} ${b.middle}`;
  });
  edges.forEach((edge, i) => edge.path.setAttribute("d", curves[i]));
}

let step = 0;
function show(wanted, scroll = true) {
  step = Math.max(0, Math.min(ops.length, wanted));
  const now = ops[ops.length - step];
  for (const box of boxes) {
    const arrived = box.uses.filter(edge => edge.step <= step).length;
    box.classList.toggle("complete", arrived === box.uses.length);
    box.classList.toggle("now", box === now);
    box.querySelector(".waiting").textContent = arrived ? `${arrived} of ${box.uses.length} parts so far` : "not yet";
  }
  const story = byId("story");
  story.replaceChildren();
  add(story, "p", {textContent: now ? `Step ${step} of ${ops.length}: ${nameOf(now)} hands gradients to its inputs.`
                                    : `The last op has the gradient 1. There are ${ops.length} steps to go.`});
  if (now) story.append(now.querySelector(".sent").cloneNode(true));
  for (const edge of edges) edge.path.classList.toggle("sending", edge.op === now);
  byId("next").textContent = step === 0 ? "Start" : "Step";
  byId("first").disabled = byId("previous").disabled = step === 0;
  byId("last").disabled = byId("next").disabled = step === ops.length;
  if (scroll) (now ?? ops.at(-1))?.scrollIntoView({block: "center"});
  draw();
}
byId("first").onclick = () => show(0);
byId("previous").onclick = () => show(step - 1);
byId("next").onclick = () => show(step + 1);
byId("last").onclick = () => show(ops.length);
onkeydown = ({key}) => {
  if (key === "ArrowRight" || key === "ArrowLeft") show(step + (key === "ArrowRight" ? 1 : -1));
};
new ResizeObserver(draw).observe(main);
show(0, false);
</script></html>
)html";

}  // namespace milgrad::detail
