import { CORE_SCHEMA, loadAll, mergeTag, YAMLException } from 'js-yaml';
import { isMapping } from '../mapping.ts';
import { expand, MAX_VALUES } from '../yaml/expand.ts';
import { explainYamlError, lineAt } from '../yaml/errors.ts';
import { ListSyntaxError, type ListHandlers } from '../wire/json-list.ts';

const SCHEMA = CORE_SCHEMA.withTags(mergeTag);
/** A file up to this length is parsed whole, so that its aliases work. */
const WHOLE_FILE_LENGTH = 2 ** 20;
/** The parser's garbage from a batch this small is collected cheaply. */
const BATCH_LENGTH = 2 ** 16;
const MAX_BATCH_LENGTH = 4 * 2 ** 20;

const countLineEnds = (text: string) => text.split('\n').length - 1;

/** The start of the last document or, failing that, of the last entry of `items`. Neither may be the first. */
function findCut(text: string): { at: number; isWithinList: boolean } | undefined {
  const lastSeparator = text.lastIndexOf('\n---');
  if (lastSeparator > 0) return { at: lastSeparator + 1, isWithinList: false };
  const opening = /^items:\r?\n( *- )/m.exec(text);
  if (!opening) return undefined;
  const [header, entryMark] = opening;
  const lastEntry = text.lastIndexOf(`\n${entryMark}`) + 1;
  return lastEntry > opening.index + header.length ? { at: lastEntry, isWithinList: true } : undefined;
}

/** js-yaml parses only whole documents, so a large file is cut into batches, between documents or entries of `items`. */
export class YamlListReader {
  readonly #handlers: ListHandlers;
  #text = '';
  #linesBefore = 0;
  /** The fields of a list that goes on in the next batch. */
  #openList?: object;

  constructor(handlers: ListHandlers) {
    this.#handlers = handlers;
  }

  write(piece: string): void {
    this.#text += piece;
    const text = this.#text;
    if (text.length > MAX_BATCH_LENGTH) throw new ListSyntaxError('holds an object larger than 4 MiB; use -o json');
    if (text.length < (this.#linesBefore === 0 ? WHOLE_FILE_LENGTH : BATCH_LENGTH)) return;
    const cut = findCut(text);
    if (!cut) return;
    const batch = text.slice(0, cut.at);
    this.#parse(batch, cut.isWithinList);
    const reopening = cut.isWithinList ? 'items:\n' : '';
    this.#text = reopening + text.slice(cut.at);
    this.#linesBefore += countLineEnds(batch) - countLineEnds(reopening);
  }

  end(): void {
    this.#parse(this.#text, false);
  }

  #parse(text: string, listContinues: boolean): void {
    for (const parsed of this.#load(text)) {
      const document = this.#openList && isMapping(parsed) ? { ...this.#openList, ...parsed } : parsed;
      const list = isMapping(document) ? document : {};
      const items = Array.isArray(document) ? document : list.items;
      if (Array.isArray(items)) for (const item of items) this.#handlers.onItem(item, list);
      this.#openList = listContinues ? { ...list, items: [] } : undefined;
      if (document !== null && !listContinues) this.#handlers.onDocument(document);
    }
  }

  #load(text: string): unknown[] {
    const refuse = (why: string): never => {
      throw new ListSyntaxError(why);
    };
    try {
      // The parser's strings are views of the text, so one kept name would keep its whole batch in memory.
      const documents = structuredClone(loadAll(text, { schema: SCHEMA }));
      const mayHaveAliases = /[\s[,]\*/.test(text);
      return mayHaveAliases
        ? (expand(documents, refuse, { values: MAX_VALUES + text.length }) as unknown[])
        : documents;
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      const { offset, why } = explainYamlError(error, text);
      return refuse(`has a fault at line ${this.#linesBefore + lineAt(text, offset)}: ${why}`);
    }
  }
}
