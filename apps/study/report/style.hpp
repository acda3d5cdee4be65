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
.cards > * { flex: 1 1 170px; box-sizing: border-box; padding: 14px 16px; background: var(--card);
             border: 1px solid var(--line); border-radius: 10px; break-inside: avoid }
.cards { --third: calc((100% - 29px) / 3); --chart: var(--third) }
@media (max-width: 1000px) { .cards { --chart: calc((100% - 15px) / 2) } }
@media (max-width: 600px) { .cards { --third: calc((100% - 15px) / 2); --chart: 100% } }
.cards > .figure { flex: 0 0 var(--third) }
.cards > .chart { flex: 0 0 var(--chart) }
.cards > .matrix { flex: 0 1 auto; min-width: var(--chart) }
.cards > .table { flex: 0 1 auto; min-width: min(100%, 553px) }
.cards > .map { flex-grow: 0; flex-basis: 260px }
.cards > article { flex: 1 1 440px }
.cards > .wide { flex-basis: 100% }
.figure b { display: block; font-size: 30px; line-height: 1.2 }
.figure small { display: block; font-size: 0.87em; line-height: 1.4 }
.remarks { margin-top: 12px }
figcaption { font-weight: 600; margin-bottom: 6px }
svg { fill: var(--soft); font-size: 12px }
svg .axis { stroke: var(--soft) }
a { color: var(--accent) }
/* A card is never narrower than its table. Only on a phone does a table scroll. */
@media screen and (max-width: 760px) { .cards > *, .row > * { min-width: 0 } .table { overflow-x: auto } }
table { border-collapse: collapse; font-size: 14px; width: 100% }
table + table { margin-top: 16px }
th, td { padding: 3px 6px; border-bottom: 1px solid var(--line); text-align: right; white-space: nowrap }
th:first-child, td:first-child, .words { text-align: left }
.short { white-space: normal; overflow-wrap: normal }
.long { white-space: normal; min-width: 7.5em; max-width: 28em }
th { border-bottom: 2px solid var(--soft); vertical-align: bottom }
tr:last-child td { border-bottom: 0 }
@media screen and (min-width: 1160px) { .cards > .table :is(th, td) { padding: 5px 12px } }
tr:hover td { background: #8881 }
td i { display: inline-block; width: 11px; height: 11px; margin-right: 7px; border-radius: 2px }
.key { display: flex; max-width: 640px; font-size: 12px; text-align: center }
.key span { flex: 1 1 0; min-width: 0; border-top: 14px solid; white-space: nowrap }
@media (max-width: 600px) { .key span:nth-child(even) { color: transparent } }
.cards > .epochs { flex-basis: 100% }
.cards > .epochs table { table-layout: fixed; min-width: 640px }
.cards > .table.epochs :is(th, td) { padding-inline: 1px; text-align: center; white-space: normal }
.epochs th { vertical-align: top }
.epochs th:is(:first-child, :last-child) { vertical-align: bottom }
.epochs img { max-width: 48px; margin: auto }
.epochs small { font-weight: 400 }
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
  h1 { font-size: 22px }
  table { font-size: 11px }
  th, td { padding-inline: 4px }
  tr { break-inside: avoid }
  .cards > .table { flex-grow: 1 }
  h2, h2 + p { break-after: avoid }
  ::details-content { content-visibility: visible }
}
.target small { color: var(--accent); font-weight: 700 }
)";

}  // namespace milgrad::app
