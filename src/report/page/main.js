// Runs in the report's page. What is searched, filtered and sorted is kept in the address, so links and Back work.
/* global createSearch, wordsOf, whyNotListed, element, tablesOf */

const FIRST_ROWS = 25;
const data = JSON.parse(document.getElementById('data').textContent);
const tables = tablesOf(data);
const main = document.querySelector('main');
const input = document.querySelector('input');
const collator = new Intl.Collator('en', { numeric: true });
const compare = (a, b) => (typeof a === 'number' ? a - b : collator.compare(a, b));

let search;
let isPrinting = false;
/** The keys of one search make one step of the history. */
let isTyping = false;

const currentView = () => new URLSearchParams(location.hash.slice(1));

function changeView(key, value, { replace = false } = {}) {
  const view = currentView();
  if (value) view.set(key, value);
  else view.delete(key);
  history[replace ? 'replaceState' : 'pushState'](null, '', `#${view}`);
  draw();
}

/** A button that sets one part of the view. It keeps the focus, though the table is drawn anew. */
function button(label, key, value, properties) {
  const id = `${key} ${label.replace(/ \d+$/, '')}`;
  const onclick = () => {
    changeView(key, value);
    document.getElementById(id)?.focus();
  };
  return element('button', { id, onclick, ...properties }, label);
}

function drawFilters(table, rows, chosen) {
  const counts = new Map(chosen ? [[chosen, 0]] : []);
  for (const value of rows.flatMap(table.filter)) counts.set(value, (counts.get(value) ?? 0) + 1);
  const buttons = [...counts].map(([value, count]) =>
    button(`${value} ${count}`, table.id, value === chosen ? '' : value, { ariaPressed: `${value === chosen}` }),
  );
  return (counts.size > 1 || chosen) && element('div', { className: 'filters' }, ...buttons);
}

/** `order` is a column's title, with a minus before it for the reverse. */
function sorted(table, rows, order) {
  const column = table.columns.find(({ title }) => order === title || order === `-${title}`);
  if (!column) return rows;
  const sign = order === column.title ? 1 : -1;
  return rows.toSorted((a, b) => sign * compare(column.key(a), column.key(b)));
}

function drawHead(table, order) {
  const cells = table.columns.map(({ title }) => {
    const ariaSort = order === title ? 'ascending' : order === `-${title}` ? 'descending' : 'none';
    return element('th', { ariaSort }, button(title, `${table.id}-sort`, order === title ? `-${title}` : title));
  });
  return element('thead', {}, element('tr', {}, ...cells));
}

function drawRow(table, row, words) {
  const cells = table.columns.map((column) => {
    const content = column.draw(row, words).filter(Boolean);
    const cell = element('td', {}, content.length > 0 && element('div', {}, ...content));
    cell.dataset.title = column.title;
    return cell;
  });
  return element('tr', {}, ...cells);
}

function drawTable(table, found, view, words) {
  const chosen = view.get(table.id);
  const order = view.get(`${table.id}-sort`) ?? table.order;
  const rows = sorted(table, chosen ? found.filter((row) => table.filter(row).includes(chosen)) : found, order);
  const shown = isPrinting || view.has(`${table.id}-all`) ? rows : rows.slice(0, FIRST_ROWS);
  const body = element('tbody');
  for (const row of shown) body.append(drawRow(table, row, words));
  const size = rows.length === table.rows.length ? `${rows.length}` : `${rows.length} of ${table.rows.length}`;
  return element(
    'section',
    { id: table.id },
    element('h2', {}, `${table.title} `, element('small', {}, size)),
    table.note && element('p', { className: 'dim' }, table.note),
    drawFilters(table, found, chosen),
    rows.length > 0 && element('table', {}, drawHead(table, order), body),
    isPrinting && table.drawAppendix?.(rows),
    shown.length < rows.length && button(`Show all ${rows.length}`, `${table.id}-all`, 'yes', { className: 'more' }),
  );
}

/** A pod that only comes up in the reasons of others is not listed either. */
function isMiss([word, ...others], found) {
  if (others.length > 0 || !word.includes('/')) return found.every((rows) => rows.length === 0);
  const isNamed = (table, row) => table.namesOf(row).some((name) => name.toLowerCase().includes(word));
  return !tables.some((table, i) => found[i].some((row) => isNamed(table, row)));
}

function draw() {
  const view = currentView();
  const query = view.get('q') ?? '';
  const words = wordsOf(query);
  if (input.value !== query) input.value = query;
  if (words.length > 0) search ??= createSearch(data, tables);
  const found = tables.map((table) => (words.length > 0 ? search(table, words) : table.rows));

  const answer = words.length > 0 && isMiss(words, found) ? whyNotListed(data, query.trim()) : '';
  document.getElementById('answer').textContent = answer;
  for (const section of main.querySelectorAll('section')) section.remove();
  main.append(...tables.map((table, i) => drawTable(table, found[i], view, words)));
}

function follow() {
  isTyping = false;
  draw();
  if (input.value) main.scrollIntoView();
}

function setPrinting(value) {
  if (isPrinting === value) return;
  isPrinting = value;
  draw();
  for (const details of document.querySelectorAll('details:not(.screen)')) details.open = value;
}

// These are buttons, since the address holds the view and cannot also point to a place.
const jump = (label, onclick) => element('button', { onclick }, label);
document.querySelector('nav').append(
  jump('Search', () => input.focus()),
  ...tables.map(({ id, title }) => jump(title, () => document.getElementById(id).scrollIntoView())),
);
input.addEventListener('input', () => {
  changeView('q', input.value, { replace: isTyping });
  isTyping = true;
});
input.addEventListener('change', () => (isTyping = false));
addEventListener('hashchange', follow);

// Chromium says that the medium is not print just after beforeprint, which is when it counts the pages.
const onPaper = matchMedia('print');
let isInPrintJob = false;
const followMedium = () => setPrinting(isInPrintJob || onPaper.matches);
for (const type of ['beforeprint', 'afterprint'])
  addEventListener(type, () => {
    isInPrintJob = type === 'beforeprint';
    followMedium();
  });
onPaper.addEventListener('change', followMedium);
follow();
followMedium();
