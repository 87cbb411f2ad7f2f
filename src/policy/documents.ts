// Reads YAML as the Go descheduler does, and remembers where everything was.
import * as yaml from 'js-yaml';
import { InputError } from '../errors.ts';
import { lazy } from '../model/collections.ts';
import { spotAt, toSpots } from './positions.ts';
import { type Path } from './problems.ts';
import { explainYamlError } from '../yaml/errors.ts';
import { expand, MAX_DEPTH, MAX_VALUES } from '../yaml/expand.ts';
import { YAML_1_1 } from '../yaml/schema.ts';

export interface Place {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

export const formatPlace = ({ file, line, column }: Place): string => `${file}:${line}:${column}`;

/** A value, and the means to find any part of it in the file. */
export interface Located {
  readonly value: unknown;
  placeOf(path: Path): Place;
  /** Reads the string at `path` as YAML of its own, as a ConfigMap holds a policy. */
  embeddedAt(path: Path, text: string): Located[];
}

/** Turns a line and column within some text into a place in the file. */
type Origin = (line: number, column: number) => Place;

function parse(text: string, origin: Origin, budget: { values: number }): Located[] {
  const lineStarts = lazy(() => [0, ...Array.from(text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)]);
  const placeAt = (offset: number) => {
    const line = lineStarts().findLastIndex((start) => start <= Math.max(0, offset));
    return origin(line + 1, Math.max(0, offset) - lineStarts()[line]! + 1);
  };
  const refuse = (offset: number, why: string): never => {
    throw new InputError(`${formatPlace(placeAt(offset))}: ${why}`);
  };

  let events: yaml.Event[];
  let values: unknown[];
  try {
    events = yaml.parseEvents(text, { maxDepth: MAX_DEPTH });
    values = yaml.constructFromEvents(events, { source: text, schema: YAML_1_1 });
  } catch (error) {
    if (!(error instanceof yaml.YAMLException)) throw error;
    const { offset, why } = explainYamlError(error, text);
    return refuse(offset, why);
  }

  const spots = lazy(() => toSpots(events, text));
  return values.map((value, i) => ({
    value: expand(value, (why) => refuse(0, `the file ${why}`), budget),
    placeOf: (path) => placeAt(spotAt(spots()[i]!, path).offset),
    embeddedAt(path, inner) {
      const { block, offset } = spotAt(spots()[i]!, path);
      const start = placeAt(block?.offset ?? offset);
      const shift = block && start.column - 1 + block.indent;
      const within: Origin = (line, column) =>
        shift === undefined ? start : { ...start, line: start.line + line - 1, column: column + shift };
      return parse(inner, within, budget);
    },
  }));
}

export const parseDocuments = (text: string, file: string): Located[] =>
  parse(text, (line, column) => ({ file, line, column }), { values: MAX_VALUES });
