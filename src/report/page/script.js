// Runs in the report's page. It shows a screenful of each table at a time, so a large cluster stays quick.
const PAGE_SIZE = 100;
const filter = document.querySelector('input');

function add(parent, tag, text = '') {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

const views = JSON.parse(document.getElementById('data').textContent).map(({ title, columns, rows }) => {
  const section = add(document.querySelector('main'), 'section');
  section.id = title.toLowerCase();
  const counter = add(add(section, 'h2', `${title} `), 'small');
  const table = add(section, 'table');
  const head = add(add(table, 'thead'), 'tr');
  for (const column of columns) add(head, 'th', column);
  const body = add(table, 'tbody');
  const more = add(section, 'button', 'Show more');
  let matching = rows;
  let haystacks;

  function extend() {
    for (const row of matching.slice(body.rows.length, body.rows.length + PAGE_SIZE)) {
      const line = add(body, 'tr');
      for (const cell of row) add(line, 'td', cell).className = cell === 'failed' ? cell : '';
    }
    counter.textContent = matching === rows ? rows.length : `${matching.length} of ${rows.length}`;
    more.hidden = body.rows.length >= matching.length;
  }

  more.addEventListener('click', extend);
  return (words) => {
    if (words.length > 0) haystacks ??= rows.map((row) => row.join(' ').toLowerCase());
    matching = words.length > 0 ? rows.filter((_, i) => words.every((word) => haystacks[i].includes(word))) : rows;
    body.replaceChildren();
    extend();
  };
});

function refresh() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const show of views) show(words);
}

filter.addEventListener('input', refresh);
refresh();
