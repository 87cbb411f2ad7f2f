import { createHash } from 'node:crypto';
import { fullName } from '../model/pod.ts';
import type { RunResult } from '../plan/outcome.ts';
import { renderCharts, resourcesOf } from './chart.ts';
import { html, plain } from './escape.ts';
import script from './page/script.js?raw';
import style from './page/style.css?raw';
import {
  byUrgency,
  destinationOf,
  headline,
  heldByRule,
  nodeLabeller,
  placeOf,
  whyEvicted,
  whyHeld,
} from './summary.ts';

const digest = (source: string) => `'sha256-${createHash('sha256').update(source).digest('base64')}'`;

function tablesOf(result: RunResult) {
  const label = nodeLabeller(result);
  const resources = resourcesOf(result);
  const change = (before?: number, after?: number) =>
    typeof before !== 'number' ? '' : before === after ? `${before}%` : `${before}% → ${after}%`;
  const tables = [
    {
      title: 'Evictions',
      columns: ['Pod', 'From', 'To', 'Strategy', 'Outcome', 'Why'],
      rows: byUrgency(result.evictions).map((eviction) => {
        const { pod, strategy, outcome } = eviction;
        return [
          fullName(pod),
          label(pod.nodeName),
          destinationOf(eviction, label),
          strategy,
          outcome,
          whyEvicted(eviction),
        ];
      }),
    },
    {
      title: 'Held',
      columns: ['Pod', 'Node', 'Strategy', 'Rule', 'Why'],
      rows: result.held.map((held) => [
        fullName(held.pod),
        label(held.pod.nodeName),
        held.strategy,
        held.rule,
        whyHeld(held),
      ]),
    },
    {
      title: 'Nodes',
      columns: ['Node', 'Region and zone', ...resources, 'State'],
      rows: result.nodes.map((node) => [
        node.name,
        placeOf(node),
        ...resources.map((resource) => change(node.before[resource], node.after[resource])),
        `${node.ready ? 'Ready' : 'not Ready'}${node.cordoned ? ', cordoned' : ''}`,
      ]),
    },
  ];
  return tables.map((table) => ({ ...table, rows: table.rows.map((row) => row.map(plain)) }));
}

const list = (title: string, items: readonly string[]) =>
  items.length > 0 ? `<h2>${title}</h2><ul>${items.map((item) => `<li>${html(item)}</li>`).join('')}</ul>` : '';

/** One page that loads nothing, and whose policy lets only its own script run. */
export function renderHtml(result: RunResult): string {
  const charts = renderCharts(result);
  const strategies = result.strategies.map(
    ({ profile, strategy, evictions, held, note }) =>
      `${profile} / ${strategy}: ${note ?? `${evictions} planned, ${held} held`}`,
  );
  const rules = heldByRule(result.held).map(({ rule, pods, meaning }) => `${rule} (${pods.length}): ${meaning}`);
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${digest(style)}; script-src ${digest(script)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>deschedule report</title>
<style>${style}</style>
<h1>${html(headline(result))}</h1>
<div class="dim">deschedule, ${new Date(result.now).toISOString().replace(/\.\d+/, '')}</div>
${result.stopped ? `<p class="stopped">Stopped early: ${html(result.stopped)}</p>` : ''}
${list('Warnings', result.warnings)}
${charts && `<h2>Nodes before and after the plan <small>fullest first<i class="stays"></i>stays<i class="freed"></i>freed<i class="added"></i>added</small></h2><div class="charts">${charts}</div>`}
${list('Strategies', strategies)}
${list('Why pods were held', rules)}
<noscript><p>The tables of pods and nodes need JavaScript.</p></noscript>
<main><input type="search" placeholder="Filter by pod, node, zone, strategy, rule or reason" aria-label="Filter"></main>
<script type="application/json" id="data">${JSON.stringify(tablesOf(result)).replaceAll('<', '\\u003c')}</script>
<script>${script}</script>
</html>
`;
}
