// Runs in the report's page: the three tables, and how each of their columns is sorted and drawn.

const VERDICT_ORDER = [
  'overused',
  'underused',
  'balanced',
  'takes-no-pods',
  'not-ready',
  'unmeasured',
  'no-thresholds',
];
const MOST_LANDINGS = 2;

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const link = (text, query = text) => element('a', { href: `#${new URLSearchParams({ q: query })}` }, text);
const note = (...children) => element('small', {}, ...children);
const mark = (text) => element('span', { className: `mark ${text}` }, text);

/** [0, 1, 2, 6] becomes "1–3, 7". */
function formatRanges(indexes) {
  const ranges = [];
  for (const index of indexes) {
    if (ranges.at(-1)?.to === index) ranges.at(-1).to++;
    else ranges.push({ from: index + 1, to: index + 1 });
  }
  return ranges.map(({ from, to }) => (from === to ? from : `${from}–${to}`)).join(', ');
}

/** A long list unfolds on a screen. On paper it follows the table. */
function drawLandings({ nodes, landings }, row, words) {
  const indexes = landings[row.landings];
  const names = indexes.map((index) => nodes[index].name);
  const drawNode = (name, i) => element('div', { className: 'landing' }, i > 0 && 'or ', link(name));
  if (names.length <= MOST_LANDINGS) return [...names.map(drawNode), !row.isPredicted && note('seen to land there')];

  const all = element('details', { className: 'screen' }, element('summary', {}, `any of ${names.length} nodes`));
  const unfold = () => all.append(...names.map(drawNode));
  all.addEventListener('toggle', unfold, { once: true });
  const sought = names.filter((name) => words.includes(name.toLowerCase()));
  const printed = element('div', { className: 'paper' }, `any of ${names.length} nodes (list ${row.landings + 1})`);
  return [all, printed, ...sought.map((name) => note('such as ', link(name)))];
}

/** The long lists go by the nodes' numbers, or they would take pages. */
function drawLandingLists({ landings }, rows) {
  const ids = [...new Set(rows.map((row) => row.landings))].filter((id) => landings[id].length > MOST_LANDINGS);
  const lists = ids
    .sort((a, b) => a - b)
    .map((id) => element('p', {}, `List ${id + 1}: ${formatRanges(landings[id])}`));
  const title = element('h2', {}, 'Lists of landings ', note('by the numbers in the table of nodes'));
  return ids.length > 0 && element('div', { className: 'appendix' }, title, ...lists);
}

function drawMeter({ before, after, low, high }, top) {
  const part = (className, from, to) => {
    const made = element('i', { className });
    Object.assign(made.style, { left: `${(100 * from) / top}%`, width: `${(100 * (to - from)) / top}%` });
    return made;
  };
  const meter = element(
    'div',
    { className: 'meter' },
    part('stays', 0, Math.min(before, after)),
    after < before && part('freed', after, before),
    after > before && part('added', before, after),
    low !== undefined && part('low', low, low),
    high !== undefined && part('high', high, high),
  );
  return [before === after ? `${before}%` : `${before}% → ${after}%`, meter];
}

const podNames = ({ namespace, name, workload, node, strategy }) => {
  const workloadName = workload.slice(workload.indexOf('/') + 1);
  return [`${namespace}/${name}`, namespace, name, workload, workloadName, node, strategy];
};

const podColumn = {
  title: 'Pod',
  key: ({ namespace, name }) => `${namespace}/${name}`,
  draw: ({ namespace, name, workload }) => [`${namespace}/${name}`, note(link(workload, `${namespace} ${workload}`))],
};
const nodeColumn = (title) => ({ title, key: ({ node }) => node, draw: ({ node }) => [node && link(node)] });
const whyColumn = {
  title: 'Why',
  key: ({ strategy }) => strategy,
  draw: ({ strategy, why }) => [`It ${why}`, note(link(strategy))],
};
const verdictColumn = (title, moment) => ({
  title,
  key: (row) => VERDICT_ORDER.indexOf(row[moment]),
  draw: (row) => [mark(row[moment]), ...(moment === 'after' ? row.marks.map(mark) : [])],
});

/** `filter` gives the values by which a table's own buttons narrow it. `order` is the column that it starts sorted by. */
export const tablesOf = (data) => [
  {
    id: 'evictions',
    title: 'Evictions',
    rows: data.evictions,
    namesOf: (row) => [...podNames(row), row.outcome, ...row.marks],
    filter: (row) => [row.outcome, ...row.marks],
    drawAppendix: (rows) => drawLandingLists(data, rows),
    columns: [
      podColumn,
      {
        title: 'Outcome',
        key: ({ outcome, wave = '' }) => `${outcome} ${wave}`,
        draw: ({ outcome, marks, wave }) => [...[outcome, ...marks].map(mark), wave && note(`wave ${wave}`)],
      },
      nodeColumn('From'),
      {
        title: 'To',
        key: (row) => data.nodes[data.landings[row.landings][0]]?.name ?? '',
        draw: (row, words) => drawLandings(data, row, words),
      },
      whyColumn,
    ],
  },
  {
    id: 'held',
    title: 'Held',
    note: data.unlisted > 0 && `DaemonSet and static pods are counted, not listed: ${data.unlisted} more.`,
    rows: data.held,
    namesOf: (row) => [...podNames(row), row.rule],
    filter: ({ rule }) => [rule],
    columns: [
      podColumn,
      { title: 'Rule', key: ({ rule }) => rule, draw: ({ rule }) => [mark(rule)] },
      nodeColumn('Node'),
      { title: 'To release', key: ({ setting = '' }) => setting, draw: ({ setting }) => [setting] },
      whyColumn,
    ],
  },
  {
    id: 'nodes',
    title: 'Nodes',
    rows: data.nodes,
    namesOf: ({ name, place, before, marks }) => [name, place, ...place.split('/'), before, ...marks],
    filter: ({ before, after, marks }) => [before, ...(after === 'overused' ? ['overused after'] : []), ...marks],
    order: 'Verdict',
    columns: [
      {
        title: 'Node',
        key: ({ name }) => name,
        draw: ({ index, name, place }) => [
          element('b', { className: 'paper' }, `${index + 1}. `),
          link(name),
          place && note(`in ${place}`),
        ],
      },
      verdictColumn('Verdict', 'before'),
      verdictColumn('After', 'after'),
      ...data.gauges.map(({ title, readings, top }) => ({
        title,
        // The fullest node comes first.
        key: ({ index }) => -(readings[index]?.before ?? -1),
        draw: ({ index }) => (readings[index] ? drawMeter(readings[index], top) : []),
      })),
    ],
  },
];
