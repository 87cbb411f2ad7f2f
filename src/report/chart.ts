// One gauge as a picture. A few nodes get a row each, and many get a column each.
import { groupBy } from '../model/collections.ts';
import type { NodeSummary } from '../plan/result.ts';
import { html, searchLink } from './escape.ts';
import type { Gauge, Reading } from './gauges.ts';

const MOST_ROWS = 24;
/** Past this many columns, neighbours share a tooltip. */
const MOST_TOOLTIPS = 500;

type Bar = Reading & { readonly name: string };

const change = ({ before, after }: Reading) => (before === after ? `${before}%` : `${before}% → ${after}%`);
const thresholdsKey = ({ low, high }: Reading) => `${low} ${high}`;

/** Bars stand side by side, each one unit wide and as high as its percentage. */
function shapes(bars: readonly Bar[], width: number): string {
  const layer = (name: string, span: (bar: Bar) => [from: number, to: number]) => {
    const boxes = bars.map(span).map(([from, to], i) => (to > from ? `M${i} ${from}V${to}h${width}V${from}z` : ''));
    return `<path class="${name}" d="${boxes.join('')}"/>`;
  };
  const threshold = (edge: 'low' | 'high') => {
    const steps = bars.map((bar, i) => {
      if (bar[edge] === undefined) return '';
      return bars[i - 1]?.[edge] === bar[edge] ? 'h1' : `M${i} ${bar[edge]}h1`;
    });
    return `<path class="${edge}" d="${steps.join('')}"/>`;
  };
  return [
    layer('stays', ({ before, after }) => [0, Math.min(before, after)]),
    layer('freed', ({ before, after }) => [after, before]),
    layer('added', ({ before, after }) => [before, after]),
    threshold('low'),
    threshold('high'),
  ].join('');
}

function rows(bars: readonly Bar[], top: number): string {
  const row = (bar: Bar) =>
    `<div class="bar"><a href="${searchLink(bar.name)}">${html(bar.name)}</a><span>${change(bar)}</span>
<svg viewBox="0 0 ${top} 1" preserveAspectRatio="none" aria-hidden="true"><g transform="matrix(0 1 1 0 0 0)">${shapes([bar], 1)}</g></svg></div>`;
  return bars.map(row).join('');
}

function columns(bars: readonly Bar[], top: number): string {
  const step = Math.ceil(bars.length / MOST_TOOLTIPS);
  const tooltips = bars.flatMap((bar, i) => {
    if (i % step > 0) return [];
    const title = `${html(bar.name)}: ${change(bar)}${step > 1 ? ', and its neighbours in this chart' : ''}`;
    return `<a href="${searchLink(bar.name)}" tabindex="-1"><rect x="${i}" width="${step}" height="${top}"><title>${title}</title></rect></a>`;
  });
  const ranked = bars.toSorted((a, b) => b.before - a.before);
  const named = (label: string, bar: Bar) =>
    `<div>${label}: <a href="${searchLink(bar.name)}">${html(bar.name)}</a>, ${change(bar)}</div>`;
  return `<svg class="columns" viewBox="0 0 ${bars.length} ${top}" preserveAspectRatio="none" aria-hidden="true">
<g transform="matrix(1 0 0 -1 0 ${top})">${shapes(bars, bars.length > 100 ? 1 : 0.85)}</g>${tooltips.join('')}</svg>
<div class="dim"><small>Each column is a node. The scale ends at ${Math.round(top)}%.</small>${named('Fullest', ranked[0]!)}${named('Emptiest', ranked.at(-1)!)}</div>`;
}

/** Thresholds are named under the chart, where they cannot cover each other. */
function legend({ low, high }: Reading): string {
  const under = low === undefined ? '' : `<span><i class="low"></i>underused up to ${low}%</span>`;
  const over = high === undefined ? '' : `<span><i class="high"></i>overused above ${high}%</span>`;
  return `<div class="legend">${under}${over}</div>`;
}

export function renderChart({ title, meaning, readings, top }: Gauge, nodes: readonly NodeSummary[]): string {
  const all = readings.flatMap((reading, i): Bar[] => (reading ? [{ ...reading, name: nodes[i]!.name }] : []));
  // Nodes that have the same thresholds, as those of one pool do, stay together.
  const groups = [
    ...groupBy(
      all.toSorted((a, b) => b.before - a.before),
      thresholdsKey,
    ).values(),
  ];
  const bars = groups.flat();
  return `<figure><figcaption><b>${html(title)}</b> <small>${meaning}</small></figcaption>
${bars.length <= MOST_ROWS ? rows(bars, top) : columns(bars, top)}
${groups.map(([first]) => legend(first!)).join('')}</figure>`;
}
