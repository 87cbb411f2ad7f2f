/** Everything up to the next bracket that is not in a string, or up to a string that does not end in this piece. */
const UP_TO_BRACKET = /[^"[\]{}]*(?:"[^"\\]*(?:\\.[^"\\]*)*"[^"[\]{}]*)*/sy;
const REST_OF_STRING = /[^"\\]*(?:\\.[^"\\]*)*/sy;

function skip(pattern: RegExp, text: string, from: number): number {
  pattern.lastIndex = from;
  pattern.test(text);
  return pattern.lastIndex;
}

/** Finds the brackets of JSON text that arrives in pieces. It checks no syntax. */
export class BracketFinder {
  #isInString = false;
  /** The last piece ended on a backslash. */
  #isEscaped = false;

  /** The place of the next bracket at or after `from`, or -1 once the piece is used up. */
  next(piece: string, from: number): number {
    for (let at = from; at < piece.length; at++) {
      if (this.#isEscaped) this.#isEscaped = false;
      else if (this.#isInString) {
        at = skip(REST_OF_STRING, piece, at);
        this.#isEscaped = piece[at] === '\\';
        this.#isInString = piece[at] !== '"';
      } else {
        at = skip(UP_TO_BRACKET, piece, at);
        if (piece[at] === '"') this.#isInString = true;
        else if (at < piece.length) return at;
      }
    }
    return -1;
  }
}
