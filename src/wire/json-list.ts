import { StringDecoder } from 'node:string_decoder';
import { Tokenizer, TokenParser } from '@streamparser/json';
import { isMapping, type Mapping } from '../mapping.ts';
import { BracketFinder } from './json-brackets.ts';

const MAX_DEPTH = 128;
const MAX_ITEM_LENGTH = 16 * 2 ** 20;
const ITEMS_KEY = /"items"\s*:\s*\[$/;
/** Stands for the items that were handed over, so that the text after them, which starts with a comma, is valid. */
const EARLIER_ITEMS = '[0';

export interface ListHandlers {
  /** `list` is what has been read of the list around the item. */
  onItem(item: unknown, list: Mapping): void;
  /** A whole document, without the items that were handed over. */
  onDocument(document: unknown): void;
}

/** A fault in the text itself. The message quotes none of it, since it may hold secrets. */
export class ListSyntaxError extends Error {}

/** JSON.parse quotes the text and does not always give a place, so a slower parser finds the byte. */
function findSyntaxFault(text: string): number | undefined {
  const tokenizer = new Tokenizer();
  const parser = new TokenParser({ paths: [], keepStack: false });
  let offset = 0;
  parser.onValue = () => {};
  tokenizer.onToken = (token) => {
    offset = token.offset;
    parser.write(token);
  };
  try {
    tokenizer.write(text);
    return undefined;
  } catch {
    return offset;
  }
}

interface OpenList {
  readonly fields: Mapping;
  /** The document's text before its items. */
  readonly opening: string;
  /** How many brackets are open between two items. */
  readonly depth: number;
}

/**
 * Streams JSON documents, handing over and forgetting the entries of their `items` as they end.
 * Brackets show where to cut the text. JSON.parse reads and checks all of it, a run of whole items at a time.
 */
export class JsonListReader {
  readonly #handlers: ListHandlers;
  readonly #brackets = new BracketFinder();
  readonly #utf8 = new StringDecoder();
  #depth = 0;
  #list?: OpenList;
  /** A list has no array but `items`. Any other document is parsed whole. */
  #hasMetArray = false;
  /** The text that has arrived and is not parsed yet. */
  #pending = '';
  /** What `#pending` needs in front of it to be valid, in place of the text that was parsed. */
  #lead = '';
  #bytesParsed = 0;

  constructor(handlers: ListHandlers) {
    this.#handlers = handlers;
  }

  write(chunk: string | Buffer): void {
    const piece = typeof chunk === 'string' ? chunk : this.#utf8.write(chunk);
    let taken = 0;
    let itemsEnd = 0;
    const takeUpTo = (end: number) => {
      this.#pending += piece.slice(taken, end);
      taken = end;
    };

    for (let at = this.#brackets.next(piece, 0); at >= 0; at = this.#brackets.next(piece, at + 1)) {
      const opens = piece[at] === '{' || piece[at] === '[';
      this.#depth += opens ? 1 : -1;
      if (this.#depth > MAX_DEPTH) this.#refuse(`is nested deeper than ${MAX_DEPTH} levels`);
      if (this.#list && this.#depth >= this.#list.depth) {
        if (this.#depth === this.#list.depth) itemsEnd = at + 1;
        continue;
      }
      takeUpTo(at + 1);
      if (this.#list) this.#closeList(this.#list);
      else if (piece[at] === '[') this.#openListIfItems();
      if (this.#depth <= 0) this.#closeDocument();
    }

    if (itemsEnd > taken) {
      takeUpTo(itemsEnd);
      this.#readItems(this.#list!, ']');
    }
    takeUpTo(piece.length);
    if (this.#pending.length > MAX_ITEM_LENGTH) this.#refuse('holds an object larger than 16 MiB');
  }

  end(): void {
    const bytes = this.#bytesParsed + Buffer.byteLength(this.#pending);
    if (this.#depth > 0) this.#refuse(`is cut off after byte ${bytes}`);
    if (this.#pending.trim()) throw this.#invalidAt(0);
  }

  #openListIfItems(): void {
    const isBareArray = this.#depth === 1;
    const isFirstArray = this.#depth === 2 && !this.#hasMetArray;
    if (this.#depth <= 2) this.#hasMetArray = true;
    if (!isBareArray && !(isFirstArray && ITEMS_KEY.test(this.#pending))) return;
    const opening = this.#pending;
    const fields = this.#parse(isBareArray ? ']' : ']}');
    this.#list = { fields: isMapping(fields) ? fields : {}, opening, depth: this.#depth };
    this.#lead = '[';
  }

  #readItems({ fields }: OpenList, ending: string): void {
    const first = this.#lead === EARLIER_ITEMS ? 1 : 0;
    const items = this.#parse(ending) as unknown[];
    this.#lead = EARLIER_ITEMS;
    for (const item of items.slice(first)) this.#handlers.onItem(item, fields);
  }

  #closeList(list: OpenList): void {
    this.#readItems(list, '');
    this.#lead = `${list.opening}]`;
    this.#list = undefined;
  }

  #closeDocument(): void {
    const document = this.#parse('');
    this.#lead = '';
    this.#hasMetArray = false;
    if (isMapping(document) && Array.isArray(document.items))
      for (const item of document.items.splice(0)) this.#handlers.onItem(item, document);
    this.#handlers.onDocument(document);
  }

  /** Parses the pending text, with the brackets that it lacks at its end. */
  #parse(ending: string): unknown {
    let value: unknown;
    try {
      value = JSON.parse(this.#lead + this.#pending + ending);
    } catch {
      throw this.#invalidAt(findSyntaxFault(this.#lead + this.#pending + ending) ?? 0);
    }
    this.#bytesParsed += Buffer.byteLength(this.#pending);
    this.#pending = '';
    return value;
  }

  /** A lost quote or bracket makes all that follows look like one endless object, so such a slip is named first. */
  #refuse(why: string): never {
    const offset = findSyntaxFault(this.#lead + this.#pending.slice(0, 2 ** 20));
    throw offset === undefined ? new ListSyntaxError(why) : this.#invalidAt(offset);
  }

  #invalidAt(offset: number): ListSyntaxError {
    const byte = this.#bytesParsed + Math.max(0, offset - Buffer.byteLength(this.#lead));
    return new ListSyntaxError(`is not valid JSON near byte ${byte}`);
  }
}
