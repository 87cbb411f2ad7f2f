/* oxlint-disable import/default -- an import with ?raw gives the file's text */
import { createHash } from 'node:crypto';
import { renderChart } from './chart.ts';
import { html, searchLink } from './escape.ts';
import { gaugesOf, POD_COUNT, type Gauge } from './gauges.ts';
import { renderPageData } from './page-data.ts';
import columnsScript from './page/columns.js?raw';
import mainScript from './page/main.js?raw';
import searchScript from './page/search.js?raw';
import style from './page/style.css?raw';
import type { Report } from './report.ts';
import { formatTime, headline, heldByRule } from './summary.ts';
import { furtherTopics, leadingTopics, warningTopics, type Topic } from './topics.ts';
import { formatTotal, groupName, totalsOf, type GroupTotal } from './totals.ts';

/** The page gets them as one module, in which each sees what the earlier ones export. */
const script = [searchScript, columnsScript, mainScript].join('\n');
const MOST_UNFOLDED = 6;

const digest = (source: string) => `'sha256-${createHash('sha256').update(source).digest('base64')}'`;
const link = (text: string, query = text) => `<a href="${searchLink(query)}">${html(text)}</a>`;

/** The first few items, and the rest one press away. */
function list(items: readonly string[]): string {
  const render = (some: readonly string[]) => `<ul>${some.map((item) => `<li>${item}</li>`).join('')}</ul>`;
  if (items.length <= MOST_UNFOLDED + 1) return items.length > 0 ? render(items) : '';
  const rest = items.slice(MOST_UNFOLDED);
  return `${render(items.slice(0, MOST_UNFOLDED))}<details><summary>Show the other ${rest.length}</summary>${render(rest)}</details>`;
}

const topic = ({ title, tone, text, items = [], areNames }: Topic) =>
  `<div class="topic ${tone ?? ''} ${areNames ? 'names' : ''}"><b>${title}:</b> ${text}${list(items.map(html))}</div>`;

const tally = (name: string, amount: string, note?: string) =>
  `<span>${name}</span><span>${amount}</span>${note ? `<small>${html(note)}</small>` : ''}`;

function totals(report: Report): string {
  const { strategies, namespaces, workloads, hasManyProfiles } = totalsOf(report);
  const verb = report.dryRun ? 'to evict' : 'evicted';
  const ofGroup = (group: GroupTotal) => {
    const name = link(groupName(group), `${group.namespace} ${group.workload ?? ''}`.trim());
    const mark = group.outages > 0 ? ' <span class="mark outage">outage</span>' : '';
    return tally(name + mark, `${formatTotal(report, group)} ${verb}`);
  };
  const panels = {
    'By strategy': strategies.map((total) => {
      const name = link(total.strategy) + (hasManyProfiles ? ` in ${html(total.profile)}` : '');
      return tally(name, `${formatTotal(report, total)} ${verb}, ${total.held} held`, total.note);
    }),
    'By namespace': namespaces.map(ofGroup),
    'By workload': workloads.map(ofGroup),
  };
  const drawn = Object.entries(panels).map(([title, items]) =>
    items.length > 0 ? `<div><h2>${title}</h2>${list(items)}</div>` : '',
  );
  return strategies.length > 0
    ? `<div class="totals">${drawn.join('')}</div>`
    : '<p>The policy enables no strategy.</p>';
}

function heldRules({ held }: Report): string {
  const items = heldByRule(held).map(({ rule, meaning, total, listed }) =>
    listed.length > 0 ? tally(link(rule), `${total}`, meaning) : tally(rule, `${total}`, `${meaning} (not listed)`),
  );
  return items.length > 0 ? `<div class="rules"><h2>Why pods were held</h2>${list(items)}</div>` : '';
}

function charts({ nodes, dryRun }: Report, gauges: readonly Gauge[]): string {
  // The number of pods is rarely what fills a node. The table of nodes has it in any case.
  const telling = gauges.filter(
    ({ title, readings }) =>
      title !== POD_COUNT || readings.some((it) => it && (it.low !== undefined || it.before > 50)),
  );
  if (telling.length === 0) return '';
  const keys = ['stays', 'freed', 'added'].map((name) => `<span><i class="${name}"></i>${name}</span>`);
  return `<h2>Nodes before and after the ${dryRun ? 'plan' : 'run'} <small class="legend">${keys.join('')}</small></h2>
<div class="charts">${telling.map((gauge) => renderChart(gauge, nodes)).join('\n')}</div>`;
}

/** One page that loads nothing, and whose policy lets only its own script run. */
export function renderHtml(report: Report): string {
  const { about, baseline } = report;
  const gauges = gaugesOf(report);
  const against = baseline ? `, against <b>${html(baseline.policy)}</b>,` : '';
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${digest(style)}; script-src ${digest(script)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>deschedule: ${html(about.policy)} on ${html(about.cluster)}</title>
<style>${style}</style>
<header>
<h1>${html(headline(report))}</h1>
<p class="dim">Policy <b>${html(about.policy)}</b>${against} on <b>${html(about.cluster)}</b> at <time>${formatTime(report.now)}</time></p>
<nav></nav>
</header>
<div class="topics">${leadingTopics(report).map(topic).join('\n')}</div>
${totals(report)}
<div class="topics">${[...furtherTopics(report), ...warningTopics(report)].map(topic).join('\n')}</div>
${charts(report, gauges)}
${heldRules(report)}
<noscript><p>The tables of pods and nodes need JavaScript.</p></noscript>
<main>
<input type="search" placeholder="Find a pod, workload, node or rule" aria-label="Search">
<p id="answer" role="status"></p>
</main>
<script type="application/json" id="data">${renderPageData(report, gauges)}</script>
<script type="module">${script}</script>
</html>
`;
}
