// The best that any tool could do on an estate, by integer programming. The solver picks each pod's node freely, and
// obeys cpu, node selectors and required anti-affinity. It ignores budgets and soft spreads, and moves no fixed app.
import loadHighs from 'highs';
import { NODE_MILLICORES } from './estate.js';

const SOLVER_SECONDS = 60;
const highs = await loadHighs();

const sum = (terms) => terms.map(([factor, name]) => `${factor < 0 ? '-' : '+'} ${Math.abs(factor)} ${name}`).join(' ');
const loadOf = (node, apps) =>
  apps.reduce((load, { homes, millicores }) => load + homes.filter((home) => home === node).length * millicores, 0);

/** Apps whose pods can stand in for each other count as one, which spares the solver their permutations. */
function interchangeable(apps) {
  const groups = new Map();
  for (const app of apps.filter(({ fixed }) => !fixed)) {
    const key = app.exclusive ? app.name : `${app.millicores} ${app.pool}`;
    groups.set(key, { ...app, homes: [...(groups.get(key)?.homes ?? []), ...app.homes] });
  }
  return [...groups.values()];
}

/** For each group and node, how many pods leave and how many arrive. `changeOn(node)` is the change in its load. */
function movesModel({ nodes, apps }, mayLeave) {
  const [rules, leaving, arriving] = [[], [], []];
  const changes = new Map(nodes.map((node) => [node, []]));
  for (const [i, { homes, millicores, pool, exclusive }] of interchangeable(apps).entries()) {
    const balance = [];
    for (const node of nodes.filter((candidate) => (pool ?? candidate.pool) === candidate.pool)) {
      const [leave, arrive] = [`leave_${i}_${node.name}`, `arrive_${i}_${node.name}`];
      const present = homes.filter((home) => home === node).length;
      leaving.push(leave);
      arriving.push(arrive);
      rules.push(`${leave} <= ${mayLeave(node) ? present : 0}`);
      if (exclusive) rules.push(`${arrive} - ${leave} <= ${1 - present}`);
      balance.push([1, arrive], [-1, leave]);
      changes.get(node).push([millicores, arrive], [-millicores, leave]);
    }
    rules.push(`${sum(balance)} = 0`);
  }
  return { rules, leaving, integers: [...leaving, ...arriving], changeOn: (node) => changes.get(node) };
}

/** Returns a function that adds up variables of the solution. */
function minimize(objective, rules, integers) {
  const program = ['Minimize', sum(objective), 'Subject To', ...rules, 'General', ...integers, 'End'].join('\n');
  const { Status, Columns } = highs.solve(program, { time_limit: SOLVER_SECONDS, mip_rel_gap: 0, output_flag: false });
  if (Status !== 'Optimal') throw new Error(`the solver proved no optimum (${Status}); try fewer nodes`);
  return (names) => Math.round(names.reduce((total, name) => total + Columns[name].Primal, 0));
}

/** The fewest moves that leave the least cpu over `target`, a share of each node's. */
export function fewestMoves(estate, target) {
  const { rules, leaving, integers, changeOn } = movesModel(estate, () => true);
  const excesses = estate.nodes.map(({ name }) => `excess_${name}`);
  const limits = estate.nodes.map((node, i) => {
    const room = Math.round(target * NODE_MILLICORES) - loadOf(node, estate.apps);
    return `${sum([...changeOn(node), [-1, excesses[i]]])} <= ${room}`;
  });
  // Requests are multiples of 50 millicores, so the smallest excess outweighs 500 moves.
  const objective = [...leaving.map((name) => [1, name]), ...excesses.map((name) => [10, name])];
  const total = minimize(objective, [...rules, ...limits], integers);
  return { evictions: total(leaving), left: total(excesses) / 1000 };
}

/** The fewest nodes in use, if pods may leave only the nodes whose share of cpu in use is at most `threshold`. */
export function fewestNodes(estate, threshold) {
  const mayLeave = (node) => loadOf(node, estate.apps) <= threshold * NODE_MILLICORES;
  const { rules, integers, changeOn } = movesModel(estate, mayLeave);
  const uses = estate.nodes.map(({ name }) => `use_${name}`);
  const limits = estate.nodes.flatMap((node, i) => [
    `${sum([...changeOn(node), [-NODE_MILLICORES, uses[i]]])} <= ${-loadOf(node, estate.apps)}`,
    `${uses[i]} <= 1`,
  ]);
  const objective = uses.map((name) => [1, name]);
  return { left: minimize(objective, [...rules, ...limits], [...integers, ...uses])(uses) };
}
