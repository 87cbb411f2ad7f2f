import { CORE_SCHEMA, loadAll, mergeTag, YAMLException } from 'js-yaml';
import { expand } from '../policy/documents.ts';
import { ListSyntaxError, type ListHandlers } from './json-list.ts';
import { isObject } from './prune.ts';

const SCHEMA = CORE_SCHEMA.withTags(mergeTag);
const BATCH_LENGTH = 2 * 2 ** 20;
const MAX_BATCH_LENGTH = 16 * 2 ** 20;
const ITEMS = 'items:\n';

/**
 * js-yaml parses only whole documents, so a large file is cut into batches: between documents, or between the entries
 * of `items`, which kubectl starts with "- " in the first column.
 */
export class YamlListReader {
  readonly #handlers: ListHandlers;
  #text = '';
  #linesBefore = 0;

  constructor(handlers: ListHandlers) {
    this.#handlers = handlers;
  }

  write(piece: string): void {
    this.#text += piece;
    if (this.#text.length > MAX_BATCH_LENGTH)
      throw new ListSyntaxError('holds an object larger than 16 MiB; use -o json');
    if (this.#text.length < BATCH_LENGTH) return;
    const documentAt = piece.lastIndexOf('\n---');
    const itemAt = piece.lastIndexOf('\n- ');
    if (documentAt < 0 && itemAt < 0) return;
    const cut = this.#text.length - piece.length + Math.max(documentAt, itemAt) + 1;
    const batch = this.#text.slice(0, cut);
    const reopened = itemAt > documentAt ? ITEMS : '';
    this.#parse(batch);
    this.#text = reopened + this.#text.slice(cut);
    this.#linesBefore += batch.split('\n').length - (reopened ? 2 : 1);
  }

  end(): void {
    this.#parse(this.#text);
  }

  #parse(text: string): void {
    let documents: unknown[];
    try {
      documents = loadAll(text, { schema: SCHEMA });
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      throw new ListSyntaxError(
        `is not valid YAML at line ${this.#linesBefore + (error.mark?.line ?? 0) + 1}: ${error.reason}`,
      );
    }
    const refuse = (why: string): never => {
      throw new ListSyntaxError(why);
    };
    const budget = { values: 200_000 + text.length };
    const mayHaveAliases = /[\s[,]\*/.test(text);
    for (const parsed of documents) {
      const document = mayHaveAliases ? expand(parsed, refuse, budget) : parsed;
      const list = isObject(document) ? document : {};
      const items = Array.isArray(document) ? document : list.items;
      if (Array.isArray(items)) for (const item of items) this.#handlers.onItem(item, list);
      if (document !== null) this.#handlers.onDocument(document);
    }
  }
}
