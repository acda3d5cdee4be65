#pragma once

#include <string_view>

namespace milgrad::app {

constexpr std::string_view report_style = R"(
:root { color-scheme: light dark; --page: #f6f5f2; --card: #fff; --ink: #1d2430; --soft: #5d6675; --line: #e0dfda; --accent: #a50f23 }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #14171c; --card: #1e232b; --ink: #e8eaee; --soft: #a0a8b5; --line: #363d49; --accent: #ff8f7a }
}
body { max-width: 1120px; margin: 0 auto; padding: 32px 20px; background: var(--page); color: var(--ink);
       font: 15px/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums; overflow-wrap: anywhere;
       print-color-adjust: exact }
h1 { margin: 0; font-size: 28px }
h2 { margin: 36px 0 4px; font-size: 20px }
h3 { margin: 0; font-size: 15px }
p, small, footer { color: var(--soft) }
p { margin: 4px 0 10px }
figure { margin: 0 }
footer, details { margin-top: 32px }
.notice { margin: 12px 0; padding: 10px 14px; border-left: 4px solid #e69f00; background: #e69f0022; color: var(--ink) }
.cards { display: flex; flex-wrap: wrap; gap: 14px; margin-top: 14px }
.cards > * { flex: 1 1 170px; min-width: 0; box-sizing: border-box; padding: 14px 16px; background: var(--card);
             border: 1px solid var(--line); border-radius: 10px; break-inside: avoid }
.cards > .chart { flex: 1 1 300px; max-width: 553px }
.cards > .table { flex: 0 1 auto; min-width: min(100%, 553px) }
.cards > article { flex: 1 1 440px }
.cards > .wide { flex-basis: 100% }
.figure b { display: block; font-size: 30px; line-height: 1.2 }
figcaption { font-weight: 600; margin-bottom: 6px }
svg { fill: var(--soft); font-size: 12px }
svg .axis { stroke: var(--soft) }
a { color: var(--accent) }
.table { overflow-x: auto }
table { border-collapse: collapse; font-size: 14px; width: 100% }
th, td { padding: 3px 8px; border-bottom: 1px solid var(--line); text-align: right; white-space: nowrap }
th:first-child, td:first-child, .words { text-align: left }
th, .words { white-space: normal; overflow-wrap: normal }
td.words { min-width: 8em; overflow-wrap: anywhere }
th { border-bottom: 2px solid var(--soft); vertical-align: bottom }
tr:last-child td { border-bottom: 0 }
@media screen and (min-width: 601px) { .cards > .table :is(th, td) { padding: 5px 12px } }
tr:hover td { background: #8881 }
td i { display: inline-block; width: 11px; height: 11px; margin-right: 7px; border-radius: 2px }
.key { display: flex; max-width: 640px; font-size: 12px; text-align: center }
.key span { flex: 1 1 0; min-width: 0; border-top: 14px solid; white-space: nowrap }
@media (max-width: 600px) { .key span:nth-child(even) { color: transparent } }
.cards > .epochs { flex-basis: 100% }
.epochs img { width: 48px; margin: auto }
.epochs th, .epochs td { text-align: center }
article p { font-size: 13px }
em { margin-left: 6px; padding: 1px 9px; border-radius: 10px; color: #fff; font-size: 12px; font-style: normal }
.right { background: #00795a }
.wrong { background: #b8420a }
.row { display: flex; flex-wrap: wrap; gap: 16px }
.row > .table { flex: 1 1 auto }
img { display: block; width: 100%; image-rendering: pixelated }
.strip { flex-basis: 100% }
.strip img { height: 18px }
.map { flex: 1 1 170px }
.map img { height: 240px; object-fit: contain }
.tissue { flex: 1 1 40% }
.tissue img { image-rendering: auto }
.map small, .tissue small { display: block; text-align: center }
.instances { display: flex; flex-basis: 100%; flex-wrap: wrap; gap: 6px }
.instances figure { width: 70px; text-align: center; font-size: 12px; line-height: 1.35 }
.large figure { width: 146px }
.instances div { border: 4px solid; border-radius: 5px }
.instances u { display: block; height: 5px; margin: 3px 0; background: var(--soft) }
.instances b, .instances span, .instances small { display: block; font-size: 12px }
@media print {
  body { padding: 0; background: none; font-size: 12px }
  table { font-size: 11px }
  h2, h2 + p { break-after: avoid }
  ::details-content { content-visibility: visible }
}
.target small { color: var(--accent); font-weight: 700 }
)";

}  // namespace milgrad::app
