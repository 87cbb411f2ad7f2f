import { CORE_SCHEMA, loadAll, mergeTag, YAMLException } from 'js-yaml';
import { isMapping } from '../mapping.ts';
import { expand } from '../yaml/expand.ts';
import { explainYamlError, lineAt } from '../yaml/errors.ts';
import { ListSyntaxError, type ListHandlers } from '../wire/json-list.ts';

const SCHEMA = CORE_SCHEMA.withTags(mergeTag);
/** A file up to this length is parsed whole, so that its aliases work. */
const WHOLE_FILE_LENGTH = 2 ** 20;
/** The parser's garbage from a batch this small is collected cheaply. */
const BATCH_LENGTH = 2 ** 16;
const MAX_BATCH_LENGTH = 4 * 2 ** 20;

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
    const text = (this.#text += piece);
    if (text.length > MAX_BATCH_LENGTH) throw new ListSyntaxError('holds an object larger than 4 MiB; use -o json');
    if (text.length < (this.#linesBefore === 0 ? WHOLE_FILE_LENGTH : BATCH_LENGTH)) return;
    const documentAt = text.lastIndexOf('\n---');
    const opening = documentAt > 0 ? undefined : /^items:\r?\n( *- )/m.exec(text);
    const cut = (opening ? text.lastIndexOf(`\n${opening[1]}`) : documentAt) + 1;
    if (cut <= (opening ? opening.index + opening[0].length : 1)) return;
    const batch = text.slice(0, cut);
    this.#parse(batch, !!opening);
    this.#text = (opening ? 'items:\n' : '') + text.slice(cut);
    this.#linesBefore += batch.split('\n').length - (opening ? 2 : 1);
  }

  end(): void {
    this.#parse(this.#text, false);
  }

  #parse(text: string, goesOn: boolean): void {
    for (const parsed of this.#load(text)) {
      const document = this.#openList && isMapping(parsed) ? { ...this.#openList, ...parsed } : parsed;
      const list = isMapping(document) ? document : {};
      const items = Array.isArray(document) ? document : list.items;
      if (Array.isArray(items)) for (const item of items) this.#handlers.onItem(item, list);
      this.#openList = goesOn ? { ...list, items: [] } : undefined;
      if (document !== null && !goesOn) this.#handlers.onDocument(document);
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
      return mayHaveAliases ? (expand(documents, refuse, { values: 200_000 + text.length }) as unknown[]) : documents;
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      const { offset, why } = explainYamlError(error, text);
      return refuse(`has a fault at line ${this.#linesBefore + lineAt(text, offset)}: ${why}`);
    }
  }
}
