import { EVENT_ID, getScalarValue, SCALAR_STYLE, type Event } from 'js-yaml';
import type { Path } from './problems.ts';

/** Where a YAML node is in its text. A mapping's entries are placed at their keys. */
export interface Spot {
  readonly offset: number;
  readonly children: Map<string, Spot>;
  /** Set for a literal block, whose lines are the file's own. */
  readonly block?: { readonly offset: number; readonly indent: number };
}

/** One tree of spots for each document. */
export function toSpots(events: readonly Event[], text: string): Spot[] {
  const anchors = new Map<string, Spot>();
  let next = 0;

  function read(): Spot {
    const event = events[next++]!;
    if (event.type === EVENT_ID.DOCUMENT || event.type === EVENT_ID.POP) return { offset: 0, children: new Map() };
    const anchor = text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) return anchors.get(anchor) ?? { offset: event.anchorStart, children: new Map() };
    const children = new Map<string, Spot>();
    const isScalar = event.type === EVENT_ID.SCALAR;
    const spot: Spot = {
      offset: isScalar ? event.valueStart : event.start,
      children,
      block:
        isScalar && event.style === SCALAR_STYLE.LITERAL_BLOCK
          ? { offset: event.valueStart, indent: event.indent }
          : undefined,
    };
    if (anchor) anchors.set(anchor, spot);
    if (isScalar) return spot;
    for (let key = events[next]!; key.type !== EVENT_ID.POP; key = events[next]!) {
      const first = read();
      if (event.type === EVENT_ID.SEQUENCE) children.set(`${children.size}`, first);
      else
        children.set(key.type === EVENT_ID.SCALAR ? getScalarValue(text, key) : '', {
          ...read(),
          offset: first.offset,
        });
    }
    next++;
    return spot;
  }

  const documents: Spot[] = [];
  while (next < events.length) {
    next++;
    documents.push(read());
    next++;
  }
  return documents;
}

const MOST_MERGES = 5;

/** A key may come from the mapping, or the list of mappings, that `<<` merges in. */
function childOf(spot: Spot, step: string, depth = 0): Spot | undefined {
  const merged = depth < MOST_MERGES ? spot.children.get('<<') : undefined;
  if (spot.children.has(step) || !merged) return spot.children.get(step);
  const isList = merged.children.has('0');
  const sources = isList ? [...merged.children.values()] : [merged];
  return sources.map((source) => childOf(source, step, depth + 1)).find(Boolean);
}

/** The deepest spot that exists along a path. */
export function spotAt(root: Spot, path: Path): Spot {
  let spot = root;
  for (const step of path) {
    const child = childOf(spot, `${step}`);
    if (!child || child.offset < 0) break;
    spot = child;
  }
  return spot;
}
