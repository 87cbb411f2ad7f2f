import type { RunResult } from '../plan/outcome.ts';
import { html } from './escape.ts';

const WIDTH = 1000;
const HEIGHT = 100;
/** Up to this many nodes, each has a gap beside it and a tooltip. */
const FEW_NODES = 120;

const round = (value: number) => +value.toFixed(2);

/** One resource as a picture: a bar for each node, fullest first, with what the plan frees and adds. */
function chart(result: RunResult, resource: string): string {
  const bars = result.nodes
    .filter(({ before }) => Object.hasOwn(before, resource))
    .map(({ name, before, after }) => ({ name, before: before[resource]!, after: after[resource]! }))
    .sort((a, b) => b.before - a.before);
  const top = bars.reduce((most, { before, after }) => Math.max(most, before, after), 100);
  const y = (percent: number) => round(HEIGHT * (1 - percent / top));
  const step = WIDTH / bars.length;
  const isFew = bars.length <= FEW_NODES;
  const width = round(isFew ? step * 0.86 : step + 0.01);
  const layer = (name: string, span: (bar: (typeof bars)[number]) => [from: number, to: number]) => {
    const boxes = bars
      .map(span)
      .map(([from, to], i) => (to > from ? `M${round(i * step)} ${y(from)}V${y(to)}h${width}V${y(from)}z` : ''));
    return `<path class="${name}" d="${boxes.join('')}"/>`;
  };
  const tooltips = (isFew ? bars : []).map(
    ({ name, before, after }, i) =>
      `<rect x="${round(i * step)}" width="${width}" height="${HEIGHT}"><title>${html(name)}: ${before}% to ${after}%</title></rect>`,
  );

  const lines = result.strategies.flatMap(({ thresholds }) =>
    (['low', 'high'] as const).flatMap((edge) => {
      const percent = thresholds?.basis === 'requests' ? thresholds[edge]?.[resource] : undefined;
      return typeof percent === 'number' ? [{ name: edge === 'low' ? 'threshold' : 'target', percent }] : [];
    }),
  );
  const labels = lines.map(
    ({ name, percent }) => `<text x="4" y="${y(percent)}%" dy="-4">${name} ${+percent.toFixed(1)}%</text>`,
  );
  return `<figure><figcaption>${html(resource)} <small>requests, 0 to ${Math.round(top)}% of allocatable</small></figcaption>
<svg role="img" aria-label="${html(resource)} of each node, before and after">
<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" preserveAspectRatio="none">
${layer('stays', ({ before, after }) => [0, Math.min(before, after)])}
${layer('freed', ({ before, after }) => [after, before])}
${layer('added', ({ before, after }) => [before, after])}
${lines.map(({ percent }) => `<line x2="${WIDTH}" y1="${y(percent)}" y2="${y(percent)}"/>`).join('')}${tooltips.join('')}
</svg>${labels.join('')}</svg></figure>`;
}

export const resourcesOf = ({ nodes }: RunResult): string[] => [
  ...new Set(nodes.flatMap(({ before }) => Object.keys(before))),
];

export const renderCharts = (result: RunResult): string =>
  resourcesOf(result)
    .map((resource) => chart(result, resource))
    .join('\n');
