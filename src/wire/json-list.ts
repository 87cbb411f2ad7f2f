import { Tokenizer, TokenParser, TokenType } from '@streamparser/json';
import { isMapping } from '../mapping.ts';

const MAX_DEPTH = 128;
const MAX_ITEM_LENGTH = 16 * 2 ** 20;

export interface ListHandlers {
  /** `list` is what has been read of the list around the item. */
  onItem(item: unknown, list: Record<string, unknown>): void;
  /** A whole document, without the items that were handed over. */
  onDocument(document: unknown): void;
}

/** A fault in the text itself. The message quotes none of it, since it may hold secrets. */
export class ListSyntaxError extends Error {}

/** Streams JSON documents, handing over and forgetting each entry of their `items` as it ends. */
export class JsonListReader {
  readonly #tokenizer = new Tokenizer();
  #depth = 0;
  #offset = 0;
  #unfinished = 0;
  #inHandler = false;

  constructor({ onItem, onDocument }: ListHandlers) {
    const parser = new TokenParser({ separator: '' });
    this.#tokenizer.onToken = (info) => {
      const { token } = info;
      this.#offset = info.offset;
      if (token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET) this.#depth--;
      else if ((token === TokenType.LEFT_BRACE || token === TokenType.LEFT_BRACKET) && ++this.#depth > MAX_DEPTH)
        throw new ListSyntaxError(`is nested deeper than ${MAX_DEPTH} levels`);
      parser.write(info);
    };
    parser.onValue = ({ value, parent, stack }) => {
      if (stack.length > 2) return;
      const isItem = Array.isArray(parent) && (stack.length === 1 || stack[1]!.key === 'items');
      if (!isItem && stack.length > 0) return;
      this.#unfinished = 0;
      this.#inHandler = true;
      const list = stack[1]?.value;
      if (isItem) onItem(parent.pop(), isMapping(list) ? list : {});
      else onDocument(value);
      this.#inHandler = false;
    };
  }

  write(piece: string | Uint8Array): void {
    if ((this.#unfinished += piece.length) > MAX_ITEM_LENGTH)
      throw new ListSyntaxError('holds an object larger than 16 MiB');
    try {
      this.#tokenizer.write(piece);
    } catch (error) {
      if (this.#inHandler || error instanceof ListSyntaxError) throw error;
      throw new ListSyntaxError(`is not valid JSON near byte ${this.#offset}`);
    }
  }

  end(): void {
    if (this.#depth > 0) throw new ListSyntaxError(`is cut off after byte ${this.#offset}`);
  }
}
