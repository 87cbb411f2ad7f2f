// Runs in the report's page: which rows a search finds, and what to say when it finds none.

const lowerCase = (text) => text.toLowerCase();

/** A number is found whole, so that node-2 is not found in node-20. */
function contains(text, word) {
  const endsInDigit = /\d$/.test(word);
  for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1))
    if (!endsInDigit || !/\d/.test(text.charAt(at + word.length))) return true;
  return false;
}

export const wordsOf = (query) => lowerCase(query).split(/\s+/).filter(Boolean);

/**
 * Returns a function from a table and some words to the rows that match them all.
 * A word that is the whole name of something finds exactly that. Any other is looked for within the text.
 */
export function createSearch({ nodes, landings }, tables) {
  const nodeNames = nodes.map(({ name }) => lowerCase(name));
  const entries = new Map();
  const allNames = new Set();
  for (const { rows, namesOf } of tables)
    for (const row of rows) {
      const names = namesOf(row).map(lowerCase);
      entries.set(row, { names, text: lowerCase([...names, row.why, row.setting].join(' ')) });
      for (const name of names) allNames.add(name);
    }

  function testFor(word) {
    const isName = allNames.has(word);
    const isNodeFound = nodeNames.map((name) => (isName ? name === word : contains(name, word)));
    const isLandingFound = landings.map((list) => list.some((index) => isNodeFound[index]));
    return (row) => {
      const { names, text } = entries.get(row);
      return (isName ? names.includes(word) : contains(text, word)) || isLandingFound[row.landings];
    };
  }

  return (table, words) => {
    const tests = words.map(testFor);
    return table.rows.filter((row) => tests.every((test) => test(row)));
  };
}

export function whyNotListed({ fixtures, policy }, query) {
  const [name, namespace] = query.split('/').reverse();
  const fixture = fixtures.find((it) => name.startsWith(it.start) && it.namespace === (namespace ?? it.namespace));
  if (fixture) return `${query} is not listed because it ${fixture.reason}. Such pods are never moved, only counted.`;
  const pod = `${namespace ?? 'NAMESPACE'}/${/\s/.test(name) ? 'NAME' : name}`;
  return (
    `Nothing here is named "${query}". This page lists the pods that a strategy wanted to evict. ` +
    'If this is a pod, then no strategy wanted it, or it was not in the cluster at the time. ' +
    `For each strategy's reason, run: deschedule explain pod ${pod} --policy ${policy}`
  );
}
